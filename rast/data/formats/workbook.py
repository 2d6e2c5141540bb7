"""Excel's .xlsx, through openpyxl."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from .table import (
    MAX_TITLE_ROWS,
    MAX_WHOLE_BYTES,
    Cell,
    Raw,
    Table,
    as_text,
    encodable,
    find_header,
    header_score,
    name_columns,
    named_cells,
    title_note,
    unnamed,
)

# Excel's own limits.
MAX_SHEET_ROWS, MAX_CELL_CHARACTERS, _MAX_EXACT = 1_048_576, 32_767, 10**15
# XML cannot hold these, so Excel spells them out.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
_SPELT_CONTROL = re.compile("_x(00[01][0-9A-F]|FFF[EF])_")


class _Sheet(NamedTuple):
    title: str
    header_row: int
    header: list[Cell]
    has_title: bool
    rows: Iterator[tuple[int, list[Cell]]]


@contextmanager
def open_workbook(path: Path, names: Collection[str]) -> Iterator[Table]:
    """The first sheet that has our columns."""
    import openpyxl

    with path.open("rb") as file:
        with _reading(path), zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WHOLE_BYTES:
            raise ValueError(f"{path} unpacks to over 200 MB, the limit for .xlsx. CSV may have any size.")
        with _reading(path), warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(book):
            sheets = [_sheet(sheet, path, names) for sheet in book.worksheets]
            yield _table([sheet for sheet in sheets if sheet], str(path), names)


def write_workbook(rows: Iterable[Mapping[str, Any]], names: Sequence[str], path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any) -> Any:
        written = WriteOnlyCell(sheet, _stored(value))
        if isinstance(written.value, str):
            # Text stays text, even if it opens with `=`.
            written.data_type = "s"
        if isinstance(value, Cell):
            written.number_format = value.number_format
        return written

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        sheet.append([cell(name) for name in names])
        for row in rows:
            sheet.append([cell(row.get(name)) for name in names])
    finally:
        book.save(path)  # which also removes openpyxl's temporary file


def fitting(rows: Iterable[Mapping[str, Any]], path: Path) -> Iterator[Mapping[str, Any]]:
    """Stops at the first row that a sheet cannot hold. openpyxl would cut it short."""
    for number, row in enumerate(rows, 2):
        if number > MAX_SHEET_ROWS:
            raise ValueError(f"{path}: a sheet holds {MAX_SHEET_ROWS:,} rows. Write CSV or JSON Lines.")
        for name, value in row.items():
            if len(str(_stored(value))) > MAX_CELL_CHARACTERS:
                raise ValueError(
                    f"{path}, row {number}: '{name}' is over the {MAX_CELL_CHARACTERS:,} characters that Excel "
                    "holds in a cell. Write JSON Lines or Parquet."
                )
        yield row


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the zip, XML and openpyxl layers each have a family of their own
        raise ValueError(f"{path} is not an .xlsx workbook, is damaged or has a password: {error}") from None


def _sheet(sheet: Any, path: Path, names: Collection[str]) -> _Sheet | None:
    rows = _filled_rows(sheet, path)
    if not (first := list(islice(rows, MAX_TITLE_ROWS + 1))):
        return None
    index = find_header((cells for _, cells in first), names)
    return _Sheet(sheet.title, *first[index], index > 0, chain(first[index + 1 :], rows))


def _table(sheets: Sequence[_Sheet], name: str, names: Collection[str]) -> Table:
    if not sheets:
        return Table(name, iter(()))
    sheet = max(sheets, key=lambda sheet: header_score(sheet.header, names))
    header, notes = name_columns(sheet.header, name), [title_note(sheet.header_row, "row")] * sheet.has_title
    if others := [repr(other.title) for other in sheets if other is not sheet]:
        notes.append(f"only the sheet {sheet.title!r} is read, and not {', '.join(others)}")

    def record(number: int, cells: Sequence[str]) -> Raw:
        beyond = (unnamed(index, header) for index in range(len(header), len(cells)))
        return Raw(number, named_cells([*header, *beyond], [*cells, *[""] * len(header)]))

    return Table(name, (record(*row) for row in sheet.rows), header, sheet.header_row, unit="row", notes=notes)


def _filled_rows(sheet: Any, path: Path) -> Iterator[tuple[int, list[Cell]]]:
    # Some programs store a wrong size, which would hide rows.
    sheet.reset_dimensions()
    with _reading(path):
        for number, row in enumerate(sheet.iter_rows(), 1):
            if any(map(str.strip, cells := [_cell(cell.value, cell.number_format or "General") for cell in row])):
                yield number, cells


def _cell(value: Any, number_format: str) -> Cell:
    if isinstance(value, str):
        value = _SPELT_CONTROL.sub(lambda spelt: chr(int(spelt[1], 16)), value)
    text = as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
    # The format `000` is how a sheet keeps the zeros of `007`.
    cell = Cell(text.zfill(len(number_format)) if text.isdigit() and not number_format.strip("0") else text)
    cell.value, cell.number_format = value, number_format
    return cell


def _stored(value: Any) -> Any:
    value = value.value if isinstance(value, Cell) else value
    if value is None or (isinstance(value, int | float) and abs(value) < _MAX_EXACT):
        return value
    if isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None):
        return value
    return _CONTROL.sub(lambda control: f"_x{ord(control[0]):04X}_", encodable(as_text(value)))
