"""A `Rewriter` in other processes."""

import json
import os
import pickle
import re
import shutil

import pytest
from datasets.fingerprint import Hasher
from tiny import ROOT, make_tokenizer, python, random_model, toy_rows, write_jsonl

from rast import Rewriter

ROWS = [{"context": row["context"], "utterance": row["utterance"]} for row in toy_rows()[:16]]
POOLS = """
import json, multiprocessing, sys
from rast import Rewriter
rewriter = Rewriter.from_pretrained("en", threads=2)
def inherited(row):
    return rewriter.rewrite(row)
rows = json.loads(sys.argv[1])
rewriter.rewrite_batch(rows)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(json.dumps([[result.text for result in pool.map(call, rows)] for call in (rewriter.rewrite, inherited)]))
"""


@pytest.fixture(scope="module")
def expected():
    return [result.text for result in Rewriter.from_pretrained("en").rewrite_batch(ROWS)]


def test_a_pickle_is_small_and_finds_its_folder_from_anywhere(model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(model_folder.parent)
    rewriter = Rewriter.from_pretrained(model_folder.name, threshold=0.25)
    data = pickle.dumps(rewriter)
    assert max(len(data), len(pickle.dumps(Rewriter.from_pretrained()))) < 600
    monkeypatch.chdir(tmp_path)
    first, second = pickle.loads(data), pickle.loads(data)
    assert first.threshold == 0.25
    assert first.rewrite_batch(ROWS) == rewriter.rewrite_batch(ROWS)
    monkeypatch.setattr("rast.inference.backends.load_model", None)  # a process loads a model once
    assert second.rewrite(ROWS[0]) == first.rewrite(ROWS[0])


def test_the_hash_survives_use_but_not_new_weights(model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    rewriter = Rewriter.from_pretrained(folder)
    before = Hasher.hash(rewriter)
    old = pickle.loads(pickle.dumps(rewriter)).rewrite_batch(ROWS)
    assert rewriter.rewrite_batch(ROWS) == old
    assert Hasher.hash(rewriter) == Hasher.hash(Rewriter.from_pretrained(folder)) == before
    random_model(make_tokenizer("wordpiece"), seed=1).save_pretrained(folder)
    retrained = Rewriter.from_pretrained(folder)
    assert Hasher.hash(retrained) != before
    assert pickle.loads(pickle.dumps(retrained)).rewrite_batch(ROWS) == retrained.rewrite_batch(ROWS) != old


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot fork.")
def test_a_pools_workers_take_a_pickled_or_an_inherited_rewriter(expected, tmp_path):
    assert json.loads(python("-c", POOLS, json.dumps(ROWS), cwd=tmp_path)) == [expected] * 2


@pytest.mark.parametrize("library", ["datasets", "ray"])
def test_the_manuals_bulk_examples(expected, tmp_path, library):
    pytest.importorskip(library)
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/speed.md").read_text(encoding="utf-8"), re.S | re.M)
    (example,) = [block for block in blocks if f"import {library}\n" in block]
    # A cluster of its own, on loopback, whatever else runs on this machine.
    cluster = "import ray\nray.init('local', num_cpus=2, include_dashboard=False, _node_ip_address='127.0.0.1')\n"
    (tmp_path / "example.py").write_text(cluster * (library == "ray") + example)
    write_jsonl(tmp_path / "chats.jsonl", [row | {"id": index} for index, row in enumerate(ROWS)])
    # Without this file in its home, Ray asks the clouds' metadata services where it runs, even with statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    local = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "HF_HUB_OFFLINE": "1"}
    python("example.py", cwd=tmp_path, HOME=str(tmp_path), USERPROFILE=str(tmp_path), **local)
    rows = [json.loads(line) for path in tmp_path.glob("rewritten/*") for line in path.read_text().splitlines()]
    assert [row["rewrite"] for row in sorted(rows, key=lambda row: row["id"])] == expected
