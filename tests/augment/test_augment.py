from random import Random

import pytest
from tiny import toy_rows, write_jsonl

from rast.augment.makers import MAKERS
from rast.augment.noise import NOISES
from rast.augment.scenes import scene_names, scene_rows
from rast.data.corpora import Corpora
from rast.tagging import tag
from rast.training.mixing import Mix
from rast.training.recipe import Recipe

ROWS = [
    {"context": ["西安天气怎么样", "晴天啊很暖和"], "utterance": "那里冷吗", "rewrite": "西安冷吗"},
    {
        "context": ["Oslo", "Climate", "Is it far?", "No."],
        "utterance": "Is it cold?",
        "rewrite": "Is Oslo cold?",
        "title": "Oslo",
    },
]


def mix(**values):
    return Mix(Recipe(encoder="unused", **values), Corpora())


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize("row", ROWS, ids=["zh", "en"])
def test_noise_keeps_a_row_covered_and_a_complete_row_complete(name, row):
    for seed in range(20):
        noisy = NOISES[name](row, [row], Random(seed))
        assert tag(noisy["context"], noisy["utterance"], noisy["rewrite"]).edits
        complete = NOISES[name]({**row, "utterance": row["rewrite"]}, [row], Random(seed))
        assert complete["utterance"] == complete["rewrite"]


def test_unchanged_rows_can_be_drawn_alone(toy_file):
    rows = mix(train=[{"data": str(toy_file), "make": "unchanged", "size": 5}]).epoch(0)
    assert [row["rewrite"] == row["utterance"] for row in rows] == [True] * 5


def test_complete_sentences_become_incomplete():
    row = {"context": ["Ann Lee sings. She is tall."], "utterance": "x", "rewrite": "Where is Ann Lee's house?"}
    assert MAKERS["shortened"](row, [row], Random(0))["utterance"] == "Where is her house?"
    row = {"context": [], "utterance": "x", "rewrite": "Which lake is the largest?"}
    made = MAKERS["substituted"](row, [row], Random(0))
    assert (made["context"], made["rewrite"]) == (["Which lake is the largest?"], "Which lake is the smallest?")


@pytest.mark.parametrize("name", scene_names())
def test_scenes_leave_no_markup(name):
    rows = scene_rows(name, Random(0))
    assert not [row for row in rows if set("{}[]|") & set(row["utterance"] + row["rewrite"])]
    assert 0.3 < sum(row["utterance"] == row["rewrite"] for row in rows) / len(rows) < 0.8


def test_a_dev_split_holds_out_whole_dialogues_before_anything_is_made(toy_file):
    rows = mix(train=[{"data": str(toy_file)}], complete_share=0.7, noise={"lengthen": 1})
    (opening,) = {row["context"][0] for row in rows.dev() if row["utterance"] != row["rewrite"]}
    name = opening.removeprefix("Tell me about ").removesuffix(".")
    assert name not in str(rows.epoch(0))
    assert rows.epoch(0) == rows.epoch(0) != rows.epoch(1)


def test_a_column_splits_a_corpus_and_its_dev_values_are_avoided_elsewhere(tmp_path):
    titled = [{**toy_rows()[0], "title": f"Film {letter} (1999)"} for letter in "abcdefghij"]
    other = [{"context": [f"On film {c}"], "utterance": u, "rewrite": u} for c in "ab" for u in "xy"]
    first = {"data": str(write_jsonl(tmp_path / "a.jsonl", titled)), "split_by": "title"}
    rows = mix(train=[first, {"data": str(write_jsonl(tmp_path / "b.jsonl", other)), "avoid": "title"}], dev=[first])
    assert sorted(row["title"][5] for row in rows.dev()) == ["a", "i"]
    assert [row["title"][5] if "title" in row else row["context"][0][-1] for row in rows.labelled()] == list(
        "bcdefghjbb"
    )
