"""`rast evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..data.files import FileOptions, read_rows
from ..data.output import json_text, write_rows
from ..support.user_code import find_function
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
    model: Annotated[str, Option(help="As for rewrite, or copy, concat or a trained baseline.")] = "auto",
    split: Annotated[str | None, Option(help="Default: test, or else the corpus's last split.")] = None,
    data_dir: options.DataDir = None,
    threshold: options.Threshold = None,
    device: options.Device = "cpu",
    backend: options.Backend = "torch",
    by: Annotated[list[str] | None, Option(help="Also score by a column, category, accumulation_rate or turn.")] = None,
    compare: Annotated[str | None, Option(help="A second model or predictions file, for a paired bootstrap.")] = None,
    roles: Annotated[str | None, Option(help="Score semantic roles from this labeller: file.py:function.")] = None,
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
    from ..evaluation.bootstrap import paired_bootstrap
    from ..evaluation.report import build_report, error_rows, group_rows
    from ..evaluation.roles import role_scores

    files, labeller = options.file_options(encoding, column), find_function(roles) if roles else None
    if predictions is not None:
        rows = _prediction_rows(predictions, files, limit)
        texts = [row["prediction"] for row in rows]
    elif data is not None:
        corpora = options.corpora(data_dir, encoding, column)
        rows = corpora.rows(data, split or corpora.splits(data)[-1])[:limit]
        for name in by or ():
            group_rows(rows[:100], name)  # a misspelt column fails before the model runs

        texts = _run(model, rows, threshold, device, backend)

    report = build_report(rows, texts, samples=bootstrap, by=by or ())
    if labeller:
        report["roles"] = role_scores(texts, [row["rewrite"] for row in rows], labeller)
    if compare:
        others = (
            _predicted(compare, rows, files, limit) if Path(compare).is_file() else _run(compare, rows, None, device)
        )
        report["comparison"] = {"with": compare, "scores": paired_bootstrap(rows, texts, others, bootstrap)}
    if as_json:
        print(json_text(report, indent=1))
    else:
        _print_report(report)
    if errors:
        write_rows(error_rows(rows, texts), errors)


def _run(
    model: str, rows: list[dict[str, Any]], threshold: float | None, device: str, backend: str = "torch"
) -> list[str]:
    from ..baselines.systems import run_system

    return run_system(model, rows, threshold=threshold, device=device, backend=backend)


def _prediction_rows(path: str, files: FileOptions, limit: int | None) -> list[dict[str, Any]]:
    return list(read_rows(path, files, required=("rewrite", "prediction"), needs_context=False))[:limit]


def _predicted(path: str, rows: list[dict[str, Any]], files: FileOptions, limit: int | None) -> list[str]:
    others = _prediction_rows(path, files, limit)
    if [row["utterance"] for row in others] != [row["utterance"] for row in rows]:
        raise ValueError(f"--compare {path}: a paired bootstrap needs the same utterances in the same order.")
    return [row["prediction"] for row in others]


def _print_report(report: dict[str, Any]) -> None:
    parts = {"All rows": report, "Covered rows": report.get("covered"), "Uncovered rows": report.get("uncovered")}
    shown = {
        title: part for title, part in (parts | {"Copy, all rows": report["copy"]}).items() if part and part["rows"]
    }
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
    if roles := report.get("roles"):
        print_table(["", "P", "R", "F"], [["Semantic roles", *roles.values()]])
    if comparison := report.get("comparison"):
        scores = {label: comparison["scores"][name] for name, label in _LABELS.items() if name in comparison["scores"]}
        print_table(
            [f"Against {comparison['with']}", "Difference", "From", "To", "p"],
            ([label, s["difference"], *s["interval"], f"{s['p']:.3f}"] for label, s in scores.items()),
        )
    if "intervals" in report:
        print("Brackets: 95% bootstrap intervals. Covered: expressible with one span per position and no connectives.")


def _cell(part: dict[str, Any], name: str) -> str:
    interval = part.get("intervals", {}).get(name)
    return figure(part[name]) + (f" [{interval[0]:.1f}, {interval[1]:.1f}]" if interval else "")
