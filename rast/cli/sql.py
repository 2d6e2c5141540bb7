"""`rast sql`."""

import logging
import random
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from ..data.output import json_text, write_rows
from . import options
from .tables import figure, print_table, printable

logger = logging.getLogger(__name__)
app = Typer(no_args_is_help=True, help="Talk to a SQLite file, and measure text-to-SQL.")

Databases = Annotated[Path | None, Option(help="A folder with <db_id>/<db_id>.sqlite, for the execution match.")]

_LABELS = {
    "exact_match": "Exact",
    "execution_match": "Execution",
    "interaction_exact_match": "Interaction exact",
    "interaction_execution_match": "Interaction execution",
}
_CELL_CHARACTERS = 200
_NOT_SPIDERS = "These scores differ from those of Spider's scorer, which reads less SQL and strips DISTINCT."


@app.command()
def chat(
    database: Annotated[Path, Argument(help="A SQLite file. It is opened read-only.")],
    model: Annotated[str, Option(help="The first stage: a rewriter (auto, en, a folder), concat or none.")] = "auto",
    parser: options.Parser = None,
    endpoint: options.Endpoint = None,
    timeout: options.Timeout = 60,
    device: options.Device = "cpu",
    max_rows: Annotated[int, Option(min=1, help="The most rows to show.")] = 100,
    max_seconds: Annotated[float, Option(min=0.01, max=86_400, help="Stop a query after this long.")] = 5,
) -> None:
    """Ask questions, one on each line. /new starts afresh, /undo forgets the last one, and /quit ends."""
    from ..sql import Conversation, Database, Schema
    from ..sql.answers import NamedParser

    if model == "oracle":
        raise ValueError("A chat has no gold rewrites for the oracle: choose a rewriter, concat or none.")
    schema, guarded = Schema.from_sqlite(database), Database(database, max_seconds, max_rows)
    conversation = Conversation(NamedParser(parser, endpoint, device, timeout).parser, schema, model)
    logger.info("Tables: %s. Commands: /new, /undo, /quit.", printable(", ".join(t.name for t in schema.tables)))
    while (utterance := _next_line()) not in (None, "/quit"):
        if utterance in ("/new", "/undo"):
            del conversation.turns[0 if utterance == "/new" else -1 :]
        elif utterance:
            try:
                turn = conversation.ask(utterance)
                print(f"Rewrite: {printable(turn.question)}\nSQL: {printable(turn.sql)}")
                columns, rows, truncated = guarded.run(turn.sql)
            except (ValueError, OSError) as error:
                print(f"No rows. {printable(str(error))}\n", flush=True)
                continue
            print_table([printable(name) for name in columns], ([_cell(value) for value in row] for row in rows))
            print(f"{'The first ' * truncated}{len(rows)} row{'s' * (len(rows) != 1)}.\n", flush=True)


@app.command()
def score(
    source: Annotated[str, Argument(metavar="FILE", help="Rows with db_id, gold and predicted; - is stdin.")],
    tables: Annotated[Path, Option(help="Spider's tables.json.")],
    databases: Databases = None,
    output: options.Output = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    role: options.Role = None,
) -> None:
    """Write each row back with exact_match, and with execution_match if there are databases."""
    from ..metrics.sql_metric.matching import Matcher
    from ..sql.scoring import score_file

    totals = score_file(
        source, output, options.file_options(encoding, column, role), Matcher(tables, databases), bool(databases)
    )
    scores = (f"{label} match: {totals[key]:.1f}." for key, label in _LABELS.items() if totals.get(key) is not None)
    logger.info("Rows: %d. %s", totals["rows"], " ".join(scores))
    logger.info(_NOT_SPIDERS)


@app.command()
def evaluate(
    data: Annotated[str, Option(help="sparc, cosql, dir:sparc, a .json file like SParC's, or rows.")] = "sparc",
    data_dir: options.DataDir = None,
    stage: Annotated[
        list[str] | None, Option(help="none, concat, oracle or a rewriter. Repeatable. Default: none, concat, en.")
    ] = None,
    parser: options.Parser = None,
    endpoint: options.Endpoint = None,
    timeout: options.Timeout = 60,
    device: options.Device = "cpu",
    tables: Annotated[Path | None, Option(help="Default: tables.json in --data-dir.")] = None,
    databases: Databases = None,
    limit: Annotated[int | None, Option(min=1, help="Take a seeded sample of this many dialogues.")] = None,
    cache: options.Cache = options.PARSER_CACHE,
    output: Annotated[Path | None, Option(help="Also write each question, its SQL and its verdicts here.")] = None,
    as_json: options.Json = False,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    role: options.Role = None,
) -> None:
    """Compare first stages in front of one parser, overall and by turn."""
    from ..metrics.sql_metric.matching import Matcher
    from ..sql.answers import NamedParser, answer_all
    from ..sql.evaluation import build_report, run_stages
    from ..sql.interactions import find_file, read_interactions

    interactions = [
        item for item in read_interactions(data, options.corpora(data_dir, encoding, column, role)) if item.questions
    ]
    if not interactions:
        raise ValueError(f"{data} has no questions.")
    if not (tables := tables or find_file(data_dir, "tables.json", f"{data}/tables.json")):
        raise ValueError("Name Spider's tables.json with --tables.")
    if limit:
        # A larger sample holds the smaller ones, so their cached answers serve again.
        interactions = random.Random(0).sample(interactions, len(interactions))[:limit]
    has_gold = all(question.rewrite for item in interactions for question in item.questions)
    stages = list(dict.fromkeys(stage or ["none", "concat", "en", *["oracle"] * has_gold]))
    matcher = Matcher(tables, databases or find_file(tables.parent, "database"))
    named = NamedParser(parser, endpoint, device, timeout)
    rows = run_stages(interactions, stages, matcher, lambda questions: answer_all(named, questions, cache))
    if output:
        write_rows(rows, output)
    report = build_report(rows)
    if as_json:
        print(json_text(report, indent=1))
    else:
        _print_report(report)
    logger.info(_NOT_SPIDERS)


def _next_line() -> str | None:
    if sys.stdin.isatty():
        print("> ", end="", file=sys.stderr, flush=True)
    return line.strip() if (line := sys.stdin.readline()) else None


def _cell(value: object) -> str:
    text = "NULL" if value is None else f"<{len(value)} bytes>" if isinstance(value, bytes) else str(value)
    return printable(text[:_CELL_CHARACTERS]) + "…" * (len(text) > _CELL_CHARACTERS)


def _print_report(report: Mapping[str, Any]) -> None:
    def ranged(value: float | None, interval: list[float] | None) -> str:
        return figure(value) + (f" [{interval[0]:.1f}, {interval[1]:.1f}]" if interval else "")

    (baseline, first), *others = report.items()
    print(f"{first['interactions']} dialogues, {first['questions']} questions; {first['executed']} can be executed.\n")
    lines = ([name, *(ranged(s[key], s["intervals"][key]) for key in _LABELS)] for name, s in report.items())
    print_table(["First stage", *_LABELS.values()], lines)
    keys = list(first["differences"])
    if others:
        lines = ([name, *(ranged(*s["differences"][key].values()) for key in keys)] for name, s in others)
        print_table([f"Gain over {baseline}", *(_LABELS[key] for key in keys)], lines)
    for key in keys:
        turns = (f"Turn {turn} ({part['questions']})" for turn, part in first["by_turn"].items())
        lines = ([name, *(part[key] for part in s["by_turn"].values())] for name, s in report.items())
        print_table([_LABELS[key], *turns], lines)
