"""Measure the figures of docs/models.md: `python benchmarks/accuracy.py zh --data-dir DATA`."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from rast import Rewriter
from rast.data.corpora import Corpora
from rast.data.predicting import predict
from rast.data.rows import Row
from rast.evaluation.report import build_report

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
    cast = corpora.rows("cast:2022", "train")
    yield "CAsT 2022 (dev)", cast
    yield "CAsT 2022 (dev), without answers", [{**row, "context": row["context"][::2]} for row in cast]
    yield "CANARD test", canard
    yield "CANARD test, gold rewrites as utterances", fed_back(canard)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=["zh", "en"])
    parser.add_argument("--model", help="Default: the bundled model of the language.")
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--only", default="", help="Only the sets whose name holds this text.")
    arguments = parser.parse_args()
    rewriter = Rewriter.from_pretrained(arguments.model or arguments.language)
    print("| Set | Rows | EM | BLEU-4 | Covered EM | Needless edits | Missed edits | Copy EM | Copy BLEU-4 |")
    print("|---" * 9 + "|")
    for name, rows in {"zh": chinese, "en": english}[arguments.language](Corpora(arguments.data_dir)):
        if arguments.only in name:
            report = build_report(rows, [result.text for result in predict(rewriter.rewrite_batch, rows)])
            main = [
                f"{report[key]:.1f} [{low:.1f}, {high:.1f}]"
                for key in ("em", "bleu4")
                for low, high in [report["intervals"][key]]
            ]
            rest = [report["covered"]["em"], report["needless_edits"], report["missed_edits"]]
            rest += [report["copy"]["em"], report["copy"]["bleu4"]]
            cells = [name, len(rows), *main, *("-" if value is None else f"{value:.1f}" for value in rest)]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
