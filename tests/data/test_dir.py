import json
import re

import datasets
import pytest
from tiny import ROOT

from rast.data.corpora import Corpora
from rast.dataset_scripts import BUILDERS
from rast.dataset_scripts.dir_trace import spaced


def tokens(text):
    return re.findall(r"'s|[\w.]*\w|\S", text)


def turn(text, rewrite=None, actions=()):
    said = {"raw_utt": text, "raw_utt_tok": tokens(text), "re_utt_tok": tokens(rewrite or text)}
    return {**said, "is_rewritten": bool(rewrite), "action": actions, "query": "SELECT 1", "useHandInput": False}


def pack(number, *places):
    return [{"turnId": number, "tokId": place} for place in places]


def dialogue(number):
    turns = [
        turn("List Ann's pets."),
        turn(
            "Which of them weigh 3.5?",
            "Which of Ann's pets weigh 3.5?",
            [{"action": "substitute", "type": 4, "substitutionPack": [2], "contextPack": pack(0, 1, 2, 3)}],
        ),
        turn(
            "How many?",
            "How many pets weigh 3.5?",
            [
                {"action": "insert", "type": 6, "insertBefore": 2, "contextPack": pack(0, 3)},
                {"action": "insert", "type": 7, "insertBefore": 2, "contextPack": pack(1, 3, 4)},
            ],
        ),
        turn("Names?", "Names of pets?", [{"type": 6, "insertBefore": 1, "contextPack": pack(-1, 5) + pack(0, 3)}]),
    ]
    return {"dialog_idx": number, "rewrite_turn": [{**item, "db_id": f"db{number}"} for item in turns]}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "dir").mkdir()
    for name in BUILDERS["dir"].checksums:
        (tmp_path / "dir" / name).write_text(json.dumps([dialogue(0), dialogue(1)]))
    return tmp_path / "dir"


def test_rows_carry_their_trace_and_none_is_dropped(folder):
    rows = Corpora(folder).rows("dir:sparc", "train")[:4]
    assert [row["rewrite"] for row in rows[1:]] == [
        "Which of Ann's pets weigh 3.5?",
        "How many pets weigh 3.5?",
        "Names of pets?",
    ]
    assert [row["trace_matches"] for row in rows] == [True, True, True, False]
    assert (rows[2]["context"], rows[2]["categories"]) == (["List Ann's pets.", "Which of them weigh 3.5?"], ["6", "7"])
    assert json.loads(rows[3]["trace"]) == dialogue(0)["rewrite_turn"][3]["action"]


def test_new_neighbours_are_spaced_by_custom():
    words = ["Is", "``", "Up", "''", "(", "5", "%", ")", "'", "new", "'", ",", "or", "is", "n't", "it", "?"]
    assert spaced(words, [], []) == "Is \"Up\" (5%) 'new', or isn't it?"


def test_statistics_come_from_the_trace(rast, folder):
    report = json.loads(rast("data", "stats", "dir", "--data-dir", folder, "--json").out)["train"]
    assert (report["dialogues"], report["r_d"], report["r_t"], report["spans_from"]) == (4, 100, 75, "the trace")
    assert report["spans_per_utterance"] == report["accumulation_rate"] == pytest.approx(4 / 3)
    assert report["expansion_rate"] == pytest.approx((11 / 8 + 8 / 3 + 4 / 2) / 3)
    assert (
        "does not give the rewrite in 4 rows: sparc-train-3" in rast("data", "stats", "dir", "--data-dir", folder).out
    )


def test_an_export_has_each_config(rast, folder, tmp_path):
    assert rast("data", "export", "dir", tmp_path / "export", "--data-dir", folder).status == 0
    loaded = {name: datasets.load_dataset(str(tmp_path / "export"), name)["train"] for name in (None, "sparc", "cosql")}
    assert [len(rows) for rows in loaded.values()] == [16, 8, 8]
    assert (loaded["cosql"][1]["db_id"], loaded["cosql"][1]["covered"]) == ("db0", True)


def test_a_download_is_checked(folder, monkeypatch):
    monkeypatch.setattr(BUILDERS["dir"], "url", f"{folder}/")
    with pytest.raises(ValueError, match="does not match its SHA-256"):
        Corpora().rows("dir", "train")


def test_train_on_one_half_and_score_the_other(rast, folder, encoder_folder, tmp_path):
    flags = ["--data-dir", folder, "--encoder", encoder_folder, "--output-dir", tmp_path / "out", "--max-steps", 2]
    assert rast("train", "dir-sparc", *flags).status == 0
    flags = ["--data-dir", folder, "--by", "category", "--by", "turn", "--json", "--bootstrap", 0]
    report = json.loads(rast("evaluate", "--model", tmp_path / "out", "--data", "dir:cosql", *flags).out)
    assert {name: part["rows"] for name, part in report["by"]["category"].items()} == {
        "4": 2,
        "6": 4,
        "7": 2,
        "none": 2,
    }
    assert list(report["by"]["turn"]) == ["1", "2", "3", "4"]


def test_our_own_export_is_checked_and_trained_on_as_it_is(rast, recipe, tmp_path):
    export = ROOT / "tests/fixtures/dir-export-v1/sparc_train.json"
    rows, built = Corpora().rows(str(export), "train"), Corpora(export.parent).rows("dir:sparc", "train")
    assert [row["rewrite"] for row in rows] == [row["rewrite"] for row in built]
    assert (rows[0]["context"], rows[0]["rewrite"]) == (["Show red kites <script>$x$"], "Count the red kites.")
    report = json.loads(rast("data", "check", export, "--json", "--sample", 100).out)
    assert (report["rows"], report["sample"][0]["place"]) == (len(built), f"{export}, item 1")
    assert rast("train", recipe(max_steps=1), "--data", export, "--dev-data", export).status == 0
    assert (tmp_path / "out/model.safetensors").is_file()
