import json
from math import log2

import pytest
from tiny import write_jsonl

from rast.evaluation.retrieval import ranking_scores
from rast.evaluation.retrievers import named_retriever

PASSAGES = [
    {"id": 1, "title": "Red kite", "text": "A bird that nests in oaks."},
    {"id": 2, "title": "Old mill", "text": "It is big. The big mill is a big sight."},
    {"id": 3, "text": "西安的天气"},
]
ROW = {"context": ["Tell me of the red kite"], "utterance": "Is it big?", "relevant": ["1"], "theirs": "kites"}


@pytest.fixture
def evaluate(rast, tmp_path):
    def run(rows, *flags, source="--predictions"):
        paths = write_jsonl(tmp_path / "rows.jsonl", rows), write_jsonl(tmp_path / "passages.jsonl", PASSAGES)
        return rast("evaluate", source, paths[0], "--corpus", paths[1], *flags)

    return run


def test_scores_of_a_ranking():
    ndcg = (1 / log2(3) + 1 / log2(8)) / (1 + 1 / log2(3) + 1 / log2(4))
    assert ranking_scores(list("xayyyyb"), {"a", "b", "c"}) == pytest.approx((100 * ndcg, 100 / 3, 50))
    assert ranking_scores([], {"a"}) == (0, 0, 0)


def test_each_query_is_scored_without_gold_rewrites(evaluate):
    rows = [ROW | {"prediction": "red kite"}, ROW | {"prediction": "x", "relevant": []}]
    report = json.loads(evaluate(rows, "--query-column", "theirs", "--json").out)
    assert [report[name] for name in ("ndcg10", "recall5", "mrr")] == [100, 100, 100]
    queries = report["retrieval"]["queries"]
    assert {name: part["recall5"] for name, part in queries.items()} == {
        "ours": 100,
        "utterance": 0,
        "concat": 100,
        "column theirs": 100,
    }
    assert (report["retrieval"]["rows"], queries["utterance"]["gain"]["mrr"]["interval"]) == (1, [100, 100])
    assert "nDCG@10" in evaluate([ROW], "--model", "copy", source="--data").out


def test_a_relevant_id_that_the_corpus_lacks_is_named(evaluate):
    rows = [ROW | {"prediction": "x", "part": "a"}, ROW | {"prediction": "x", "relevant": ["gone-7"], "part": "b"}]
    assert "'gone-7'" in evaluate(rows).error
    assert evaluate(rows, "--where", "part=a").status == 0


def test_a_function_as_the_retriever(evaluate, tmp_path):
    (tmp_path / "mine.py").write_text("def search(query):\n    return [2, 1]\n")
    outcome = evaluate([ROW | {"prediction": "x"}], "--retriever", f"{tmp_path / 'mine.py'}:search", "--json")
    assert json.loads(outcome.out)["mrr"] == 50


def test_bm25_reads_chinese_and_finds_nothing_for_no_terms():
    search = named_retriever("bm25", {"a": "西安的天气", "b": "red kite"})
    assert search(["西安好吗", "is it", "unheard"]) == [["a"], [], []]


def test_an_embedding_model_finds_the_same_text_first(encoder_folder):
    search = named_retriever(str(encoder_folder), {"a": "old mill", "b": "red kite", "c": "blue lake"})
    assert [found[0] for found in search(["red kite", "blue lake"])] == ["b", "c"]
