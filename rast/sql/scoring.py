"""Score the SQL in a user's file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..data.columns import Columns
from ..data.files import FileOptions
from ..data.output import write_rows
from ..data.tables import Table, open_table
from ..metrics.sql_metric.matching import Matcher, summarise

_REQUIRED = ("db_id", "gold", "predicted")


def score_file(
    source: str, output: Path | None, options: FileOptions, matcher: Matcher, execute: bool
) -> dict[str, Any]:
    """Write each row with its verdicts, in place of any earlier ones, and return the totals."""
    exact: list[bool] = []
    execution: list[bool | None] = []
    interactions: list[str] = []
    added = ["exact_match", *["execution_match"] * execute]

    def rows(table: Table) -> Iterator[dict[str, Any]]:
        for line, fields, error in table:
            try:
                if error:
                    raise ValueError(error)
                columns = Columns(fields, options.columns, _REQUIRED)
                pair = columns.text(fields, "predicted", null=""), columns.text(fields, "gold")
                db_id = columns.text(fields, "db_id").strip()
                exact.append(matcher.exact(*pair, db_id))
            except ValueError as problem:
                raise ValueError(f"{table.name}, line {line}: {problem}") from None
            execution.append(matcher.execution(*pair, db_id))
            if group := next((name for name in ("interaction", "conversation_id") if name in columns), None):
                interactions.append(f"{db_id} {columns.value(fields, group)}")
            yield fields | dict(zip(added, (exact[-1], execution[-1]), strict=False))

    with open_table(source, options.encoding) as table:
        header = table.header or []
        write_rows(rows(table), output, header=header, verbatim=set(header) - set(added))
    return {
        "rows": len(exact),
        **summarise(exact, execution, interactions if len(interactions) == len(exact) else None),
    }
