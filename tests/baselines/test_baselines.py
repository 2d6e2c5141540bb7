import json
from itertools import product

import pytest
import torch
from tiny import encoder_config, make_tokenizer, toy_rows
from transformers import AutoModel

from rast.baselines.generation import Generator, beam_search
from rast.baselines.modeling import BaselineConfig, BaselineModel
from rast.baselines.run import Run, matrix_text
from rast.baselines.systems import run_system

SYSTEMS = ("seq2seq", "trans-pg", "run")


def untrained(system, connectives=("的", "是")):
    torch.manual_seed(0)
    tokenizer = make_tokenizer("wordpiece")
    settings = {"width": 16, "window": 64, "connectives": connectives, "batch_norm": True}
    config = BaselineConfig(system=system, encoder_config=encoder_config(tokenizer), **settings)
    return BaselineModel(config).eval(), config.processor(tokenizer)


def test_rules():
    rows = [{"context": ["a", "", "b"], "utterance": "c"}]
    assert run_system("copy", rows) + run_system("concat", rows) == ["c", "a b c"]


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_baseline_learns_behind_the_same_commands(rast, encoder_folder, toy_file, tmp_path, system):
    flags = ["--encoder", encoder_folder, "--data", toy_file, "--dev-data", toy_file, "--output-dir", tmp_path]
    flags += ["--max-steps", 150, "--batch-size", 16, "--learning-rate", 0.005]
    settings = ["model.head_size=32", "head_learning_rate=0.005", "precision=fp32", "dropout=0"]
    assert rast("train", system, *flags, *(part for setting in settings for part in ("--set", setting))).status == 0
    report = json.loads(rast("evaluate", "--model", tmp_path, "--data", toy_file, "--json", "--bootstrap", 0).out)
    assert report["em"] >= 95
    assert isinstance(AutoModel.from_pretrained(tmp_path), BaselineModel)


@pytest.mark.parametrize("system", SYSTEMS[:2])
def test_a_batch_gives_what_single_rows_give(system):
    model, processor = untrained(system)
    rows = [*toy_rows()[:2], ["西安", "a b c d e f g", "它"]]
    assert model.rewrite(rows, processor.tokenizer) == [model.rewrite([row], processor.tokenizer)[0] for row in rows]


@pytest.mark.parametrize("system", SYSTEMS[:2])
def test_cached_steps_give_what_one_pass_gives(system):
    model, processor = untrained(system)
    batch = processor.collate([processor.window(row) for row in toy_rows()[:2]])
    states, tokens = model._encode(batch), batch["input_ids"][:, :5]
    state = model.net.start(states, batch)
    stepped = torch.cat([model.net.step(token, state) for token in tokens.split(1, 1)], 1)
    torch.testing.assert_close(stepped, model.net.step(tokens, model.net.start(states, batch)), atol=1e-4, rtol=0)
    torch.testing.assert_close(stepped.exp().sum(-1), torch.ones(2, 5))


def test_beam_search_finds_what_greedy_search_misses():
    # Token 0 opens and 3 closes. The likelier first token leads nowhere in particular.
    table = torch.tensor([[0, 0.6, 0.4, 0], [0, 0.33, 0.33, 0.34], [0, 0.05, 0.05, 0.9], [0, 0, 0, 1]]).log()

    class Chain(Generator):
        def step(self, tokens, state):
            return table[tokens]

    assert [beam_search(Chain(beams), {}, 0, 3, torch.tensor([5, 5])) for beams in (1, 2)] == [[[1]] * 2, [[2]] * 2]


def test_an_edit_matrix_does_not_depend_on_its_batch():
    model, processor = untrained("run")
    windows = [processor.window(row) for row in (["西安", "它"], ["西安天气", "a b c d e f g", "它们好吗"])]
    both, single = processor.collate(windows), processor.collate(windows[:1])
    model.train().net(model._encode(both), both)
    batched, alone = (model.eval().net(model._encode(batch), batch)[0] for batch in (both, single))
    torch.testing.assert_close(batched[:, : alone.shape[1], : alone.shape[2]], alone)


def test_run_trains_on_a_matrix_that_pools_to_one_cell():
    model, processor = untrained("run", connectives=[])
    window = processor.window(["西", "它"])
    model.train()(labels=Run.labels([window], ["西"], processor), **processor.collate([window]))["loss"].backward()
    assert all(tensor.isfinite().all() for tensor in model.state_dict().values())
    assert model.net.rows.weight.grad.isfinite().all()


def test_an_edit_matrix_gives_its_rewrite():
    _, processor = untrained("run")
    for utterance, rewrite in product(["它们好吗", "好吗"], ["西安天气好吗", "西安好吗", "天气好吗"]):
        window = processor.window(["西安", "天气不好", utterance])
        assert matrix_text(Run.labels([window], [rewrite], processor)[0], window) == rewrite


@pytest.mark.parametrize("rewrite", ["西安的好吗", "西安是好吗", "是西安好吗", "西安天气是好吗", "西安的是好吗"])
def test_an_edit_matrix_puts_a_connective_after_a_span_whether_or_not_the_context_has_it(rewrite):
    model, processor = untrained("run")
    window = processor.window(["是不是", "西安", "天气", "好吗"])
    labels = Run.labels([window], [rewrite], processor)
    assert matrix_text(labels[0], window, model.config.connectives) == rewrite
    assert model(labels=labels, **processor.collate([window]))["loss"].isfinite()
