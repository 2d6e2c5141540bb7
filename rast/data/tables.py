"""Open a user's file, whatever its format, as a stream of records."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from .formats.delimited import read_delimited
from .formats.json_rows import looks_like_json, read_json
from .formats.lines import Lines, open_lines
from .formats.parquet import open_parquet
from .formats.table import MAX_ROW_BYTES, Raw, Table, need
from .formats.workbook import open_workbook

__all__ = ["MAX_ROW_BYTES", "Lines", "Raw", "Table", "format_of", "open_table"]

_LIBRARIES = {".xlsx": "openpyxl", ".parquet": "pyarrow"}
_REFUSED = (".xls", ".xlsb", ".xlsm", ".ods", ".numbers", ".arrow", ".feather", ".zip", ".bz2", ".xz", ".zst", ".7z")


def format_of(path: str | Path) -> str:
    """The extension, without `.gz`, of a file that we can read and write."""
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in _REFUSED or (suffix in _LIBRARIES and name.endswith(".gz")):
        kind = suffix + ".gz" * name.endswith(".gz")
        raise ValueError(f"{path}: {kind} is not supported; use CSV, TSV, JSON Lines, JSON, .xlsx or Parquet.")
    if suffix in _LIBRARIES:
        need(_LIBRARIES[suffix], f"{path}: {suffix}")
    return suffix


@contextmanager
def open_table(path: str | Path, encoding: str = "utf-8", names: Collection[str] = ()) -> Iterator[Table]:
    """`-` is stdin. `names` are the user's own names for our columns, which tell the header from a title."""
    suffix = format_of(path)
    if suffix in _LIBRARIES:
        with open_workbook(Path(path), names) if suffix == ".xlsx" else open_parquet(Path(path)) as table:
            yield table
        return
    with open_lines(path, encoding) as lines:
        if not lines.next_row() or suffix in (".jsonl", ".ndjson", ".json") or looks_like_json(lines.peek()):
            yield read_json(lines, suffix)
        else:
            yield read_delimited(lines, names)
