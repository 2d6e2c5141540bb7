"""The guide's loop, run as it is printed, on a tiny model."""

import csv
import json
import shlex

from starlette.testclient import TestClient
from test_guides import blocks
from tiny import read_jsonl, toy_rows

from rast.serving import server
from rast.serving.app import create_app
from rast.training import run

PARAPHRASE = {"context": ["Tell me about oak door."], "utterance": "Is it old?", "rewrite": "What age has oak door?"}


def test_a_tiny_model_learns_from_its_fallback_but_not_its_paraphrases(rast, model_folder, llm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    served, held_out = [*toy_rows()[8:], PARAPHRASE], toy_rows()[:8]
    header, *sample = csv.reader(blocks("docs/fine-tuning.md", "csv")[0].splitlines())
    for name, rows, extra in (("train.csv", served, sample), ("test.csv", held_out, [])):
        with (tmp_path / name).open("w", newline="") as file:
            cells = ([row["context"][0], "", row["utterance"], row["rewrite"]] for row in rows)
            csv.writer(file).writerows([header, *extra, *cells])

    def serve(load, *_):
        with TestClient(create_app(load())) as client:
            for row in served:
                llm.replies[:] = [row["rewrite"]]
                assert client.post("/v1/rewrite", json=row).json()["text"] == row["rewrite"]

    taught, schedule, scores = [], run.schedule, []
    monkeypatch.setattr(server, "serve", serve)
    monkeypatch.setattr(run, "schedule", lambda *given: taught.append(schedule(*given)) or taught[-1])
    extras = {
        "serve": ["--min-confidence", 1, "--fallback", llm.url, "--backend", "torch"],
        # The tiny model starts from random weights, so it needs a higher rate.
        "train": ["--learning-rate", 0.01, "--epochs", 8],
        "evaluate": ["--json"],
        "export": ["--no-onnx"],
    }
    for line in "".join(blocks("docs/fine-tuning.md", "sh")).splitlines():
        program, *words = (model_folder if word == "en-small" else word for word in shlex.split(line))
        if program == "rast":
            outcome = rast(*words, *extras.get(words[0], []))
            assert outcome.status == 0, outcome.err + outcome.out
            scores += [json.loads(outcome.out)["bleu4"]] if words[0] == "evaluate" else []
    assert scores[1] > scores[0]
    assert len(read_jsonl((tmp_path / "fallback.jsonl").read_text())) == 2 * len(served)
    learnt = {(row["utterance"], row["rewrite"]) for row in taught[0]}
    assert ("Is it big?", "Is oak door big?") in learnt
    assert not any(utterance == PARAPHRASE["utterance"] for utterance, _ in learnt)
