import gzip
import json
import shutil

import pytest
import torch
from role_rows import role_rows
from tiny import FIXTURES, encoder_config, make_tokenizer, toy_rows, write_jsonl

from rast.baselines.csrl.frames import Conversation, Frame, Span, conversations
from rast.baselines.csrl.labeller import RoleLabeller
from rast.baselines.csrl.modeling import LabellerConfig, LabellerModel
from rast.baselines.csrl.scoring import argument_scores
from rast.baselines.modeling import load_baseline
from rast.data.corpora import Corpora

BASELINE = FIXTURES / "trans-pg-v2"
LABELLER = BASELINE / "labeller"
FAST = ["--learning-rate", 0.005, "--set", "head_learning_rate=0.005", "--set", "model.head_size=32"]
FAST += ["--set", "precision=fp32", "--set", "dropout=0"]


@pytest.fixture
def data_dir(tmp_path):
    (tmp_path / "csrl").mkdir()
    dev = write_jsonl(tmp_path / "csrl/dev.jsonl", role_rows())
    (tmp_path / "csrl/test.jsonl.gz").write_bytes(gzip.compress(dev.read_bytes()))
    return tmp_path


def test_the_corpus_has_roles_and_no_rewrites(rast, data_dir):
    builder = Corpora(data_dir).builder("csrl")
    builder.download_and_prepare()
    splits = builder.as_dataset()
    assert list(splits) == ["validation", "test"]
    assert splits["test"].to_list() == Corpora(data_dir).rows("csrl", "test", ())
    for command in (["data", "stats"], ["data", "export", "csrl", data_dir / "out"], ["evaluate", "--data"]):
        named = command if "csrl" in command else [*command, "csrl"]
        assert "no rewrites" in rast(*named, "--data-dir", data_dir).error
    assert "--data-dir" in rast("train", "csrl", "--output-dir", data_dir / "out").error
    (data_dir / "csrl/test.jsonl.gz").write_bytes(b"text")
    assert "gzip" in rast("evaluate", "--model", LABELLER, "--data", "csrl", "--data-dir", data_dir).error


def test_rows_join_their_conversation_and_faulty_ones_are_left_out():
    first, second = role_rows()[:2]
    misplaced = {**second, "arguments": [{**found, "start": 1} for found in second["arguments"]]}
    (only,) = conversations([first, second, misplaced, {**second, "arguments": []}])
    assert only.turns == ("Tell me about red kite.", "Is it big?")
    assert sorted(frame.triples() for frame in only.frames) == [
        [("Is", "ARG0", "red kite"), ("Is", "ARG1", "big")],
        [("Tell", "ARG1", "red kite")],
    ]


def test_scores_tell_intra_turn_from_cross_turn():
    verb, near, far = Span("v", 1, 0, 1), Span("a", 1, 2, 3), Span("a", 0, 2, 3)
    scores = argument_scores([[Frame(verb, (("ARG0", near),))]], [[Frame(verb, (("ARG0", near), ("ARG1", far)))]])
    assert scores["all"] == pytest.approx({"gold": 2, "precision": 100, "recall": 50, "f1": 200 / 3})
    assert (scores["intra_turn"]["f1"], scores["cross_turn"]["f1"]) == (100, 0)


@pytest.mark.parametrize(("encoder", "window"), [("bert", 64), ("bert", 12), ("distilbert", 64)])
def test_one_pass_labels_each_turn_as_if_it_were_the_last(encoder, window):
    torch.manual_seed(1)
    tokenizer = make_tokenizer("wordpiece")
    config = LabellerConfig(encoder_config=encoder_config(tokenizer, encoder), roles=["A", "B"], width=8, window=window)
    labeller = RoleLabeller(LabellerModel(config), tokenizer)
    for parameter in labeller.model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    labeller.model.tags[-1].bias.data[1] += 5
    turns = ("西安天气", "", "Is it big?", "a b c d e f g h i j k l m n", "它好吗")
    whole, _ = labeller.label_turns([Conversation(turns), Conversation(("你",))])
    alone = [labeller.label([{"context": turns[:i], "utterance": turns[i]}])[0] for i in range(len(turns))]
    assert set(whole) == {frame for frames in alone for frame in frames}
    assert any(frame.arguments for frame in whole)
    for frame in whole:
        spans = [frame.predicate, *(span for _, span in frame.arguments)]
        places = [(span.turn, place) for span in spans for place in range(span.start, span.end)]
        assert len(places) == len(set(places)) and max(places)[0] == frame.predicate.turn


