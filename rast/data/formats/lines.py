"""The numbered lines of a text file."""

import gzip
import io
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .table import MAX_ROW_BYTES, MAX_WHOLE_BYTES

_UNDECODED = re.compile("[\0\udc80-\udcff]")


class Lines:
    """The numbered lines of a file, with a look ahead and a limit on each row."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self.name = file, name
        self._ahead: deque[str] = deque()
        self.number = 0
        self.row: list[str] = []
        self._row_bytes = 0

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        if not self.peek():
            raise StopIteration
        self.row.append(self._ahead.popleft())
        self.number += 1
        self._row_bytes += len(self.row[-1].encode())
        if self._row_bytes > MAX_ROW_BYTES:
            raise ValueError(f"{self.name}, line {self.number - len(self.row) + 1}: the row is over 10 MB.")
        return self.row[-1]

    def peek(self, offset: int = 0) -> str:
        while len(self._ahead) <= offset:
            line = self._read(self._file.readline, MAX_ROW_BYTES + 1)
            self._ahead.append(line.lstrip("\ufeff"))
        return self._ahead[offset]

    def next_row(self) -> bool:
        """Skip blank lines; say whether a row follows."""
        while self.peek().isspace():
            self._row_bytes = 0
            next(self)
        self.row, self._row_bytes = [], 0
        return bool(self.peek())

    def rest(self) -> str:
        """All that is left, after a line break for each line that was read."""
        text = "\n" * self.number + "".join(self._ahead) + self._read(self._file.read, MAX_WHOLE_BYTES + 1)
        if len(text) > MAX_WHOLE_BYTES:
            raise ValueError(f"{self.name} is over 200 MB, the limit for JSON. JSON Lines may have any size.")
        return text

    def _read(self, read: Callable[[int], str], size: int) -> str:
        number, encoding = self.number + len(self._ahead) + 1, self._file.encoding
        try:
            text = read(size)
        except UnicodeError:
            text = "\udcff"
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{self.name} is not a whole gzip file: {error}.") from None
        if not (found := _UNDECODED.search(text)):
            return text
        number += text.count("\n", 0, found.start())
        if "\0" in text and "16" not in encoding:
            raise ValueError(f"{self.name}, line {number}: a NUL character. If this is UTF-16, pass --encoding utf-16.")
        # Any encoding that we named would be a guess, and a wrong one can decode without an error.
        raise ValueError(
            f"{self.name}, line {number}: not {encoding} text. Name the file's encoding with --encoding, "
            "or save it again as UTF-8 (in Excel, as 'CSV UTF-8' or .xlsx)."
        )


@contextmanager
def open_lines(path: str | Path, encoding: str) -> Iterator[Lines]:
    """`-` is stdin."""
    try:
        "-".encode(encoding)
    except LookupError:
        raise ValueError(f"Unknown --encoding '{encoding}': try utf-8, cp1252, gbk or utf-16.") from None
    name, opener = "stdin" if path == "-" else str(path), gzip.open if str(path).lower().endswith(".gz") else open
    source = sys.stdin.buffer if path == "-" else opener(path, "rb")
    # Undecodable bytes are let through and caught line by line, so that the error can name the line.
    with io.TextIOWrapper(source, encoding=encoding, errors="surrogateescape", newline="") as file:
        yield Lines(file, name)
