"""The models in the box. The encoders of `zh` and `en` download on first use."""

import pytest

from rast import Rewriter
from rast.inference.loading import BUNDLED, bundled_names


@pytest.fixture(scope="module")
def rewriter():
    return Rewriter.from_pretrained()


@pytest.mark.parametrize(
    ("dialogue", "expected"),
    [
        (["你知道周杰伦吗？", "知道，他是歌手。", "他今年多大了？"], "周杰伦今年多大了？"),
        (["这双鞋有货吗", "有的，需要帮您下单吗？", "好的，谢谢"], "好的，谢谢"),
        (
            ["What is throat cancer?", "A cancer of the pharynx or larynx.", "Is it treatable?"],
            "Is throat cancer treatable?",
        ),
        (["Who painted Guernica?", "Pablo Picasso.", "How tall is Mount Fuji?"], "How tall is Mount Fuji?"),
        (["What is a tankless heater?", "How much does it cost?"], "How much does a tankless heater cost?"),
    ],
    ids=["zh", "zh complete", "en", "en complete", "en, said once"],
)
def test_auto_rewrites_both_languages(rewriter, dialogue, expected):
    assert rewriter.rewrite(dialogue).text == expected


@pytest.mark.parametrize("name", ["zh", "zh-open", "zh-small"])
def test_the_chinese_models_reach_into_an_answer(name):
    dialogue = [
        "阳台适合种什么？",
        "可以试试：\n1. **薄荷**：好养。\n2. **迷迭香**：耐旱。\n3. **罗勒**：喜光。",
        "第二个怎么浇水？",
    ]
    assert Rewriter.from_pretrained(name).rewrite(dialogue).text == "迷迭香怎么浇水？"


def test_the_small_model_is_whole(tmp_path):
    rewriter = Rewriter.from_pretrained("zh-small", cache_dir=tmp_path, local_files_only=True)
    assert rewriter.rewrite(["你知道周杰伦吗？", "知道，他是歌手。", "他今年多大了？"]).text == "周杰伦今年多大了？"
    assert sum(path.stat().st_size for path in (BUNDLED / "zh-small").iterdir()) < 25_000_000


def test_the_models_are_small_and_have_cards():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 60_000_000
    assert all((BUNDLED / name / "README.md").is_file() for name in bundled_names())


def test_fine_tuning_starts_from_the_model_of_the_rows_language(rast, toy_file, tmp_path):
    outcome = rast("train", "finetune", "--data", toy_file, "--output-dir", tmp_path, "--max-steps", 1)
    assert outcome.out == f"{tmp_path}\n"
    assert Rewriter.from_pretrained(tmp_path).rewrite(["Who is Ann?", "Is she in?"]).text == "Is Ann in?"