def test_the_labeller_learns_and_is_scored(rast, encoder_folder, data_dir):
    flags = ["--encoder", encoder_folder, "--data-dir", data_dir, "--output-dir", data_dir / "out", *FAST]
    assert rast("train", "csrl", *flags, "--max-steps", 80, "--set", "eval_steps=40").status == 0
    assert json.loads((data_dir / "out/training.json").read_bytes())["dev_rows"] == 4
    command = ["evaluate", "--model", data_dir / "out", "--data", "csrl", "--data-dir", data_dir]
    report = json.loads(rast(*command, "--json").out)
    assert report["predicates"]["f1"] >= 90
    for scores in (report["with_found_predicates"], report["with_gold_predicates"]):
        assert [part["gold"] for part in scores.values()] == [48, 32, 16]
        assert all(part["f1"] >= 80 for part in scores.values())
    assert "Cross-turn arguments, gold predicates" in rast(*command).out
    assert "takes no" in rast(*command, "--by", "turn").error


def test_the_labeller_trains_on_a_file_of_roles_only(rast, encoder_folder, data_dir, toy_file):
    flags = ["--encoder", encoder_folder, "--output-dir", data_dir / "out", "--max-steps", 1]
    assert "'arguments'" in rast("train", "csrl", *flags, "--data", toy_file).error
    assert rast("train", "csrl", *flags, "--data", data_dir / "csrl/dev.jsonl").status == 0


def test_roles_takes_a_folder(rast, tmp_path, model_folder):
    told = [f"Tell me about {name}." for name in ("red kite", "old mill")]
    rows = [{"utterance": "Tell me.", "rewrite": told[0], "prediction": text} for text in (*told, "")]
    command = ["evaluate", "--predictions", write_jsonl(tmp_path / "rows.jsonl", rows), "--bootstrap", 0, "--roles"]
    roles = json.loads(rast(*command, LABELLER, "--json").out)["roles"]
    assert roles == pytest.approx({"precision": 50, "recall": 100 / 3, "f": 40})
    for wrong in (model_folder, "nowhere"):
        assert "rast train csrl" in rast(*command, wrong).error
    newer = shutil.copytree(LABELLER, tmp_path / "newer")
    config = json.loads((newer / "config.json").read_bytes())
    (newer / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    assert "upgrade rast" in rast(*command, newer).error


def test_triples_follow_the_window_and_reach_the_encoder():
    model, tokenizer = load_baseline(BASELINE)
    processor = model.config.processor(tokenizer)
    window = processor.window(toy_rows()[0])
    batch, length = model.collate([window], processor), len(window.input_ids)
    assert tokenizer.decode(batch["input_ids"][0, length:]) == "is red kite big [SEP]"
    assert batch["role_ids"][0].tolist() == [0] * length + [1, 2, 2, 3, 0]
    assert not torch.allclose(model._encode(batch), model._encode(batch | {"role_ids": 0 * batch["role_ids"]}))
    assert model.feeder.collate([window], processor, length + 4)["input_ids"].tolist() == [window.input_ids]


def test_the_baseline_labels_once_and_runs_by_itself(rast, encoder_folder, toy_file, tmp_path, monkeypatch):
    labelled, label = [], RoleLabeller.label
    monkeypatch.setattr(RoleLabeller, "label", lambda self, rows: labelled.append(label(self, rows)) or labelled[-1])
    flags = ["--encoder", encoder_folder, "--data", toy_file, "--dev-data", toy_file, "--output-dir", tmp_path / "out"]
    flags += [*FAST, "--max-steps", 150, "--batch-size", 16, "--set", f"labeller={tmp_path / 'roles'}"]
    assert "rast train csrl" in rast("train", "trans-pg-csrl", *flags).error
    assert "only a trans-pg" in rast("train", "run", *flags).error
    shutil.copytree(LABELLER, tmp_path / "roles")
    assert rast("train", "trans-pg-csrl", *flags).status == 0
    assert [len(frames) for frames in labelled] == [len(toy_rows())]
    shutil.rmtree(tmp_path / "roles")
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert (
        json.loads(rast("evaluate", "--model", moved, "--data", toy_file, "--json", "--bootstrap", 0).out)["em"] >= 95
    )
