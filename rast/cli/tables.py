"""Print tables of figures."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 1) -> None:
    columns = (Column(Text(name), justify="right" if place else "left") for place, name in enumerate(header))
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        # As Text, so that brackets in users' values are not read as markup.
        table.add_row(*(Text(figure(cell, digits)) for cell in row))
    # Wide enough never to cut a figure short.
    Console(width=240).print(table)
    print()


def figure(value: object, digits: int = 1) -> str:
    return "-" if value is None else f"{value:.{digits}f}" if isinstance(value, float) else str(value)


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would act on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: " " if match[0].isspace() else ascii(match[0])[1:-1], text)
