"""Who said each turn of a file's rows, where the file tells."""

from collections.abc import Mapping
from pathlib import Path

from ...core.dialogue_rast import ASSISTANT, USER, read_messages, split_row
from ...data.files import FileOptions, read_records


def read_speakers(source: Path, options: FileOptions) -> dict[int, list[str | None]]:
    """The role of each turn of the context, by the row's line."""
    speakers: dict[int, list[str | None]] = {}
    asked: dict[str, set[int]] = {}
    with options.open(source) as table:
        for record in read_records(table, options):
            if not (columns := record.columns):
                continue
            count = len(record.dialogue.context)
            if columns.is_chat_log:
                # A message's place in its conversation is the length of its context.
                own = asked.setdefault(str(columns.value(record.fields, "conversation_id")).strip(), set())
                speakers[record.line] = [USER if turn in own else ASSISTANT for turn in range(count)]
                own.add(count)
            else:
                turns = columns.turns(record.fields, options.roles)
                turns = split_row(turns)[0] if isinstance(turns, Mapping) else turns
                speakers[record.line] = [role for role, _ in read_messages(turns, options.roles, str)[:count]]
    return speakers
