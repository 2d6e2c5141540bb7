"""`rast evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..data.output import json_text, write_rows
from . import options
from .tables import figure, print_table

_LABELS = {
    "rows": "Rows",
    "em": "EM",
    **{f"bleu{n}": f"BLEU-{n}" for n in "1234"},
    **{f"rouge{n}": f"ROUGE-{n}" for n in "12L"},
    **{f"restoration_{kind}{n}": f"Restoration {kind.upper()}-{n}" for n in "123" for kind in "prf"},
    "added_f1": "F1 of added words",
    "needless_edits": "Needless edits",
    "missed_edits": "Missed edits",
    "r_bleu4": "R-BLEU4",
}
_HEADLINES = ("rows", "em", "bleu4", "r_bleu4", "rougeL", "restoration_f1", "needless_edits", "missed_edits")


def evaluate(
    data: Annotated[str | None, Option(help="A corpus, an exported folder, or a labelled file.")] = None,
    predictions: Annotated[str | None, Option(help="Score this file's prediction column instead of a model.")] = None,
    model: options.Model = "auto",
    split: Annotated[str | None, Option(help="Default: test, or else the corpus's last split.")] = None,
    data_dir: options.DataDir = None,
    threshold: options.Threshold = None,
    device: options.Device = "cpu",
    by: Annotated[list[str] | None, Option(help="Also score by a column, category, accumulation_rate or turn.")] = None,
    errors: Annotated[Path | None, Option(help="Write the rows that are no exact match to this file.")] = None,
    bootstrap: Annotated[int, Option(min=0, help="Samples for the 95% intervals; 0 for none.")] = 1000,
    limit: Annotated[int | None, Option(min=1, help="Score only the first rows.")] = None,
    as_json: options.Json = False,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Score a model on labelled rows, or score a file of predictions."""
    if (data is None) == (predictions is None):
        raise ValueError(
            "Give either --data, to run a model, or --predictions FILE with prediction and rewrite columns."
        )
    from ..data.files import read_rows
    from ..metrics.report import build_report, error_rows, group_rows

    if predictions is not None:
        files = options.file_options(encoding, column)
        rows = list(read_rows(predictions, files, required=("rewrite", "prediction"), needs_context=False))[:limit]
        texts = [row["prediction"] for row in rows]
    elif data is not None:
        corpora = options.corpora(data_dir, encoding, column)
        rows = corpora.rows(data, split or corpora.splits(data)[-1])[:limit]
        for name in by or ():
            group_rows(rows[:100], name)  # a misspelt column fails before the model runs

        from ..predicting import predict
        from ..rewriter import Rewriter

        rewriter = Rewriter.from_pretrained(model, threshold=threshold, device=device)
        texts = [result.text for result in predict(rewriter.rewrite_batch, rows)]

    report = build_report(rows, texts, samples=bootstrap, by=by or ())
    if as_json:
        print(json_text(report, indent=1))
    else:
        _print_report(report)
    if errors:
        write_rows(error_rows(rows, texts), errors)


def _print_report(report: dict[str, Any]) -> None:
    parts = {"All rows": report, "Covered rows": report.get("covered"), "Copy, all rows": report["copy"]}
    shown = {title: part for title, part in parts.items() if part}
    print_table(
        ["", *shown], ([label, *(_cell(part, name) for part in shown.values())] for name, label in _LABELS.items())
    )
    for column, groups in report.get("by", {}).items():
        print_table(
            [column, *(_LABELS[name] for name in _HEADLINES), "Copy EM", "Copy BLEU-4"],
            (
                [value, *(part[name] for name in _HEADLINES), part["copy"]["em"], part["copy"]["bleu4"]]
                for value, part in groups.items()
            ),
        )
    if "intervals" in report:
        print("Brackets: 95% bootstrap intervals. Covered: expressible with one span per position and no connectives.")


def _cell(part: dict[str, Any], name: str) -> str:
    interval = part.get("intervals", {}).get(name)
    return figure(part[name]) + (f" [{interval[0]:.1f}, {interval[1]:.1f}]" if interval else "")
