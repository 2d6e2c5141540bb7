import pytest
import torch
from safetensors.torch import load_file
from tiny import make_tokenizer, random_model, toy_rows, write_jsonl
from transformers import AutoModel

from rast import Rewriter
from rast.training.recipe import load_recipe
from rast.training.run import train

STUDENT = {"encoder": None, "distil": {"layers": 2, "width": 32}}


def texts(folder, **options):
    return [result.text for result in Rewriter.from_pretrained(folder, **options).rewrite_batch(toy_rows())]


def agreeing(first, second):
    return sum(one == other for one, other in zip(first, second, strict=True))


def test_a_student_learns_from_rows_that_only_its_teacher_labels(rast, recipe, tmp_path):
    teacher, student = tmp_path / "teacher", tmp_path / "student"
    train(load_recipe(recipe(), max_steps=120, output_dir=str(teacher)))
    rows = write_jsonl(
        tmp_path / "rows.jsonl", [{key: row[key] for key in ("context", "utterance")} for row in toy_rows()]
    )
    flags = ("--model", teacher, "--data", rows, "--output-dir", student, "--max-steps", 150)
    assert rast("train", recipe(**STUDENT, start_from="zh"), *flags).status == 0

    assert agreeing(texts(student), [row["rewrite"] for row in toy_rows()]) >= 58
    assert agreeing(texts(student), texts(student, backend="onnx")) >= 60
    assert {value.dtype for value in load_file(student / "model.safetensors").values()} == {torch.float16}
    assert AutoModel.from_pretrained(student).dtype == torch.float32


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"distil": {"width": 64}}, "at most 32"),
        ({"distil": {"width": 40}}, "multiple of 32"),
        ({"lora": {}}, "no 'lora'"),
    ],
)
def test_a_student_that_cannot_be_built_is_refused(rast, recipe, model_folder, changes, message):
    assert message in rast("train", recipe(**STUDENT | changes, start_from=str(model_folder))).error


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_half_precision_encoder_scores_like_the_whole_one(dtype):
    tokenizer = make_tokenizer("wordpiece")
    model = random_model(tokenizer)
    before = model.rewrite(toy_rows(), tokenizer)
    model.narrow_encoder(dtype)
    after = model.rewrite(toy_rows(), tokenizer)
    assert (model.encoder.dtype, model.heads.key.weight.dtype) == (dtype, torch.float32)
    assert [result.score for result in after] == pytest.approx([result.score for result in before], abs=0.05)
