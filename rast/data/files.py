"""Read the dialogues in a user's file."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..core.dialogue_rast import Dialogue, Roles, content_text, parse_dialogue
from .chat_log import ChatLog
from .columns import LIST_COLUMNS, Columns
from .output import unguarded
from .tables import Raw, Table, open_table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FileOptions:
    """`columns` maps our column names to the file's, and `roles` the file's roles to ours."""

    encoding: str = "utf-8"
    columns: Mapping[str, str] = field(default_factory=dict)
    roles: Roles = field(default_factory=dict)

    def open(self, path: str | Path) -> AbstractContextManager[Table]:
        return open_table(path, self.encoding, list(self.columns.values()))


class Record(NamedTuple):
    """A row of the file. A chat log's other messages have a dialogue without context, and `is_user` unset."""

    line: int
    fields: dict[str, Any]
    dialogue: Dialogue = Dialogue((), "")
    texts: Mapping[str, str] = {}
    is_user: bool = True
    error: str | None = None
    columns: Columns | None = None


def read_records(
    table: Table,
    options: FileOptions,
    *,
    required: Sequence[str] = (),
    needs_context: bool = True,
    keep_errors: bool = False,
) -> Iterator[Record]:
    """`required` names further text columns, which come back in `texts`."""

    @lru_cache(maxsize=16)
    def find_columns(names: tuple[str, ...]) -> Columns:
        columns = Columns(names, options.columns, required)
        columns.check_layout(needs_context)
        return columns

    def warn(role: str) -> None:
        if role.lower() not in warned:
            warned.add(role.lower())
            logger.warning(
                "%s: messages with the unknown role %r are skipped; map it with --role NAME=user or =assistant.",
                table.place(raw.line),
                role[:40],
            )

    try:
        shared = None if table.header is None else find_columns(tuple(table.header))
    except ValueError as error:
        raise ValueError(f"{table.name}, header ({table.unit} {table.header_line}): {error}") from None
    for note in table.notes:
        logger.info("%s: %s.", table.name, note)
    warned: set[str] = set()
    with closing(ChatLog(options.roles)) as log:
        for raw in table:
            try:
                if raw.error:
                    raise ValueError(raw.error)
                record = _record(raw, shared or find_columns(tuple(raw.fields)), required, log, options.roles, warn)
            except ValueError as error:
                if not keep_errors:
                    raise ValueError(f"{table.place(raw.line)}: {error}") from None
                record = Record(raw.line, raw.fields, error=f"{table.unit} {raw.line}: {error}")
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
    with options.open(path) as table:
        yield from table_rows(table, options, required=required, needs_context=needs_context)


def table_rows(
    table: Table, options: FileOptions, *, required: Sequence[str] = (), needs_context: bool = True
) -> Iterator[tuple[int, dict[str, Any]]]:
    """`numbered_rows` of a file that is open."""
    for record in read_records(table, options, required=required, needs_context=needs_context):
        if not record.is_user:
            continue
        (context, utterance), texts, columns = record.dialogue, dict(record.texts), record.columns
        try:
            if utterance.strip() and not texts.get("rewrite", "-").strip():
                raise ValueError("the rewrite is empty; repeat a complete utterance there.")
            lists = {name: columns.strings(record.fields, name) for name in LIST_COLUMNS if columns and name in columns}
        except ValueError as error:
            raise ValueError(f"{table.place(record.line)}: {error}") from None
        if table.delimiter and ("prediction" in texts or "hand_input" in record.fields):
            # We wrote this table, and may have guarded any of its cells.
            utterance, texts = unguarded(utterance), {name: unguarded(text) for name, text in texts.items()}
        yield record.line, {**record.fields, "context": list(context), "utterance": utterance, **texts, **lists}


def first_columns(path: str | Path, options: FileOptions) -> Columns:
    with options.open(path) as table:
        return Columns(table.header or next((raw.fields for raw in table), ()), options.columns, ())


def _record(
    raw: Raw, columns: Columns, required: Sequence[str], log: ChatLog, roles: Roles, warn: Callable[[str], None]
) -> Record:
    fields = raw.fields
    if columns.is_chat_log:
        content = columns.value(fields, "text" if "text" in columns else "utterance")
        conversation, role = columns.value(fields, "conversation_id"), columns.text(fields, "role", null="")
        dialogue = log.add(conversation, role, content, columns.timestamp(fields))
        if dialogue is None:
            return Record(raw.line, fields, Dialogue((), _shown(content)), is_user=False)
    else:
        dialogue = parse_dialogue(columns.turns(fields, roles), roles, warn)
    texts = {name: columns.text(fields, name) for name in required if name not in LIST_COLUMNS}
    return Record(raw.line, fields, dialogue, texts, columns=columns)


def _shown(content: Any) -> str:
    """A tool's row may hold any JSON."""
    try:
        return content_text(content)
    except ValueError:
        return ""
