"""`rast grade`."""

import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..data.output import json_text, unguarded
from ..data.rows import Row
from ..data.tables import format_of
from ..support.extras import require
from . import options
from .evaluate import column_cells
from .evaluate_tables import score_cell
from .tables import print_table, printable

logger = logging.getLogger(__name__)

_COLUMN = "column:"


def grade(
    source: Annotated[Path, Argument(metavar="FILE", help="The dialogues, in any layout that rast rewrite reads.")],
    compare: Annotated[str, Option(help="The second system, named as --model is.")],
    model: Annotated[str, Option(help="The first system: as for evaluate, or column:NAME.")] = "auto",
    seed: Annotated[int, Option(help="Decides the order of the rows, and which rewrite is A.")] = 0,
    limit: Annotated[int | None, Option(min=1, help="Take only the first rows of that order.")] = None,
    answers: Annotated[Path | None, Option(help="Where grades are kept. Default: FILE.grades.jsonl.")] = None,
    report: Annotated[bool, Option("--report", help="Print win, tie and loss, instead of serving the page.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    device: options.Device = "cpu",
    port: options.Port = None,
    host: options.Host = "127.0.0.1",
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    role: options.Role = None,
) -> None:
    """Grade two systems' rewrites blind in a browser, or report win, tie and loss."""
    if model == compare:
        raise ValueError(f"--model and --compare are both {model}: name two systems.")
    from ..baselines.systems import run_system
    from ..ui.grading.grades import Grades

    grades = Grades(source, options.file_options(encoding, column, role), (model, compare), answers)
    # Mistakes show before a model runs.
    columns = {name: _column(grades.rows, name, source) for name in grades.systems if name.startswith(_COLUMN)}
    if not (report or as_json):
        require("demo")
        grades.prepare()

    def rewrite(system: str, indices: list[int]) -> list[str]:
        if system in columns:
            return [columns[system][index] for index in indices]
        return run_system(system, [grades.rows[index] for index in indices], device=device)

    grades.draw(rewrite, seed, limit)
    grades.warn()
    if report or as_json:
        from ..ui.grading.report import build_report

        found = build_report(grades)
        if as_json:
            print(json_text(found, indent=1))
        else:
            _print_report(found)
        return
    from ..ui.grading.page import serve
    from ..ui.grading.sitting import Sitting

    sitting = Sitting(grades)
    logger.info("Grades go to %s, which holds %d of %d.", grades.path, grades.done, len(sitting.order))
    serve(sitting, host, port)


def _column(rows: list[Row], system: str, source: Path) -> list[str]:
    texts = ["" if cell is None else str(cell) for cell in column_cells(rows, system.removeprefix(_COLUMN))]
    # A guard against spreadsheet formulas would give the column away.
    return list(map(unguarded, texts)) if format_of(source) in (".csv", ".tsv") else texts


def _print_report(report: dict[str, Any]) -> None:
    from ..ui.grading.report import OUTCOMES

    parts = {"Graded rows": report["graded"], "With equal rewrites as ties": report["all"]}
    print_table(
        [printable(f"{report['model']} against {report['compare']}"), "Rows", *map(str.title, OUTCOMES)],
        (
            [title, part["rows"], *(score_cell(part, name) for name in OUTCOMES)]
            for title, part in parts.items()
            if part
        ),
    )
    print(f"Percentages, with 95% Wilson intervals. Sign test of wins against losses: p = {report['p']:.3f}.")
    print("Rows: {rows}. With equal rewrites: {equal}. Left to grade: {left}.".format_map(report))
