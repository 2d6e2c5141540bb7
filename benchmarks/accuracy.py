"""Measure the figures of docs/models.md: `python benchmarks/accuracy.py zh --data-dir DATA`."""

import argparse
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from rast import Rewriter
from rast.data.corpora import Corpora
from rast.data.predicting import predict
from rast.data.rows import Row
from rast.evaluation.report import build_report
from rast.evaluation.verdicts import GOOD, verdict

_QUESTION = re.compile("[吗呢么谁哪啥几]|多少")


def fed_back(rows: list[Row]) -> list[Row]:
    return [{**row, "utterance": row["rewrite"]} for row in rows]


def punctuated(row: Row) -> Row:
    def mark(turn: str) -> str:
        return "？" if _QUESTION.search(turn) else "。"

    end, context = mark(row["utterance"]), [turn and turn + mark(turn) for turn in row["context"]]
    return {"context": context, "utterance": row["utterance"] + end, "rewrite": row["rewrite"] + end}


def chinese(corpora: Corpora) -> Iterator[tuple[str, list[Row]]]:
    rewrite, restoration = corpora.rows("rewrite", "test"), corpora.rows("restoration", "test")
    yield "Rewrite test", rewrite
    yield "Rewrite test, gold rewrites as utterances", fed_back(rewrite)
    yield "Rewrite test, punctuated", [punctuated(row) for row in rewrite]
    pairs = zip(rewrite, restoration, strict=False)
    yield (
        "Rewrite test, after four other turns",
        [{**row, "context": other["context"] + row["context"]} for row, other in pairs],
    )
    yield "Restoration test", restoration


def english(corpora: Corpora) -> Iterator[tuple[str, list[Row]]]:
    canard = corpora.rows("canard", "test")
    yield "FollowUp test", corpora.rows("followup", "test")
    yield "TASK test", corpora.rows("task", "test")
    yield "CANARD test", canard
    yield "CANARD test, every tenth gold rewrite as the utterance", fed_back(canard[::10])


def chat_table(rewriter: Rewriter, rows: list[Row]) -> None:
    results = predict(rewriter.rewrite_batch, rows)
    texts, confidences = [result.text for result in results], [result.confidence for result in results]
    report = build_report(rows, texts, by=["style", "kind"], confidences=confidences)
    print("| Rows | Count | Resolved | Harmful | Complete rows edited |\n|---|---|---|---|---|")
    for name, part in {"all": report, **report["by"]["style"], **report["by"]["kind"]}.items():
        cells = (_cell(part, key) for key in ("resolved", "harmful", "needless_edits"))
        print("|", " | ".join([name, str(part["rows"]), *cells]), "|")
    good = [verdict(row, text) in GOOD for row, text in zip(rows, texts, strict=True)]
    print(f"\nSure share: {report['sure_share']:.1f}\n\n| Confidence | Rows | Mean | Right |\n|---|---|---|---|")
    for low, high in pairwise((0, 0.3, 0.5, 0.7, 0.9, 1)):
        if band := [pair for pair in zip(confidences, good, strict=True) if low < pair[0] <= high]:
            print(f"| {low} to {high} | {len(band)} |", *(f"{fmean(side):.2f} |" for side in zip(*band, strict=True)))
    print(flush=True)


def _cell(report: dict[str, Any], key: str) -> str:
    return "-" if report[key] is None else "{:.1f} [{:.1f}, {:.1f}]".format(report[key], *report["intervals"][key])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=["zh", "en"])
    parser.add_argument("--model", help="Default: the bundled model of the language.")
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--only", default="", help="Only the sets whose name holds this text.")
    arguments = parser.parse_args()
    rewriter = Rewriter.from_pretrained(arguments.model or arguments.language)
    if arguments.only in "chat test":
        chat_table(rewriter, Corpora().rows(f"chat:{arguments.language}", "test"))
    print("| Set | Rows | EM | BLEU-4 | Covered EM | Needless edits | Missed edits | Copy EM | Copy BLEU-4 |")
    print("|---" * 9 + "|")
    for name, rows in {"zh": chinese, "en": english}[arguments.language](Corpora(arguments.data_dir)):
        if arguments.only in name:
            report = build_report(rows, [result.text for result in predict(rewriter.rewrite_batch, rows)])
            main = [_cell(report, key) for key in ("em", "bleu4")]
            rest = [report["covered"]["em"], report["needless_edits"], report["missed_edits"]]
            rest += [report["copy"]["em"], report["copy"]["bleu4"]]
            cells = [name, len(rows), *main, *("-" if value is None else f"{value:.1f}" for value in rest)]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
