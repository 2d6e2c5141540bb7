"""Measure the MTRAG figures of docs/retrieval.md: `python benchmarks/retrieval.py en --data-dir DATA`."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from rast.baselines import concat
from rast.baselines.systems import run_system
from rast.cli.evaluate_tables import print_report
from rast.data.files import FileOptions, read_rows
from rast.evaluation.retrieval import relevant_ids, retrieval_report, score_queries
from rast.evaluation.retrievers import named_retriever, read_passages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--data-dir", type=Path, required=True, help="It holds mtrag/.")
    parser.add_argument("--splits", nargs="+", default=["dev", "test"])
    parser.add_argument("--retriever", default="bm25")
    arguments = parser.parse_args()
    folder = arguments.data_dir / "mtrag"
    rows = [row for split in arguments.splits for row in read_rows(folder / f"{split}.jsonl.gz", FileOptions())]
    queries = {model: run_system(model, rows) for model in arguments.models}
    queries["utterance"] = [row["utterance"] for row in rows]
    queries["concat"] = [concat(row["context"], row["utterance"]) for row in rows]
    queries["LLM"] = [row["llm_rewrite"] for row in rows]

    # Each row is searched in its own domain, and the means are over all rows.
    parts = defaultdict(list)
    for domain in sorted({row["domain"] for row in rows}):
        passages = read_passages(str(folder / f"corpus_{domain}.jsonl.gz"))
        own = [index for index, row in enumerate(rows) if row["domain"] == domain]
        relevant, search = (
            relevant_ids([rows[i] for i in own], passages),
            named_retriever(arguments.retriever, passages),
        )
        for name, asked in queries.items():
            parts[name].append(score_queries([asked[index] for index in own], relevant, search))
    scores = {name: np.concatenate(tables) for name, tables in parts.items()}
    bare, llm = (scores[name][:, 0].mean() for name in ("utterance", "LLM"))
    for model in arguments.models:
        report = retrieval_report(scores[model], {name: scores[name] for name in scores if name != model})
        print(f"{model}: {(report['ndcg10'] - bare) / (llm - bare):.0%} of the LLM's gain in nDCG@10")
        print_report(report)


if __name__ == "__main__":
    main()
