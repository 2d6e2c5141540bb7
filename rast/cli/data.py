"""`rast data`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from ..data.output import json_text
from . import options
from .check import check
from .tables import print_table

app = Typer(no_args_is_help=True, help="Export, describe and check data sets.")
app.command()(check)

Name = Annotated[str, Argument(help="A corpus, such as rewrite or dir:sparc, or a labelled file.")]

_LABELS = {
    "rows": "Rows",
    "dialogues": "Dialogues",
    "context_turns": "Context turns per row",
    "context_tokens": "Context tokens per row",
    "r_d": "R_D: dialogues with an incomplete turn, %",
    "r_t": "R_T: incomplete turns, %",
    "expansion_rate": "Expansion rate",
    "spans_per_utterance": "Spans per utterance",
    "accumulation_rate": "Accumulation rate",
    "spans_from": "Spans and accumulation come from",
}


@app.command()
def export(
    name: Name,
    folder: Annotated[Path, Argument(help="A new or empty folder, or an earlier export.")],
    push: options.Push = None,
    public: options.Public = False,
    data_dir: options.DataDir = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    role: options.Role = None,
) -> None:
    """Write a folder that load_dataset opens, with the tags as columns."""
    from ..data.export import export_dataset
    from ..hub.pushing import publish

    corpora = options.corpora(data_dir, encoding, column, role)
    print(publish(lambda: export_dataset(name, folder, corpora), folder, push, "dataset", public))


@app.command()
def stats(
    name: Name,
    data_dir: options.DataDir = None,
    split: Annotated[str | None, Option(help="Default: all splits.")] = None,
    max_spans: Annotated[int, Option(min=1, help="Spans per position, for the coverage.")] = 3,
    connectives: Annotated[int, Option(min=0, help="Connectives, taken from the first split, for the coverage.")] = 32,
    as_json: options.Json = False,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    role: options.Role = None,
) -> None:
    """Print a data set's statistics, its coverage, and why rows are not covered."""
    from ..data.statistics import describe
    from ..tagging import choose_connectives

    corpora = options.corpora(data_dir, encoding, column, role)
    available = corpora.splits(name)
    rows = {
        part: corpora.rows(name, part) for part in dict.fromkeys([available[0], *([split] if split else available)])
    }
    words = choose_connectives(rows[available[0]], connectives)
    report = {part: describe(rows[part], words, max_spans) for part in ([split] if split else available)}
    if as_json:
        print(json_text(report, indent=1))
    else:
        _print_report(report)


def _print_report(report: dict[str, dict[str, Any]]) -> None:
    splits = list(report.values())
    lines = [[label, *(split[key] for split in splits)] for key, label in _LABELS.items()]
    for setting in splits[0]["coverage"]:
        coverages = [split["coverage"][setting] for split in splits]
        lines.append([f"Covered with {setting}, %", *(coverage["covered"] for coverage in coverages)])
        for reason in dict.fromkeys(reason for coverage in coverages for reason in coverage["reasons"]):
            lines.append(
                [f"  rows not covered: {reason}", *(c["reasons"].get(reason, {}).get("rows", 0) for c in coverages)]
            )
    print_table(["", *report], lines, digits=2)
    for reason, found in next(iter(splits[0]["coverage"].values()))["reasons"].items():
        print(f"Example of '{reason}': {found['example']}")
    for name, split in report.items():
        if mismatches := split.get("trace_mismatches"):
            print(f"{name}: the trace does not give the rewrite in {len(mismatches)} rows:", *mismatches)
