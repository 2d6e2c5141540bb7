"""`rast data check`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..data.output import json_text, write_rows
from . import options
from .tables import print_table, printable

if TYPE_CHECKING:
    from ..data.checks import Located
    from ..data.corpora import Corpora

_CHECKS = {
    "sample": "Sample for review",
    "pronoun": "Rewrites with a pronoun or determiner",
    "sql": "Rewrites that lose part of the gold SQL",
    "duplicate": "Duplicates",
    "conflict": "Duplicates with another rewrite",
    "shared": "Rows of a dialogue that is in another split",
}
_SHOWN = 5


def check(
    names: Annotated[list[str], Argument(metavar="DATA...", help="Labelled files, one for each split; or a corpus.")],
    sample: Annotated[float, Option(min=0, max=100, help="The percentage of rows to review.")] = 6.33,
    seed: int = 0,
    output: Annotated[
        Path | None, Option(help="Write every finding here, in the format that the extension names.")
    ] = None,
    as_json: options.Json = False,
    parser: options.Parser = None,
    tables: Annotated[Path | None, Option(help="Spider's tables.json, for the check with a parser.")] = None,
    endpoint: options.Endpoint = None,
    timeout: options.Timeout = 60,
    device: options.Device = "cpu",
    cache: options.Cache = options.PARSER_CACHE,
    data_dir: options.DataDir = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    role: options.Role = None,
) -> None:
    """Find labelled rows that deserve a second look."""
    from ..data import checks

    if bool(parser) != bool(tables) or (endpoint and not parser):
        raise ValueError("The check with a parser needs both --parser and --tables.")
    if output and output.resolve() in [Path(name).resolve() for name in names]:
        raise ValueError(f"{output} is being checked: name another --output.")
    rows = list(_located(names, options.corpora(data_dir, encoding, column, role), with_sql=bool(parser)))
    findings = [*checks.review_sample(rows, sample, seed), *checks.pronouns(rows)]
    if tables:
        from ..metrics.sql_metric.matching import Matcher
        from ..sql.answers import NamedParser, answer_all
        from ..sql.review import lost_elements

        named = NamedParser(parser, endpoint, device, timeout)
        findings += lost_elements(rows, Matcher(tables), lambda questions: answer_all(named, questions, cache))
    findings += [*checks.duplicates(rows), *checks.shared_dialogues(rows)]
    if output:
        write_rows((finding.to_dict() for finding in findings), output)
    groups = {name: [f for f in findings if f.check == name] for name in _CHECKS if parser or name != "sql"}
    if as_json:
        print(json_text({"rows": len(rows), **{k: [f.to_dict() for f in group] for k, group in groups.items()}}, 1))
        return
    print_table(["Check", f"Of {len(rows)} rows"], ([_CHECKS[name], len(group)] for name, group in groups.items()))
    for name, group in groups.items():
        if group:
            print(_CHECKS[name] + (f" (the first {_SHOWN}; --output writes all)" if len(group) > _SHOWN else ""))
        for _, (_, place, row), detail in group[:_SHOWN]:
            print(" ", printable(f"{place}: {row['utterance']} -> {row['rewrite']}" + (detail and f" [{detail}]")))


def _located(names: Sequence[str], corpora: "Corpora", with_sql: bool) -> Iterator["Located"]:
    from ..data.checks import Located
    from ..data.files import first_columns, table_rows

    for name in dict.fromkeys(names):
        if name == "-" or Path(name).is_file():
            has_splits = name != "-" and "split" in first_columns(name, corpora.files)
            required = ["rewrite", *["split"] * has_splits, *["db_id", "query"] * with_sql]
            with corpora.files.open(name) as table:
                for line, row in table_rows(table, corpora.files, required=required):
                    yield Located(row["split"].strip().lower() if has_splits else name, table.place(line), row)
        else:
            for split in corpora.splits(name):
                for number, row in enumerate(corpora.rows(name, split), 1):
                    yield Located(f"{name} {split}", f"{name} {split}, row {number}", row)
