"""Parquet, through pyarrow, a batch of rows at a time. Columns keep their types."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .table import Raw, Table, as_text, encodable

_BATCH_ROWS = 1024

Rows = Iterable[Mapping[str, Any]]


@contextmanager
def open_parquet(path: Path) -> Iterator[Table]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def records(file: Any) -> Iterator[Raw]:
        try:
            batches = pq.ParquetFile(file).iter_batches(_BATCH_ROWS)
            for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                yield Raw(number, row)
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{path} is not a whole Parquet file: {error}") from None

    with path.open("rb") as file:
        yield Table(str(path), records(file), unit="row")


def write_parquet(rows: Callable[[], Rows], names: Sequence[str], path: Path) -> None:
    """The rows are read twice, first for the types. A column that has no one type is written as text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = dict.fromkeys(names, pa.null())
    for batch in _batches(rows()):
        for name, known in list(types.items()):
            try:
                found = pa.array([row.get(name) for row in batch]).type
                both = [pa.schema([("", kind)]) for kind in (known, found)]
                types[name] = pa.unify_schemas(both, promote_options="permissive").types[0]
            except (pa.ArrowException, OverflowError, UnicodeError):
                del types[name]
    # Parquet has no form for `{}`.
    types = {name: kind for name, kind in types.items() if "struct<>" not in str(kind)}
    schema = pa.schema([(encodable(name), types.get(name, pa.string())) for name in names])
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for batch in _batches(rows()):
            columns = [[row.get(name) if name in types else _text(row.get(name)) for row in batch] for name in names]
            writer.write_table(pa.table(columns, schema=schema))


def _batches(rows: Rows) -> Iterator[list[Mapping[str, Any]]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, _BATCH_ROWS)), [])


def _text(value: Any) -> str | None:
    return None if value is None else encodable(as_text(value))
