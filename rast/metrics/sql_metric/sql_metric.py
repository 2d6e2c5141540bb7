"""The `evaluate` module for conversational text-to-SQL."""

from collections.abc import Hashable, Sequence

import datasets
import evaluate

# evaluate copies only the files that this one imports, and reads a comment after an import as a URL.
# ruff: noqa: F401
from .clauses import clauses
from .database import Database
from .matching import Matcher, summarise

_INPUTS = """
Args:
    predictions: The SQL to score.
    references: The gold SQL.
    db_ids: The database of each question.
    tables: The path of Spider's tables.json.
    databases: A folder with <db_id>/<db_id>.sqlite, for the execution match. Optional.
    interactions: The interaction of each question. Optional.
Returns:
    From 0 to 100: exact_match and execution_match, and interaction_exact_match and interaction_execution_match.
"""


class SqlMetric(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Exact set match and execution match, for questions and for whole interactions.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features(
                {name: datasets.Value("string") for name in ("predictions", "references", "db_ids")}
            ),
        )

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        db_ids: list[str],
        tables: str,
        databases: str | None = None,
        interactions: Sequence[Hashable] | None = None,
    ) -> dict[str, float | None]:
        matcher = Matcher(tables, databases)
        rows = list(zip((text or "" for text in predictions), references, db_ids, strict=True))
        return summarise([matcher.exact(*row) for row in rows], [matcher.execution(*row) for row in rows], interactions)
