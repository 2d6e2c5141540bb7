import json
import math
from itertools import product

import pytest
import torch
from peft import LoraConfig
from tiny import launch_two, make_tokenizer, random_model, toy_rows, write_jsonl
from transformers import GPT2Config, GPT2LMHeadModel

from rast import RastRLConfig, RastRLTrainer, Rewriter
from rast.core.heads_rast import NOTHING, Tags
from rast.core.processing_rast import RastProcessor
from rast.training import FluencyReward, bleu_reward
from rast.training.policy_gradient import policy_loss

UNLABELLED = [{"context": row["context"], "utterance": row["utterance"]} for row in toy_rows()]
EACH_RANK = """
import json, os, sys
from safetensors.torch import save_file
from rast import RastRLConfig, RastRLTrainer
seen = []
def length(completions, **columns):
    seen.extend(completions)
    return [len(text) / 10 for text in completions]
args = RastRLConfig("out", use_cpu=True, max_steps=2, logging_steps=1, beta=0.1, learning_rate=0.01)
trainer = RastRLTrainer(sys.argv[1], length, args, [{"context": ["red kite"], "utterance": "is it big"}] * 32)
trainer.train()
assert args.world_size == 2
save_file(trainer.model.state_dict(), f"{args.process_index}.safetensors", {"seen": json.dumps(seen)})
"""


def ends_with_name(prompts, completions, **columns):
    names = [prompt[0].split()[-1].rstrip(".") for prompt in prompts]
    return [float(text.endswith(name)) for text, name in zip(completions, names, strict=True)]


def config(folder, **settings):
    quiet = {"use_cpu": True, "report_to": "none", "disable_tqdm": True, "save_strategy": "no"}
    return RastRLConfig(str(folder), **quiet | settings)


def every_tagging(change_head):
    """The model on `a b` and `c`, with the log-probability of each tagging of its two slots that can be sampled."""
    tokenizer = make_tokenizer("wordpiece")
    model = random_model(tokenizer, max_spans=1, connectives=[], change_head=change_head).double()
    with torch.no_grad():
        for parameter in model.heads.parameters():
            parameter.mul_(0.2)
        model.heads.stop.bias.fill_(-5)
    processor = RastProcessor(model.config, tokenizer)
    window = processor.window(["a b", "c"])
    first, last = (1 + source.first for source in window.sources)
    spans = [(NOTHING, NOTHING), (first, first), (first, last), (last, last)]
    choices = [(True, *choice) for choice in product([False, True], spans, spans)]
    choices += [(False, False, spans[0], spans[0])] * change_head
    deletions = torch.zeros(len(choices), len(window.input_ids), dtype=torch.bool)
    pointers = torch.full((*deletions.shape, 1, 1, 2), NOTHING)
    for row, (_, deleted, *inserted) in enumerate(choices):
        deletions[row, window.slots[0]] = deleted
        pointers[row, window.slots, 0, 0] = torch.tensor(inserted)
    tags = Tags(torch.tensor([choice[0] for choice in choices]), deletions, pointers[..., 0], pointers[..., 1])
    inputs = processor.collate([window] * len(choices))
    return model, inputs, tags, model(**inputs, labels=tags).log_prob


def gradient(value, model):
    parts = torch.autograd.grad(value, list(model.parameters()), retain_graph=True, allow_unused=True)
    return torch.cat([part.flatten() for part in parts if part is not None])


@pytest.mark.parametrize("change_head", [False, True])
@pytest.mark.parametrize("baseline", ["greedy", "leave_one_out"])
@pytest.mark.parametrize("beta", [0, 0.3])
def test_the_estimators_expectation_is_the_exact_gradient(change_head, baseline, beta):
    model, _, _, log_probs = every_tagging(change_head)
    assert log_probs.exp().sum().item() == pytest.approx(1)
    rewards, reference = torch.rand_like(log_probs), torch.randn_like(log_probs).log_softmax(0)
    penalties = beta * (log_probs - reference)
    exact = gradient((log_probs.exp() * (rewards - penalties)).sum(), model)

    greedy = rewards[log_probs.argmax()][None] if baseline == "greedy" else None
    expected = 0
    for draw in product(range(len(log_probs)), repeat=1 if baseline == "greedy" else 2):
        index = torch.tensor([draw])
        expected += log_probs[index].sum().exp().item() * policy_loss(
            log_probs[index], rewards[index], greedy, penalties[index]
        )
    assert exact.abs().max() > 1e-3
    torch.testing.assert_close(-gradient(expected, model), exact)


def test_samples_come_as_often_as_their_score_says():
    model, inputs, tags, log_probs = every_tagging(change_head=True)
    samples = model(**{name: tensor[:1] for name, tensor in inputs.items()}, num_samples=4000).samples
    drawn, known = (
        torch.cat([part.reshape(len(part), -1).long() for part in each], 1) for each in (samples.tags, tags)
    )
    is_same = (drawn[:, None] == known).all(2).double()
    assert (is_same.sum(1) == 1).all()
    torch.testing.assert_close(samples.log_prob, is_same @ log_probs)
    torch.testing.assert_close(is_same.mean(0), log_probs.exp(), atol=0.025, rtol=0)


