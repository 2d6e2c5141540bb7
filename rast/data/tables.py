"""Stream the records of a JSON Lines, CSV or TSV file. Cells are always text."""

import codecs
import csv
import gzip
import io
import json
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

MAX_ROW_BYTES = 10_000_000
_UNDECODED = re.compile("[\udc80-\udcff]")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_OPEN_QUOTE = re.compile(r'(?:^|\t)"(?:[^"]|"")*$')


class Raw(NamedTuple):
    """A record's fields, or an error with the text that caused it."""

    line: int
    fields: dict[str, Any]
    error: str | None = None


class Lines:
    """The numbered lines of a file, with a look ahead and a limit on each row."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self.name = file, name
        self._ahead: deque[str] = deque()
        self.number = 0
        self.row: list[str] = []
        self._row_bytes = 0

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        if not self.peek():
            raise StopIteration
        self.row.append(self._ahead.popleft())
        self.number += 1
        self._row_bytes += len(self.row[-1].encode())
        if self._row_bytes > MAX_ROW_BYTES:
            raise ValueError(f"{self.name}, line {self.number - len(self.row) + 1}: the row is over 10 MB.")
        return self.row[-1]

    def peek(self, offset: int = 0) -> str:
        while len(self._ahead) <= offset:
            number = self.number + len(self._ahead) + 1
            line = self._file.readline(MAX_ROW_BYTES + 1)
            if "\0" in line:
                raise ValueError(
                    f"{self.name}, line {number}: a NUL character. If this is UTF-16, pass --encoding utf-16."
                )
            if _UNDECODED.search(line):
                raise UnicodeError(number)
            self._ahead.append(line.removeprefix("\ufeff") if number == 1 else line)
        return self._ahead[offset]

    def next_row(self) -> bool:
        """Skip blank lines; say whether a row follows."""
        while self.peek().isspace():
            self._row_bytes = 0
            next(self)
        self.row, self._row_bytes = [], 0
        return bool(self.peek())


class Table:
    """`header` is None for JSON Lines."""

    def __init__(self, lines: Lines, suffix: str) -> None:
        self._lines, self.name = lines, lines.name
        self.header: list[str] | None = None
        first = lines.peek().lstrip() if lines.next_row() else ""
        if re.match(r"\[\s*(?:\{|$)", first):
            raise ValueError(f"{self.name} is a JSON array: give JSON Lines, with one object on each line.")
        if first and suffix not in (".jsonl", ".ndjson", ".json") and not first.startswith("{"):
            self._read_header()

    def __iter__(self) -> Iterator[Raw]:
        while self._lines.next_row():
            line = self._lines.number + 1
            try:
                fields = (
                    self._object() if self.header is None else self._named(self.header, self._cells(len(self.header)))
                )
            except (json.JSONDecodeError, csv.Error, RecursionError) as error:
                problem = f"invalid JSON: {error.msg}" if isinstance(error, json.JSONDecodeError) else str(error)
                yield Raw(line, {"raw": "".join(self._lines.row).rstrip("\r\n")}, problem)
            else:
                if fields is not None:
                    yield Raw(line, fields)

    def _object(self) -> dict[str, Any]:
        value = json.loads(next(self._lines))
        if not isinstance(value, dict):
            raise json.JSONDecodeError("expected an object", "", 0)
        return value

    def _read_header(self) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        # Excel's own note of the delimiter says no more than the header does.
        while re.fullmatch(r"(?:sep=.|[,;\s]*)\s*", self._lines.peek()) and self._lines.peek():
            next(self._lines)
        first = self._lines.peek()
        self._delimiter = max(",;\t", key=_QUOTED.sub("", first).count)
        # Spaces belong to a cell, unless the header shows that each delimiter is followed by one.
        self._spaced = first.count(self._delimiter) == first.count(f"{self._delimiter} ")
        self._quotes_all = first.startswith('"')
        try:
            self.header = next(csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise ValueError(f"{self.name}, line {self._lines.number}: unreadable header: {error}") from None
        while self.header and not self.header[-1].strip():
            self.header.pop()
        if repeated := [name for name in self.header if self.header.count(name) > 1]:
            raise ValueError(f"{self.name}: the column '{repeated[0]}' appears twice.")

    def _cells(self, width: int) -> list[str]:
        if self._delimiter == "\t" and not self._has_quoted_break(width):
            return [self._unquoted(cell) for cell in next(self._lines).rstrip("\r\n").split("\t")]
        try:
            return next(csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=self._spaced, strict=True))
        except csv.Error as error:
            raise csv.Error(f"a quote is not closed, or not doubled inside its cell ({error})") from None

    def _has_quoted_break(self, width: int) -> bool:
        """Most tab files use no quoting, so a quote counts only where the cells do not add up without it."""
        line, following = self._lines.peek(), self._lines.peek(1)
        if '"' not in line:
            return False
        if self._quotes_all or line.count("\t") + 1 != width:
            return True
        return bool(_OPEN_QUOTE.search(line) and following and following.count("\t") + 1 != width)

    def _unquoted(self, cell: str) -> str:
        quoted = _QUOTED.fullmatch(cell)
        return quoted[1].replace('""', '"') if quoted and '""' in quoted[1] else cell

    def _named(self, header: list[str], cells: list[str]) -> dict[str, str] | None:
        if not any(cell.strip() for cell in cells):
            return None
        if len(cells) < len(header) or any(cell.strip() for cell in cells[len(header) :]):
            raise csv.Error(
                f"expected {len(header)} cells, found {len(cells)}; a cell that holds {self._delimiter!r} needs quotes"
            )
        return dict(zip(header, cells, strict=False))


@contextmanager
def open_table(path: str | Path, encoding: str = "utf-8") -> Iterator[Table]:
    """`-` is stdin."""
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise ValueError(f"Unknown --encoding '{encoding}': try utf-8, gbk or utf-16.") from None
    name, suffix = "stdin" if path == "-" else str(path), Path(path).suffix.lower()
    opener, suffix = (gzip.open, Path(Path(path).stem).suffix.lower()) if suffix == ".gz" else (open, suffix)
    if suffix in (".xlsx", ".xls", ".parquet", ".zip"):
        raise ValueError(f"{name}: {suffix} files cannot be read; save the rows as CSV or JSON Lines.")
    source = sys.stdin.buffer if path == "-" else opener(path, "rb")
    # Undecodable bytes are let through and caught line by line, so that the error can name the line.
    with io.TextIOWrapper(source, encoding=encoding, errors="surrogateescape", newline="") as file:
        lines = Lines(file, name)
        try:
            yield Table(lines, suffix)
        except UnicodeError as error:
            line = error.args[0] if isinstance(error.args[0], int) else lines.number + 1
            raise ValueError(
                f"{name}, line {line}: not {encoding} text. Name the file's encoding with --encoding, "
                "such as --encoding gbk for Chinese Excel."
            ) from None
