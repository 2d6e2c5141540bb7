"""DIR's third check: a rewrite is suspect if a parser cannot get all of the gold query from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from ..data.checks import Finding, Located
from ..metrics.sql_metric.clauses import UnreadableError, elements
from ..metrics.sql_metric.matching import Matcher
from .answers import Question
from .schema import Schema


def lost_elements(
    rows: Sequence[Located], matcher: Matcher, answer: Callable[[Iterable[Question]], Mapping[Question, str]]
) -> Iterator[Finding]:
    rows = [at for at in rows if at.row.get("query") and at.row.get("db_id")]
    if not rows:
        raise ValueError("The check with a parser needs rows with 'db_id' and the gold SQL in 'query'.")
    schemas = {name: Schema.from_spider(matcher.tables(name)) for name in {at.row["db_id"] for at in rows}}
    answers = answer((at.row["rewrite"], schemas[at.row["db_id"]]) for at in rows)
    for at in rows:
        tables, sql = matcher.tables(at.row["db_id"]), answers[at.row["rewrite"], schemas[at.row["db_id"]]]
        try:
            if lost := elements(at.row["query"], tables) - elements(sql, tables):
                yield Finding("sql", at, f"{', '.join(sorted(lost))} missing from: {sql}")
        except UnreadableError:
            yield Finding("sql", at, f"cannot read the gold query, or the parser's: {sql}")
