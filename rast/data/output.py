"""Write rows in the format that the path names. A file is replaced only once all of it is written."""

import gzip
import io
import pickle
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..support.atomic import replacing
from .formats.delimited import unguarded, write_delimited
from .formats.json_rows import write_json_array, write_json_lines
from .formats.parquet import write_parquet
from .formats.table import Unnamed, json_text
from .formats.workbook import fitting, write_workbook
from .tables import format_of

__all__ = ["json_text", "unguarded", "write_json", "write_rows"]

Rows = Iterable[Mapping[str, Any]]


def write_rows(
    rows: Rows,
    path: Path | None,
    *,
    header: Sequence[str] = (),
    verbatim: Collection[str] = (),
    delimiter: str | None = None,
) -> None:
    """Write JSON Lines to stdout if there is no path.

    `verbatim` names the columns that came from a CSV or TSV file as they are, and `delimiter` is that file's.
    """
    if path is None or str(path) == "-":
        write_json_lines(rows, sys.stdout)
        return
    suffix = format_of(path)
    if suffix in (".csv", ".tsv"):
        delimiter = "\t" if suffix == ".tsv" else delimiter if delimiter in (";", "|") else ","
        # Excel needs the BOM to read UTF-8.
        with _replacing(path, "utf-8-sig") as file, _spooled(rows, header) as (again, names):
            write_delimited(again(), names, file, delimiter, verbatim)
    elif suffix == ".xlsx":
        with replacing(path) as draft, _spooled(fitting(rows, path), header) as (again, names):
            write_workbook(again(), names, draft)
    elif suffix == ".parquet":
        with replacing(path) as draft, _spooled(rows, header) as (again, names):
            write_parquet(again, names, draft)
    else:
        with _replacing(path, "utf-8") as file:
            (write_json_array if suffix == ".json" else write_json_lines)(rows, file)


def write_json(value: Any, path: Path) -> None:
    if (suffix := format_of(path)) in (".xlsx", ".parquet"):
        raise ValueError(f"{path}: this is written as JSON, so its name cannot end in {suffix}.")
    with _replacing(path, "utf-8") as file:
        file.write(json_text(value, indent=1) + "\n")


@contextmanager
def _spooled(rows: Rows, header: Sequence[str]) -> Iterator[tuple[Callable[[], Rows], list[str]]]:
    """A later row may bring a new column, so the rows wait on disk until the header is known."""

    def again() -> Iterator[Mapping[str, Any]]:
        spool.seek(0)
        return (pickle.load(spool) for _ in range(count))

    used: dict[str, None] = {}
    count = 0
    # The file has no name, so only we write it. JSON would lose the cells' types.
    with tempfile.TemporaryFile() as spool:
        for row in rows:
            used |= dict.fromkeys(row)
            pickle.dump(dict(row), spool)
            count += 1
        named = [name for name in header if name in used or not isinstance(name, Unnamed)]
        yield again, list(dict.fromkeys([*named, *used]))


@contextmanager
def _replacing(path: Path, encoding: str) -> Iterator[TextIO]:
    with replacing(path) as draft, draft.open("wb") as raw:
        # The archive records the file's name, and not the draft's.
        sink = gzip.GzipFile(path.name, "wb", 6, raw, mtime=0) if path.suffix.lower() == ".gz" else raw
        with io.TextIOWrapper(sink, encoding=encoding, errors="backslashreplace", newline="") as file:
            yield file
