import json
import math

import pytest
import torch
from tiny import NAMES, make_tokenizer, python, random_model, toy_rows, write_jsonl
from trl.rewards import get_soft_overlong_punishment, think_format_reward

from rast import RastRLConfig, RastRLTrainer
from rast.training.checkpoints import _given
from rast.training.recipe import load_recipe
from rast.training.rewards import RetrievalReward, bleu_reward

PASSAGES = {str(index): f"All about the {name}." for index, name in enumerate(NAMES)}
LOGS = [
    {"context": [f"Tell me about {name}."], "utterance": "Is it big?", "relevant": [i]} for i, name in enumerate(NAMES)
]


def trained(model, rewards, folder, rows=None, tokenizer=None, **settings):
    quiet = {"use_cpu": True, "report_to": "none", "disable_tqdm": True, "save_strategy": "no"}
    args = RastRLConfig(str(folder), **quiet | {"max_steps": 1, "logging_steps": 1} | settings)
    trainer = RastRLTrainer(model, rewards, args, rows or toy_rows(), processing_class=tokenizer)
    trainer.train()
    return [entry for entry in trainer.state.log_history if "reward" in entry]


def test_trls_own_rewards_work_unchanged(model_folder, tmp_path):
    rewards = [get_soft_overlong_punishment(1000, 1000), think_format_reward, bleu_reward]
    (log,) = trained(model_folder, rewards, tmp_path, conversational=True)
    assert -1 < log["rewards/soft_overlong_punishment_reward/mean"] < 0 == log["rewards/think_format_reward/mean"]
    assert log["rewards/bleu_reward/mean"] > 0


def test_a_reward_may_be_async_and_log_and_name_only_what_it_needs(model_folder, tmp_path, capsys):
    async def chatty(prompts, completions, trainer_state, log_metric, log_extra):
        assert [message["role"] for message in prompts[0]] == ["assistant", "user"]
        log_metric("mine", 7)
        log_extra("note", ["seen"] * len(completions))
        return [trainer_state.max_steps] * len(completions)

    (log,) = trained(model_folder, chatty, tmp_path, conversational=True)
    assert (log["reward"], log["mine"], log["samples"][0]["note"]) == (1, 7, "seen")
    assert "Completion" in capsys.readouterr().out


def test_the_policy_starts_equal_to_its_reference_in_short_windows_too(model_folder, tmp_path):
    rows = [{**row, "context": row["context"] * 4, "_window": 16} for row in toy_rows()]
    same, noisy = (
        trained(model_folder, bleu_reward, tmp_path, rows, num_generations=3, **settings)[0]["kl"]
        for settings in ({}, {"disable_dropout": False})
    )
    assert abs(same) < 1e-4 < abs(noisy)


def test_the_retrieval_reward_is_ndcg():
    reward = RetrievalReward(PASSAGES)
    texts, relevant = ["red kite", "red kite mill", "is it", "", "red kite"], [[0], "1", ["0"], ["0"], []]
    assert reward(completions=texts, relevant=relevant) == [1, pytest.approx(1 / math.log2(3)), 0, 0, None]
    assert reward(completions=["red kite"]) == [None]


def test_retrieval_improves_without_any_rewrite(tmp_path):
    tokenizer = make_tokenizer("wordpiece")
    model = random_model(tokenizer, max_spans=1, connectives=[])
    with torch.no_grad():
        for parameter in model.heads.parameters():
            parameter.mul_(0.1)
    settings = {"rl_weight": 1, "num_generations": 4, "learning_rate": 0.01, "max_steps": 30, "logging_steps": 3}
    first, *_, last = trained(model, RetrievalReward(PASSAGES), tmp_path, LOGS, tokenizer, **settings)
    assert first["reward"] + 0.1 < last["reward"] > 0.9


def test_a_batch_without_relevant_ids_is_no_error(model_folder, tmp_path):
    rows = [{**LOGS[0], "relevant": []}] * 8 + LOGS
    assert trained(model_folder, RetrievalReward(PASSAGES), tmp_path, rows, train_sampling_strategy="sequential")


def test_the_retrieval_recipe(rast, model_folder, toy_file, tmp_path):
    def run(rows, *flags, recipe="rl-retrieval"):
        own = ["--set", f"train=[{{data: '{toy_file}', size: 8}}]", "--dev-data", toy_file, "--max-steps", 1]
        data = ["--data", write_jsonl(tmp_path / "logs.jsonl", rows), "--output-dir", tmp_path / "out"]
        return rast("train", recipe, "--model", model_folder, *own, *data, *flags)

    corpus = ["--corpus", write_jsonl(tmp_path / "passages.jsonl", [{"id": i, "text": PASSAGES[i]} for i in PASSAGES])]
    assert "give --corpus" in run(LOGS).error
    assert "column 'relevant'" in run(toy_rows(), *corpus).error
    assert "'lost', which the corpus lacks" in run([*LOGS, {**LOGS[0], "relevant": ["lost"]}], *corpus).error
    assert "for the retrieval reward" in run(LOGS, *corpus, recipe="finetune").error

    (tmp_path / "mine.py").write_text("def search(query):\n    return ['0']\n")
    outcome = run(LOGS, *corpus, "--retriever", f"{tmp_path / 'mine.py'}:search", "--set", "eval_steps=1")
    assert outcome.out == f"{tmp_path / 'out'}\n"
    report = json.loads((tmp_path / "out" / "training.json").read_text())
    assert report["log"][0]["rewards/retrieval/mean"] == 1 / 8
    assert [source["unlabelled"] for source in report["recipe"]["train"]] == [False, True]
    assert "harmful" in report["dev"]


def test_a_stored_rl_section_still_resumes():
    stored = {"rewards": ["bleu"], "rl_weight": 0.5, "num_generations": 1, "baseline": "greedy", "beta": 0}
    assert _given(load_recipe("rl-bleu").model_dump(mode="json")["rl"]) == stored


def test_the_language_model_sends_no_telemetry(rast, encoder_folder, toy_file, tmp_path, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr("trl.trainer.base_trainer.send_telemetry", lambda *_, **__: pytest.fail("Telemetry was sent."))
    flags = ["--encoder", encoder_folder, "--data", toy_file, "--output-dir", tmp_path, "--set", "eval_steps=1"]
    assert rast("train", "zh-lm", *flags, "--max-steps", 2, "--batch-size", 4).status == 0
    assert "eval_loss" in json.loads((tmp_path / "training.json").read_text())["log"][1]


def test_rewriting_and_supervised_training_do_not_import_trl(model_folder, tmp_path):
    script = """
import sys, rast, rast.cli, rast.training.language_model, rast.training.run
rast.Rewriter.from_pretrained(sys.argv[1]).rewrite(["red kite", "is it big"])
assert "trl" not in sys.modules
"""
    python("-c", script, model_folder, cwd=tmp_path)
