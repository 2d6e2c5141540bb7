import json

import pytest
import torch
from safetensors.torch import load_file
from tiny import launch_two, toy_rows, write_jsonl
from transformers import AutoModel

from rast import Edit, Rewriter
from rast.core.modeling_rast import Proposal
from rast.training.recipe import load_recipe, recipe_names
from rast.training.run import train
from rast.training.threshold import fit_threshold
from rast.training.trainer import RastTrainer

LORA = {"rank": 4, "alpha": 8}
EACH_RANK = """
import os, sys
from safetensors.torch import save_file
from rast.training.recipe import load_recipe
from rast.training.run import train
save_file(train(load_recipe(sys.argv[1])).state_dict(), f"rank{os.environ['RANK']}.safetensors")
"""


def report(folder):
    return json.loads((folder / "training.json").read_text())


def assert_same(first, second, tolerance=0):
    torch.testing.assert_close(dict(first), dict(second), atol=tolerance, rtol=0)


@pytest.mark.parametrize("lora", [None, LORA], ids=["full", "lora"])
def test_a_run_learns_and_ends_with_a_folder_that_loads(rast, recipe, tmp_path, lora):
    assert rast("train", recipe(lora=lora), "--max-steps", 120, "--set", "eval_steps=40").status == 0
    output = tmp_path / "out"
    results = Rewriter.from_pretrained(output).rewrite_batch(toy_rows())
    assert sum(result.text == row["rewrite"] for result, row in zip(results, toy_rows(), strict=True)) >= 60
    assert report(output)["dev"]["em"] == max(entry.get("eval_em", 0) for entry in report(output)["log"])
    assert not (output / "checkpoints").exists()
    if lora:
        assert Rewriter.from_pretrained(output / "adapter").rewrite_batch(toy_rows()) == results
        assert rast("export", "--model", output / "adapter", "--no-onnx", tmp_path / "export").status == 0
        assert_same(*(AutoModel.from_pretrained(folder).state_dict() for folder in (output, tmp_path / "export")))
    assert "already holds a model" in rast("train", recipe()).error


@pytest.mark.parametrize("lora", [None, LORA], ids=["full", "lora"])
def test_an_interrupted_run_resumes_to_the_same_weights(recipe, tmp_path, monkeypatch, lora):
    path = recipe(lora=lora, max_steps=7, eval_steps=2)
    whole = train(load_recipe(path, output_dir=str(tmp_path / "whole")))
    step, steps = RastTrainer.training_step, []

    def counted(self, *arguments):
        steps.append(self.state.global_step)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return step(self, *arguments)

    monkeypatch.setattr(RastTrainer, "training_step", counted)
    with pytest.raises(KeyboardInterrupt):
        train(load_recipe(path))
    (tmp_path / "out/checkpoints/checkpoint-6").mkdir()  # as a kill while saving leaves it
    record = tmp_path / "out/checkpoints/run.json"
    run = json.loads(record.read_bytes())
    del run["model"]["allow_repeats"]  # as a release without that setting wrote it
    record.write_text(json.dumps(run))
    with pytest.raises(ValueError, match="other settings"):
        train(load_recipe(path, seed=1))
    assert_same(train(load_recipe(path)).state_dict(), whole.state_dict())
    assert steps == [0, 1, 2, 3, 4, 5, 4, 5, 6]


def test_two_processes_train_the_model_that_one_would(recipe, tmp_path):
    launch_two(EACH_RANK, recipe(), cwd=tmp_path)
    assert report(tmp_path / "out")["world_size"] == 2
    first, second = (load_file(tmp_path / f"rank{rank}.safetensors") for rank in range(2))
    assert_same(first, second)
    alone = train(load_recipe(recipe(), output_dir=str(tmp_path / "alone"), device_batch_size=2))
    assert report(tmp_path / "out")["dev"] == report(tmp_path / "alone")["dev"]
    assert_same({"w": first["heads.deletion.weight"]}, {"w": alone.heads.deletion.weight.detach()}, 1e-4)


@pytest.mark.parametrize("start", ["out", "out/adapter"])
def test_fine_tuning_goes_on_from_a_model_and_appends_connectives(rast, recipe, tmp_path, start):
    def rows(word):
        changed = [{**row, "rewrite": f"{word} {row['rewrite']}"} for row in toy_rows()]
        return write_jsonl(tmp_path / f"{word}.jsonl", changed)

    before = train(load_recipe(recipe(lora=LORA, model={"connectives": 1}, train=[{"data": str(rows("with"))}])))
    flags = ["--model", tmp_path / start, "--data", rows("and"), "--output-dir", tmp_path / "tuned", "--max-steps", 1]
    settings = ["--learning-rate", 1e-9, "--set", "model.connectives=2", "--set", f"lora={json.dumps(LORA)}"]
    assert rast("train", "finetune", *flags, *settings).status == 0
    after = AutoModel.from_pretrained(tmp_path / "tuned")
    assert after.config.connectives == ["with", "and"]
    assert_same(before.encoder.state_dict(), after.encoder.state_dict(), 1e-6)
    assert torch.allclose(before.heads.special_keys.weight, after.heads.special_keys.weight[:2])


def test_the_threshold_is_fitted_within_the_limit_on_needless_edits():
    logits, needed = [-3, -1, -1, -1, 0, 2], [False, True, True, True, False, True]
    proposals = [Proposal("b", False, (Edit(0, 0, "a "),), logit) for logit in logits]
    rewrites = ["a b" if need else "b" for need in needed]
    assert 0.05 < fit_threshold(proposals, rewrites, "em").threshold < 0.27
    assert 0.5 < fit_threshold(proposals, rewrites, "em", max_needless=0).threshold < 0.88


def test_bleu_chooses_among_thresholds_of_equal_em():
    harmful = Proposal("is the old mill big", False, (Edit(0, 0, "x y z "),), 1)
    assert fit_threshold([harmful], ["is the old mill big now"], "em").threshold > harmful.score(0)


@pytest.mark.parametrize("name", recipe_names())
def test_bundled_recipes_are_valid(name):
    assert load_recipe(name, **({"train": [{"data": "rows.csv"}]} if name == "finetune" else {})).train


def test_the_papers_recipe(rast, encoder_folder, toy_file, tmp_path):
    flags = ["--encoder", encoder_folder, "--data", toy_file, "--output-dir", tmp_path, "--max-steps", 1]
    assert rast("train", "paper", *flags).status == 0
    config, used = AutoModel.from_pretrained(tmp_path).config, report(tmp_path)["recipe"]
    assert (config.max_spans, config.connectives, used["lora"], used["learning_rate"]) == (1, [], None, 3e-5)


def test_a_misspelt_key_gives_one_line(rast, recipe):
    assert "did you mean 'learning_rate'" in rast("train", recipe(lerning_rate=1)).error
    assert "did you mean 'max_spans'" in rast("train", recipe(model={"maxspans": 1})).error
