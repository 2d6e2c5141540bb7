"""JSON Lines, which stream, and JSON documents, which are read whole."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from .lines import Lines
from .table import Raw, Table, json_text, need

_OPENING = re.compile(r'\s*(?:\{|\[\s*(?:["{\[\]]|$))')
_SPACE = re.compile(r"\s*")
# With any other key, the messages could belong to several conversations.
_MESSAGE_KEYS = {"role", "content", "parts", "from", "value", "name", "tool_calls", "tool_call_id"}


def looks_like_json(line: str) -> bool:
    return bool(_OPENING.match(line))


def read_json(lines: Lines, suffix: str) -> Table:
    if _is_document(lines, suffix):
        return Table(lines.name, _numbered(_items(lines)), unit="item")
    return Table(lines.name, _json_lines(lines))


def write_json_lines(rows: Iterable[Mapping[str, Any]], file: TextIO) -> None:
    for row in rows:
        file.write(json_text(row) + "\n")


def write_json_array(rows: Iterable[Mapping[str, Any]], file: TextIO) -> None:
    file.write("[")
    for index, row in enumerate(rows):
        file.write(f"{',' * bool(index)}\n{json_text(row)}")
    file.write("\n]\n")


def _is_document(lines: Lines, suffix: str) -> bool:
    first = lines.peek().strip()
    try:
        return not isinstance(json.loads(first), dict) and not lines.peek(1).strip()
    except (json.JSONDecodeError, RecursionError):
        # The first of many JSON Lines may be broken, and that is one bad row.
        return first == "{" or first.startswith("[") or (bool(first) and suffix == ".json")


def _json_lines(lines: Lines) -> Iterator[Raw]:
    while lines.next_row():
        text = next(lines).rstrip("\r\n")
        try:
            yield _raw(lines.number, json.loads(text))
        except (json.JSONDecodeError, RecursionError) as error:
            yield Raw(lines.number, {"raw": text}, f"invalid JSON: {getattr(error, 'msg', error)}")


def _items(lines: Lines) -> Iterator[Any]:
    """Of an array, or of objects that follow one another, as jq prints them."""
    text, end, decoder = lines.rest(), 0, json.JSONDecoder()
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise ValueError(f"{lines.name}, line {error.lineno}: invalid JSON: {error.msg}") from None
        except RecursionError:
            raise ValueError(f"{lines.name}: invalid JSON: it is nested too deeply") from None
        yield from value if isinstance(value, list) and not _is_one_chat(value) else [value]


def _is_one_chat(items: list[Any]) -> bool:
    return bool(items) and all(
        isinstance(item, str) or (isinstance(item, dict) and item and _MESSAGE_KEYS.issuperset(item)) for item in items
    )


def _numbered(items: Iterable[Any]) -> Iterator[Raw]:
    for number, item in enumerate(items, 1):
        if isinstance(item, dict) and "rewrite_turn" in item:
            yield from _dir_turns(number, item)
        else:
            yield _raw(number, item)


def _raw(number: int, value: Any) -> Raw:
    if isinstance(value, dict | list):
        return Raw(number, value if isinstance(value, dict) else {"messages": value})
    return Raw(number, {"raw": json_text(value)}, "invalid JSON: expected an object")


def _dir_turns(number: int, dialogue: dict[str, Any]) -> list[Raw]:
    """DIR's files, and the labelling page's export in that format, hold a row for each labelled turn."""
    need("datasets", "Reading DIR's format")
    from ...dataset_scripts.dir import dialogue_rows

    try:
        return [Raw(number, row) for row in dialogue_rows(dialogue)]
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        return [Raw(number, dialogue, f"not in the format of DIR: {error!r:.100}")]
