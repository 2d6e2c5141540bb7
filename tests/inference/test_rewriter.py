import shutil

import pytest
from safetensors.torch import load_file, save_file

from rast import Rewriter
from rast.core.dialogue_rast import parse_dialogue
from rast.inference.routing import choose_language


@pytest.fixture(scope="module")
def rewriter(model_folder):
    return Rewriter.from_pretrained(model_folder)


def test_all_forms_of_a_dialogue_agree(rewriter):
    messages = [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "content": [{"type": "text", "text": "red"}, {"type": "image_url"}, {"type": "text", "text": "kite"}],
        },
        {"role": "assistant", "content": None},
        {"role": "tool", "content": "secret"},
        {"role": "user", "content": "Is it big?"},
        {"role": "assistant", "content": "Yes."},
    ]
    plain = rewriter.rewrite(["red\nkite", "Is it big?"])
    assert rewriter.rewrite({"context": ["red\nkite"], "utterance": "Is it big?"}) == plain
    result = rewriter.rewrite(messages)
    assert result.text == plain.text
    assert {piece.turn for edit in result.edits for piece in edit.pieces} <= {1, 4, None}


@pytest.mark.parametrize(
    "dialogue", ["text", [], None, ["a", 1], [{"role": "assistant", "content": "a"}], {"context": []}]
)
def test_a_bad_dialogue_is_a_value_error(rewriter, dialogue):
    with pytest.raises(ValueError):
        rewriter.rewrite(dialogue)


def test_the_threshold_of_a_call_wins(model_folder):
    rewriter = Rewriter.from_pretrained(model_folder, threshold=1)
    assert not rewriter.rewrite(["red kite", "it"]).changed
    assert rewriter.rewrite(["red kite", "it"], threshold=0).changed
    assert rewriter.rewrite_batch([]) == []


@pytest.mark.parametrize(
    ("dialogue", "language"),
    [
        (["Who is Ann?", "她是谁"], "zh"),
        (["我想买一部手机", "iPhone"], "zh"),
        (["What does 你好 mean here?", "Is it polite?"], "en"),
        (["订单号是多少", "007"], "zh"),
        (["How many?", "3 🙂"], "en"),
        (["Who is Ann?", "Кто она?"], None),
        (["Сколько?", "3"], None),
        (["東京はどこですか", "そこは遠いですか"], None),
        (["Is it far?"], None),
    ],
)
def test_auto_chooses_by_script(dialogue, language):
    assert choose_language(parse_dialogue(dialogue)) == language


def test_auto_loads_nothing_for_other_scripts(monkeypatch):
    monkeypatch.setattr("rast.inference.backends.Loader._load", None)
    assert Rewriter.from_pretrained().rewrite(["Кто это?", "Где он?"]).text == "Где он?"


@pytest.mark.parametrize("fault", ["missing", "unused"])
def test_weights_must_fit_exactly(model_folder, tmp_path, fault):
    path = shutil.copytree(model_folder, tmp_path / "model") / "model.safetensors"
    weights = load_file(path)
    weights["heads.extra"] = weights["heads.stop.bias"].clone()
    if fault == "missing":
        del weights["heads.stop.bias"], weights["heads.extra"]
    save_file(weights, path)
    with pytest.raises(ValueError, match=rf"{fault} (weights )?\['heads"):
        Rewriter.from_pretrained(path.parent)


def test_no_encoder_on_first_use_says_what_to_do(tmp_path):
    with pytest.raises(OSError, match="downloads from the Hugging Face Hub on first use"):
        Rewriter.from_pretrained("zh", cache_dir=tmp_path, local_files_only=True)
