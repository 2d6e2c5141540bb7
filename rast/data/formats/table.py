"""What the formats' readers give, and what their writers share."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from typing import Any, NamedTuple

from ...support.extras import is_installed, not_in_slim_install
from ..columns import OUR_NAMES, is_dialogue_column, plain_name

MAX_ROW_BYTES = 10_000_000
# For the formats that are held in memory.
MAX_WHOLE_BYTES = 200_000_000
MAX_TITLE_ROWS = 20


class Raw(NamedTuple):
    """A record's fields, or an error with the text that caused it."""

    line: int
    fields: dict[str, Any]
    error: str | None = None


@dataclass
class Table:
    """`header` is None where each record names its own fields. `unit` is what `Raw.line` counts."""

    name: str
    records: Iterator[Raw]
    header: list[str] | None = None
    header_line: int = 1
    delimiter: str | None = None
    unit: str = "line"
    # What was left unread, for the user to know.
    notes: Sequence[str] = ()

    def __iter__(self) -> Iterator[Raw]:
        return self.records

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"


class Unnamed(str):
    """Our name for a column that has none. Such a column is written only if it holds something."""


class Cell(str):
    """A workbook's cell as text, with the value and format that it goes back into a workbook with."""

    value: Any
    number_format: str


def header_score(cells: Iterable[str], names: Collection[str]) -> int:
    """2 for a header, 1 for a row that may be one, and 0 for any other. `names` are the user's own for our columns."""
    known = {*OUR_NAMES, "id", "title", *map(plain_name, names)}
    return min(2, sum(plain_name(cell) in known or is_dialogue_column(cell) for cell in cells))


def find_header(rows: Iterable[Sequence[str]], names: Collection[str]) -> int:
    """The header's index among the first rows. A title, or a few, may stand above it."""
    ranks: list[tuple[bool, bool, int]] = []
    for cells in rows:
        filled = [cell for cell in cells if cell.strip()]
        if (score := header_score(filled, names)) == 2:
            return len(ranks)
        ranks.append((len(filled) > 1 and bool(score), bool(score), min(2, len(filled))))
    return ranks.index(max(ranks)) if ranks else 0


def name_columns(cells: Sequence[str], source: str) -> list[str]:
    taken = set(cells)
    header = [cell if cell.strip() else unnamed(index, taken) for index, cell in enumerate(cells)]
    seen = set()
    for name in header:
        if name in seen:
            raise ValueError(f"{source}: the column '{name}' appears twice.")
        seen.add(name)
    return header


def unnamed(index: int, header: Collection[str]) -> Unnamed:
    name = f"column_{index + 1}"
    return Unnamed(name + "_" * (name in header))


def named_cells(header: Sequence[str], cells: Iterable[str]) -> dict[str, Any]:
    return {name: cell for name, cell in zip(header, cells, strict=False) if cell or not isinstance(name, Unnamed)}


def title_note(line: int, unit: str) -> str:
    return f"the header is {unit} {line}; what stands above it is left out"


def json_text(value: Any, indent: int | None = None) -> str:
    """Readable JSON. Only half of a surrogate pair, which has no UTF-8 form, is escaped."""
    return encodable(json.dumps(value, ensure_ascii=False, indent=indent, default=_spelt))


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json_text(value) if isinstance(value, list | tuple | dict | int | float) else _spelt(value)


def encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def need(module: str, purpose: str) -> None:
    if not is_installed(module):
        raise not_in_slim_install(module, purpose)


def _spelt(value: Any) -> str:
    """Parquet also holds dates, decimals and bytes."""
    return value.isoformat() if isinstance(value, date | time) else value.hex() if type(value) is bytes else str(value)
