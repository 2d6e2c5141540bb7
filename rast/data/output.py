"""Write rows as JSON Lines, CSV or TSV. A file is replaced only once all of it is written."""

import csv
import json
import re
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..support.atomic import replacing

_FORMULA = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"


def write_rows(
    rows: Iterable[Mapping[str, Any]], path: Path | None, *, header: Sequence[str] = (), verbatim: Collection[str] = ()
) -> None:
    """Write to stdout if there is no path. `verbatim` names the columns that came from a spreadsheet as they are."""
    if path is None or str(path) == "-":
        _write_json_lines(rows, sys.stdout)
    elif delimiter := {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower()):
        # Excel needs the BOM to read UTF-8.
        with _replacing(path, "utf-8-sig") as file:
            _write_table(rows, file, delimiter, header, verbatim)
    else:
        with _replacing(path, "utf-8") as file:
            _write_json_lines(rows, file)


def write_json(value: Any, path: Path) -> None:
    with _replacing(path, "utf-8") as file:
        file.write(json_text(value, indent=1) + "\n")


def json_text(value: Any, indent: int | None = None) -> str:
    """Readable JSON. Only half of a surrogate pair, which has no UTF-8 form, is escaped."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace").decode()


def unguarded(cell: str) -> str:
    """A cell of ours without the apostrophe that kept it from being read as a formula."""
    return cell[1:] if re.match("'" + _FORMULA, cell) else cell


def _write_json_lines(rows: Iterable[Mapping[str, Any]], file: TextIO) -> None:
    for row in rows:
        file.write(json_text(row) + "\n")


def _write_table(
    rows: Iterable[Mapping[str, Any]], file: TextIO, delimiter: str, header: Sequence[str], verbatim: Collection[str]
) -> None:
    # A later row may bring a new column, so the rows wait on disk until the header is known.
    names = dict.fromkeys(header)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        for row in rows:
            names |= dict.fromkeys(row)
            spool.write(json.dumps(row) + "\n")
        spool.seek(0)
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(name if name in verbatim else _cell(name) for name in names)
        for row in map(json.loads, spool):
            writer.writerow(row.get(name) if name in verbatim else _cell(row.get(name)) for name in names)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return "'" + value if re.match(_FORMULA, value) else value
    return "" if value is None else json_text(value)


@contextmanager
def _replacing(path: Path, encoding: str) -> Iterator[TextIO]:
    with replacing(path) as draft, draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        yield file
