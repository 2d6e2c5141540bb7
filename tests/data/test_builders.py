import json

import datasets
import pytest

from rast.data.corpora import Corpora
from rast.dataset_scripts import BUILDERS


def texts(rows):
    return [(row["context"], row["utterance"], row["rewrite"]) for row in rows]


@pytest.fixture
def read(tmp_path):
    def rows(corpus, split, files):
        for name, content in files.items():
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return Corpora(tmp_path).rows(corpus, split)

    return rows


def test_rewrite_splits_by_line(read):
    files = {"corpus.txt": "".join(f"西安{n}\t\t\t\t它 好\t\t西安{n} 好\n" for n in range(20))}
    assert [len(read("rewrite", split, files)) for split in ("train", "dev", "test")] == [18, 1, 1]
    assert texts(read("rewrite", "test", files)) == [(["西安19", ""], "它 好", "西安19 好")]


def test_restoration_layouts_agree_and_hide_the_next_reply(read):
    expected = [(["甲", "乙", "丙", "丁"], "好吗", "甲好吗"), (["甲", "乙", "丙", "丁"], "好", "好")]
    tabbed = "甲\t乙\t丙\t丁\t好吗\t戊\t1\t甲好吗\n甲\t乙\t丙\t丁\t好\t戊\t0\t\n"
    context = "甲 <split> 乙 <split> 丙 <split> 丁"
    official = {"test.sr": f"{context} || 好 吗 | 1\n{context} || \n好 | 0\n", "test.tr": "甲 好 吗\n好\n"}
    assert texts(read("restoration", "validation", {"valid.txt": tabbed})) == expected
    assert texts(read("restoration", "test", official)) == expected


def test_canard_layouts_agree(read):
    row = {"History": ["Ann", '"Life'], "QuAC_dialog_id": "d", "Question": "Born?", "Rewrite": "Ann born?"}
    files = {"dev.json": [row], "test.txt": 'Ann\t"Life\tBorn?\tAnn born?\n'}
    expected = [(["Ann", '"Life'], "Born?", "Ann born?")]
    assert texts(read("canard", "dev", files)) == texts(read("canard", "test", files)) == expected


def test_task_trains_on_every_variant_and_tests_on_one(read):
    keys = ("transcript", "transcript_with_ellipsis", "transcript_with_coreference", "transcript_complete")
    said = [("Find Joe's. ", "", "", "Find Joe's."), ("Its address?", "Address?", "Its address?", "Joe's address?")]
    turns = [{"usr": dict(zip(keys, turn, strict=True)), "sys": {"sent": "Found."}} for turn in said]
    files = {"CamRest676_annotated.json": [{"dialogue_id": number, "dial": turns} for number in (539, 540)]}
    assert [row["utterance"] for row in read("task", "train", files)] == ["Find Joe's.", "Address?", "Its address?"]
    assert texts(read("task", "test", files))[1:] == [(["Find Joe's.", "Found."], "Address?", "Joe's address?")]


def test_followup_and_qrecc(read):
    assert texts(read("followup", "train", {"train.tsv": "a 1 ?\t2 ?\ta 2 ?\t7\n"})) == [(["a 1 ?"], "2 ?", "a 2 ?")]
    row = {
        "Context": [],
        "Question": "q",
        "Rewrite": "r",
        "Conversation_no": 1,
        "Turn_no": 1,
        "Conversation_source": "nq",
    }
    assert texts(read("qrecc", "train", {"sample.json": [row]})) == [([], "q", "r")]


def test_cast_counts_a_repeated_turn_once(read):
    def turn(number):
        return {"number": number, "utterance": number, "manual_rewritten_utterance": "r", "response": "a"}

    old = {"number": 1, "raw_utterance": "u", "manual_rewritten_utterance": "r", "passage": "p"}
    files = {"2021.json": [{"number": 1, "turn": [old]}]}
    files["2022.json"] = [{"number": 2, "turn": [turn("1-1"), turn(last)]} for last in ("1-3", "2-1")]
    assert [row["utterance"] for row in read("cast", "train", files)] == ["u", "1-1", "1-3", "2-1"]
    assert read("cast:2022", "train", files)[2]["context"] == ["1-1", "a"]


def test_faults_in_a_corpus_are_named(read):
    with pytest.raises(FileNotFoundError, match=r"expected corpus\.txt"):
        read("rewrite", "train", {})
    with pytest.raises(ValueError, match=r"corpus\.txt, line 1: expected 4"):
        read("rewrite", "train", {"corpus.txt": "a\tb\n"})
    with pytest.raises(ValueError, match=r"sample\.json is not in the format of qrecc"):
        read("qrecc", "train", {"sample.json": [{}]})


def test_an_export_has_tags_and_follows_its_source(rast, tmp_path):
    source, folder = tmp_path / "source", tmp_path / "export"
    source.mkdir()
    for name in ("西安", "北京"):
        (source / "corpus.txt").write_text(f"{name}\t\t好\t\t它好\t\t{name}好\n" * 20, encoding="utf-8")
        assert rast("data", "export", "rewrite", folder, "--data-dir", source).status == 0
        row = datasets.load_dataset(str(folder))["test"][0]
        piece = {"text": name, "turn": 0, "start": 0, "end": 2}
        assert (row["covered"], row["edits"]) == (True, [{"start": 0, "end": 1, "text": name, "pieces": [piece]}])
    assert "holds other files" in rast("data", "export", "rewrite", source, "--data-dir", source).error


def test_a_users_file_exports_and_has_statistics(rast, toy_file, tmp_path):
    assert rast("data", "export", toy_file, tmp_path / "export").status == 0
    report = json.loads(rast("data", "stats", tmp_path / "export", "--json").out)["train"]
    assert (report["rows"], report["r_t"], report["spans_from"]) == (64, 50, "our tags")
    assert report["coverage"]["one span"]["covered"] == 100


def test_builders_download_by_default(tmp_path, monkeypatch):
    for name in ("train.tsv", "test.tsv"):
        (tmp_path / name).write_text("a\tb\ta b\t1\n")
    monkeypatch.setattr(BUILDERS["followup"], "url", f"{tmp_path}/")
    assert texts(Corpora().rows("followup", "test")) == [(["a"], "b", "a b")]