@pytest.mark.parametrize("baseline", ["greedy", "leave_one_out"])
def test_a_toy_reward_rises_without_any_rewrite(tmp_path, baseline):
    tokenizer = make_tokenizer("wordpiece")
    model = random_model(tokenizer, max_spans=1, connectives=[])
    with torch.no_grad():
        for parameter in model.heads.parameters():
            parameter.mul_(0.1)
        model.heads.stop.bias.fill_(-2)
    settings = {"rl_weight": 1, "num_generations": 4, "learning_rate": 0.01, "max_steps": 60, "logging_steps": 10}
    args = config(tmp_path, baseline=baseline, **settings)
    trainer = RastRLTrainer(model, ends_with_name, args, UNLABELLED, processing_class=tokenizer)
    trainer.train()
    first, *_, last = (entry for entry in trainer.state.log_history if "reward" in entry)
    assert first["reward"] < 0.5 < 0.8 < last["reward"] == last["rewards/ends_with_name/mean"]
    assert last["kl"] > 0.5
    assert set(last["samples"][0]) == {"utterance", "sample", "reward"}


def test_rewards_get_the_columns_and_their_weights(model_folder, tmp_path):
    def given(prompts, completions, utterance, bonus, **columns):
        assert [prompt[-1] for prompt in prompts] == utterance
        return bonus

    def silent(completions, **columns):
        return [None] * len(completions)

    args = config(tmp_path, max_steps=1, logging_steps=1, reward_weights=[0.5, 9])
    trainer = RastRLTrainer(model_folder, [given, silent], args, [{**row, "bonus": 4} for row in toy_rows()])
    trainer.train()
    assert trainer.state.log_history[0]["reward"] == 2
    with pytest.raises(ValueError, match="No reward applies"):
        RastRLTrainer(model_folder, bleu_reward, config(tmp_path), UNLABELLED).train()


def test_a_peft_run_resumes_to_the_same_weights_and_saves_a_model(model_folder, tmp_path):
    def run(**options):
        torch.manual_seed(0)
        args = config(tmp_path, max_steps=4, save_strategy="steps", save_steps=2, beta=0.1, learning_rate=0.01)
        trainer = RastRLTrainer(model_folder, bleu_reward, args, toy_rows(), peft_config=LoraConfig(r=2))
        trainer.train(**options)
        return trainer

    whole, resumed = run(), run(resume_from_checkpoint=str(tmp_path / "checkpoint-2"))
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict())
    resumed.save_model(tmp_path / "final")
    saved, trained = Rewriter.from_pretrained(tmp_path / "final"), resumed.model.rewrite(toy_rows(), resumed.processor)
    assert [result.text for result in saved.rewrite_batch(toy_rows())] == [result.text for result in trained]


def test_two_processes_explore_apart_and_agree_on_the_weights(model_folder, tmp_path):
    from safetensors import safe_open

    launch_two(EACH_RANK, model_folder, cwd=tmp_path)
    first, second = (safe_open(tmp_path / f"{rank}.safetensors", "pt") for rank in range(2))
    assert first.metadata() != second.metadata()
    assert all(torch.equal(first.get_tensor(name), second.get_tensor(name)) for name in first.keys())  # noqa: SIM118


def test_bleu_has_smoothing_3():
    # Precisions 3/4 and 1/3, then none of 2 and none of 1, which count as 1/2 and 1/4 of a match.
    expected = (3 / 4 * 1 / 3 * 0.5 / 2 * 0.25 / 1) ** 0.25
    rewards = bleu_reward(completions=["a b x d", "西安", "a"], rewrite=["a b c d", "西安", None])
    assert rewards == [pytest.approx(expected), pytest.approx(1), None]


def test_fluency_is_bounded_and_blind_to_padding():
    tokenizer = make_tokenizer("wordpiece")
    model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1, initializer_range=1.0))
    reward = FluencyReward(model, tokenizer)
    old, new = (model(ids := torch.tensor([tokenizer.encode(text)]), labels=ids).loss for text in ("it", "red kite"))
    same, other, long = reward(completions=["it", "red kite", "big " * 500], utterance=["it"] * 3)
    assert (same, other) == (0.5, pytest.approx(math.exp(old) / (math.exp(old) + math.exp(new)), abs=1e-5))
    assert 0 <= long <= 1


def test_the_rl_recipes(rast, model_folder, encoder_folder, toy_file, tmp_path):
    def trained(recipe, name, *flags):
        assert (
            rast("train", recipe, "--output-dir", tmp_path / name, "--max-steps", 2, "--batch-size", 4, *flags).status
            == 0
        )
        return json.loads((tmp_path / name / "training.json").read_text())

    start, unlabelled = (
        ["--model", model_folder, "--set", "eval_steps=1"],
        write_jsonl(tmp_path / "rows.jsonl", UNLABELLED),
    )
    assert trained("zh-lm", "lm", "--encoder", encoder_folder, "--data", toy_file)["dev"]["loss"] > 0
    assert "rewards/bleu_reward/mean" in trained("rl-bleu", "bleu", *start, "--data", toy_file)["log"][0]
    report = trained("rl-gpt2", "gpt2", *start, "--data", unlabelled, "--language-model", tmp_path / "lm")
    assert 0 < report["log"][0]["rewards/fluency/mean"] < 1
    assert Rewriter.from_pretrained(tmp_path / "gpt2").threshold == 0
    (tmp_path / "mine.py").write_text("def one(completions, **columns):\n    return [1] * len(completions)\n")
    mine = ["--set", f"rl.rewards=['{tmp_path / 'mine.py'}:one']", "--set", "rl.beta=0.1"]
    assert trained("rl-bleu", "mine", *start, "--data", unlabelled, *mine)["log"][0]["reward"] == 1
    assert "no 'rewrite' column" in rast("train", "finetune", "--data", unlabelled).error
