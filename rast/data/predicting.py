"""Rewrite many rows in flat memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from ..core.dialogue_rast import Dialogue, parse_dialogue
from ..core.edits_rast import RewriteResult
from .columns import plain_name
from .files import FileOptions, Record, read_records
from .output import write_rows
from .tables import Table

Item = TypeVar("Item")
Result = TypeVar("Result")
RewriteBatch = Callable[[Sequence[Dialogue]], list[RewriteResult]]

_ADDED = ("prediction", "changed", "score", "truncated", "edits")
# A file may have columns of these names, and then keeps its own.
_OPTIONAL = ("confidence", "source", "reason")
# Enough rows to batch by length, but a bounded amount of text.
_CHUNK_ROWS, _CHUNK_CHARACTERS = 256, 5_000_000


def predict(rewrite: Callable[[Sequence[Dialogue]], list[Result]], rows: Sequence[dict[str, Any]]) -> list[Result]:
    return [result for _, result in _with_results(rewrite, rows, parse_dialogue, len(rows))]


def rewrite_file(
    rewrite: RewriteBatch, source: str, output: Path | None, options: FileOptions, *, prefix: str, keep_errors: bool
) -> int:
    """Write each row of `source` with its result, and return the number of bad rows that were kept."""
    added = [prefix + name for name in _ADDED]
    ours = {plain_name(name) for name in (*added, *[prefix + "error"] * keep_errors)}
    errors = 0

    def checked(table: Table) -> Iterator[Record]:
        for record in read_records(table, options, keep_errors=keep_errors):
            if clash := next((name for name in record.fields if plain_name(name) in ours), None):
                raise ValueError(
                    f"{table.place(record.line)}: there is already a column '{clash}'. "
                    "Set ours apart with --prefix, such as --prefix rast_."
                )
            yield record

    def rows(table: Table) -> Iterator[dict[str, Any]]:
        nonlocal errors
        for record, result in _with_results(rewrite, checked(table), lambda record: record.dialogue):
            if record.error:
                errors += 1
                yield {**record.fields, prefix + "error": record.error}
            else:
                values = result.to_dict() | {"prediction": result.text}
                names = (*_ADDED, *_free(_OPTIONAL, prefix, record.fields))
                yield {**record.fields, **{prefix + name: values[name] for name in names}}

    with options.open(source) as table:
        header = table.header or []
        write_rows(rows(table), output, header=header and [*header, *added], verbatim=header, delimiter=table.delimiter)
    return errors


def _free(names: Iterable[str], prefix: str, columns: Iterable[str]) -> list[str]:
    taken = set(map(plain_name, columns))
    return [name for name in names if plain_name(prefix + name) not in taken]


def _with_results(
    rewrite: Callable[[Sequence[Dialogue]], list[Result]],
    items: Iterable[Item],
    dialogue_of: Callable[[Item], Dialogue],
    total: int | None = None,
) -> Iterator[tuple[Item, Result]]:
    with tqdm(total=total, desc="Rewriting", unit=" rows", delay=1) as progress:
        for chunk in _chunks(items):
            yield from zip(chunk, rewrite([dialogue_of(item) for item in chunk]), strict=True)
            progress.update(len(chunk))


def _chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += len(repr(item))
        if len(chunk) == _CHUNK_ROWS or size > _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
