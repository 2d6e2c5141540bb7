"""Read the dialogues in a user's file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..core.dialogue_rast import Dialogue
from .chat_log import ChatLog
from .columns import Columns
from .output import unguarded
from .tables import Raw, Table, open_table


@dataclass(frozen=True)
class FileOptions:
    """`columns` maps our column names to the file's, and `roles` the file's roles to ours."""

    encoding: str = "utf-8"
    columns: Mapping[str, str] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)


class Record(NamedTuple):
    """A row of the file. A chat log's other messages have a dialogue without context, and `is_user` unset."""

    line: int
    fields: dict[str, Any]
    dialogue: Dialogue = Dialogue((), "")
    texts: Mapping[str, str] = {}
    is_user: bool = True
    error: str | None = None


def read_records(
    table: Table,
    options: FileOptions,
    *,
    required: Sequence[str] = (),
    needs_context: bool = True,
    keep_errors: bool = False,
) -> Iterator[Record]:
    """`required` names further text columns, which come back in `texts`."""

    def find_columns(names: Sequence[str]) -> Columns:
        columns = Columns(names, options.columns, required)
        columns.check_layout(needs_context)
        return columns

    try:
        shared = None if table.header is None else find_columns(table.header)
    except ValueError as error:
        raise ValueError(f"{table.name}, header (the first row): {error}") from None
    with closing(ChatLog()) as log:
        for raw in table:
            try:
                if raw.error:
                    raise ValueError(raw.error)
                record = _record(raw, shared or find_columns(list(raw.fields)), required, log)
            except ValueError as error:
                if not keep_errors:
                    raise ValueError(f"{table.name}, line {raw.line}: {error}") from None
                record = Record(raw.line, raw.fields, error=f"line {raw.line}: {error}")
            yield record


def read_rows(
    path: str | Path, options: FileOptions, *, required: Sequence[str] = (), needs_context: bool = True
) -> Iterator[dict[str, Any]]:
    """A file's rows in our row format, with the user's other columns."""
    return (row for _, row in numbered_rows(path, options, required=required, needs_context=needs_context))


def numbered_rows(
    path: str | Path, options: FileOptions, *, required: Sequence[str] = (), needs_context: bool = True
) -> Iterator[tuple[int, dict[str, Any]]]:
    """`read_rows`, with the line on which each row starts."""
    with open_table(path, options.encoding) as table:
        for record in read_records(table, options, required=required, needs_context=needs_context):
            if not record.is_user:
                continue
            (context, utterance), texts = record.dialogue, dict(record.texts)
            if utterance.strip() and not texts.get("rewrite", "-").strip():
                raise ValueError(
                    f"{table.name}, line {record.line}: the rewrite is empty; repeat a complete utterance there."
                )
            if table.header is not None and ("prediction" in texts or "hand_input" in table.header):
                # We wrote this table, and may have guarded any of its cells.
                utterance, texts = unguarded(utterance), {name: unguarded(text) for name, text in texts.items()}
            yield record.line, {**record.fields, "context": list(context), "utterance": utterance, **texts}


def first_columns(path: str | Path, options: FileOptions) -> Columns:
    with open_table(path, options.encoding) as table:
        return Columns(table.header or next((raw.fields for raw in table), ()), options.columns, ())


def _record(raw: Raw, columns: Columns, required: Sequence[str], log: ChatLog) -> Record:
    fields = raw.fields
    if columns.is_chat_log:
        text = columns.text(fields, "text" if "text" in columns else "utterance", null="")
        dialogue = log.add(columns.value(fields, "conversation_id"), columns.text(fields, "role"), text)
        if dialogue is None:
            return Record(raw.line, fields, Dialogue((), text), is_user=False)
    else:
        dialogue = columns.dialogue(fields)
    return Record(raw.line, fields, dialogue, {name: columns.text(fields, name) for name in required})
