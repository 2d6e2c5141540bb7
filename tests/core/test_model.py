import json

import pytest
import torch
from tiny import make_tokenizer, python, random_model
from transformers import AutoModel

from rast import RastConfig, RastModel, Rewriter
from rast.core.processing_rast import RastProcessor

DIALOGUE = ["Tell me about red kite.", "A bird.", "Is it big?"]
WITHOUT_RAST = """
import json, sys
sys.modules["rast"] = None
from transformers import AutoModel, AutoTokenizer, pipeline
folder, dialogue = sys.argv[1], json.loads(sys.argv[2])
model = AutoModel.from_pretrained(folder, trust_remote_code=True)
assert type(model).__module__.startswith("transformers_modules")
direct = model.rewrite([dialogue], AutoTokenizer.from_pretrained(folder, trust_remote_code=True))[0].to_dict()
rewrite = pipeline("dialogue-rewriting", model=folder, trust_remote_code=True)
messages = [{"role": role, "content": text} for role, text in zip(["user", "assistant", "user"], dialogue)]
assert rewrite([]) == [] and not rewrite(dialogue, threshold=1)["changed"]
print(json.dumps([direct, rewrite(dialogue), rewrite(messages), *rewrite([dialogue])]))
"""


@pytest.fixture(scope="module")
def tokenizer():
    return make_tokenizer("wordpiece")


def test_a_saved_folder_runs_where_rast_is_not_installed(model_folder, tmp_path):
    expected = Rewriter.from_pretrained(model_folder).rewrite(DIALOGUE).to_dict()
    assert json.loads(python("-c", WITHOUT_RAST, model_folder, json.dumps(DIALOGUE), cwd=tmp_path)) == [expected] * 4


def test_importing_rast_is_light_and_registers_the_model(model_folder, tmp_path):
    script = """import sys, rast, rast.cli
assert not {"torch", "transformers", "datasets", "gradio", "langchain_core", "onnxruntime"} & set(sys.modules)
from transformers import AutoModel
print(type(AutoModel.from_pretrained(sys.argv[1])) is rast.RastModel)"""
    assert python("-c", script, model_folder, cwd=tmp_path) == "True\n"


def test_forward_takes_a_tokenizers_output(model_folder, tokenizer):
    model = AutoModel.from_pretrained(model_folder)
    output = model(**tokenizer(["red kite"], ["is it big"], return_tensors="pt", return_token_type_ids=True))
    assert isinstance(model, RastModel)
    assert output.loss is None
    assert output.log_prob.isfinite().all()


@pytest.mark.parametrize("mode", ["best", "sample"])
@pytest.mark.parametrize("change_head", [False, True])
def test_chosen_tags_score_as_they_were_chosen(tokenizer, mode, change_head):
    model = random_model(tokenizer, change_head=change_head)
    processor = RastProcessor(model.config, tokenizer)
    inputs = processor.collate([processor.window(DIALOGUE), processor.window(["西安西安", "它好吗"])] * 4)
    chosen = model(**inputs, mode=mode)
    assert model(**inputs, labels=chosen.tags).log_prob.tolist() == pytest.approx(chosen.log_prob.tolist(), abs=1e-3)


@pytest.mark.parametrize(
    "settings", [{"max_spans": 0}, {"threshold": 2.0}, {"turn_share": 0.0}, {"format_version": 99}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError):
        RastConfig(**settings)


def test_the_window_must_fit_the_encoder(tokenizer):
    with pytest.raises(ValueError, match="the encoder takes 66"):
        random_model(tokenizer, window=100)


def test_half_precision_weights_still_rewrite(tokenizer):
    assert random_model(tokenizer).to(torch.bfloat16).rewrite([DIALOGUE], tokenizer)[0].changed


def test_decoding_settings_lengthen_the_rewrite(tokenizer):
    def pieces(**settings):
        model = random_model(tokenizer, max_spans=1, connectives=[], **settings)
        return [piece.text for edit in model.rewrite([["a b c", "x y"]], tokenizer)[0].edits for piece in edit.pieces]

    assert pieces(insert_from=1.0, length_bonus=1000.0) == ["a b c"]
    assert len(pieces(insert_from=1.0)) < len(pieces(insert_from=0.0))
