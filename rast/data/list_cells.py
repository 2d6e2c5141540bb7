"""Lists that were written into a cell as text: by JSON, by pandas, or by NumPy for `datasets`."""

import ast
import json
import re
from typing import Any

_LIST = re.compile(r"""\s*\[\s*(?:["'{]|[\[(]\s*["']|(?:array|list|np\.str_)\(|\]\s*$)""")
_TUPLE = re.compile(r"""\s*\(\s*(?:["'{(\[].*)?\)\s*""", re.DOTALL)
_NUMBERS = re.compile(r"\s*[\[(]([\d\s,-]+)[\])]\s*")
_NUMPY = re.compile(
    r"""(?P<gap>(?<=["'\])}])\s+(?=["'\[({aln]))  # NumPy puts no comma between items
    |(?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(?P<glued>["'])?
    |(?P<cut>\.\.\.)
    |(?:array|list|np\.str_)(?=\()|,\s*dtype=[^)]*""",
    re.VERBOSE | re.DOTALL,
)


def list_cell(cell: str, column: str) -> list[Any] | None:
    """None if the cell is plain text."""
    if not _LIST.match(cell):
        # A remark in brackets is text.
        items = _literal(cell) if _TUPLE.fullmatch(cell) else None
        return list(items) if isinstance(items, tuple) else None
    try:
        return json.loads(cell, strict=False)
    except (ValueError, RecursionError) as error:
        if not isinstance(items := _literal(cell), list):
            raise ValueError(f"the {column} starts like a JSON list but is not one ({error})") from None
        return items


def strings_cell(cell: str, column: str) -> list[Any]:
    """Of phrases or ids. Plain text is one item."""
    if numbers := _NUMBERS.fullmatch(cell):
        return numbers[1].replace(",", " ").split()
    items = list_cell(cell, column)
    return [cell.strip()] * bool(cell.strip()) if items is None else items


def _literal(cell: str) -> Any:
    def as_python(found: re.Match[str]) -> str:
        # Python would join `'it''s'` without its quote, and take the dots of a shortened array for an item.
        if found["glued"] or found["cut"]:
            raise SyntaxError
        return found["string"] or ("," if found["gap"] else "")

    try:
        return ast.literal_eval(_NUMPY.sub(as_python, cell.strip()))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
