"""CSV and TSV. Cells are always text."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TextIO

from .lines import Lines
from .table import (
    MAX_ROW_BYTES,
    MAX_TITLE_ROWS,
    Cell,
    Raw,
    Table,
    Unnamed,
    as_text,
    find_header,
    name_columns,
    named_cells,
    title_note,
)

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_OPEN_QUOTE = re.compile(r'(?:^|\t)"(?:[^"]|"")*+$')
# Excel's own note of the delimiter says no more than the header does.
_SAYS_NOTHING = re.compile(r'(?:sep=.|[,;"\s]*)\s*')
_FORMULA = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"


def read_delimited(lines: Lines, names: Collection[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES + 1))
    while lines.peek() and _SAYS_NOTHING.fullmatch(lines.peek()):
        next(lines)
    first = (lines.peek(offset) for offset in range(MAX_TITLE_ROWS + 1))
    index = find_header(
        (next(csv.reader([line], delimiter=_delimiter(line), skipinitialspace=True)) for line in first), names
    )
    titles, line = list(islice(lines, index)), lines.number + 1
    reader = _Reader(lines)
    notes = [title_note(line, "line")] if titles else []
    return Table(lines.name, reader.records(), reader.header, line, reader.delimiter, notes=notes)


def write_delimited(
    rows: Iterable[Mapping[str, Any]], names: Sequence[str], file: TextIO, delimiter: str, verbatim: Collection[str]
) -> None:
    def cell(value: Any, name: str) -> str:
        # What was text in a workbook would become a formula here.
        is_text = isinstance(value.value, str) if isinstance(value, Cell) else name not in verbatim
        return "'" + value if is_text and isinstance(value, str) and re.match(_FORMULA, value) else as_text(value)

    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(cell(name, name) for name in names)
    writer.writerows([cell(row.get(name), name) for name in names] for row in rows)


def unguarded(cell: str) -> str:
    """A cell of ours without the apostrophe that kept it from being read as a formula."""
    return cell[1:] if re.match("'" + _FORMULA, cell) else cell


def _delimiter(line: str) -> str:
    return max(",;\t|", key=_QUOTED.sub("", line).count)


class _Reader:
    """Starts at the header's line."""

    def __init__(self, lines: Lines) -> None:
        self._lines, first = lines, lines.peek()
        self.delimiter = _delimiter(first)
        # Spaces belong to a cell, unless the header shows that each delimiter is followed by one.
        self._spaced = first.count(self.delimiter) == first.count(f"{self.delimiter} ")
        self._quotes_all = first.startswith('"')
        try:
            cells = next(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise ValueError(f"{lines.name}, line {lines.number}: unreadable header: {error}") from None
        self.header, self._header_cells = name_columns(cells, lines.name), cells
        self._width = max(
            (place for place, name in enumerate(self.header, 1) if not isinstance(name, Unnamed)), default=0
        )

    def records(self) -> Iterator[Raw]:
        while self._lines.next_row():
            line = self._lines.number + 1
            try:
                # Exports that were joined repeat their header.
                if any(map(str.strip, cells := self._cells())) and cells != self._header_cells:
                    yield Raw(line, self._named(cells))
            except csv.Error as error:
                yield Raw(line, {"raw": "".join(self._lines.row).rstrip("\r\n")}, str(error))

    def _cells(self) -> list[str]:
        if self.delimiter == "\t" and not self._has_quoted_break():
            return [_unquoted(cell) for cell in next(self._lines).rstrip("\r\n").split("\t")]
        try:
            return next(csv.reader(self._lines, delimiter=self.delimiter, skipinitialspace=self._spaced, strict=True))
        except csv.Error as error:
            raise csv.Error(f"a quote is not closed, or not doubled inside its cell ({error})") from None

    def _has_quoted_break(self) -> bool:
        """Most tab files use no quoting, so a quote counts only where the cells do not add up without it."""
        line, following, tabs = self._lines.peek(), self._lines.peek(1), len(self.header) - 1
        if '"' not in line:
            return False
        if self._quotes_all or line.count("\t") != tabs:
            return True
        return bool(_OPEN_QUOTE.search(line) and following and following.count("\t") != tabs)

    def _named(self, cells: list[str]) -> dict[str, str]:
        # A row that is longer than the header may have spilt into the columns without a name.
        spilt = len(cells) > len(self.header) and any(map(str.strip, cells[self._width :]))
        if spilt or len(cells) < self._width:
            raise csv.Error(
                f"expected {len(self.header)} cells, found {len(cells)}"
                + f"; a cell that holds {self.delimiter!r} needs quotes" * spilt
            )
        return named_cells(self.header, cells)


def _unquoted(cell: str) -> str:
    """Excel quotes a cell that holds a quote or a list separator. Other quotes, as in `"Jaws"`, are the user's."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted and re.search('[",;]', quoted[1]) else cell
