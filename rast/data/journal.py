"""A file of keyed records that only grows, so that a kill loses at most the record being written."""

import json
import logging
import os
import threading
from pathlib import Path
from typing import Any, BinaryIO

from .output import json_text

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


class Journal:
    """JSON Lines: a header with the `kind` and the format version, then records. A key's last record counts."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self._kind = path, kind
        self.records: dict[str, dict[str, Any]] = {}
        self._lock, self._size = threading.Lock(), 0
        self.refresh()

    def refresh(self) -> bool:
        """Read what another process has added, and say whether there was any. `records` is in the order of writing."""
        with self._lock:
            if (size := self.path.stat().st_size if self.path.exists() else 0) == self._size:
                return False
            self.records, self._size = self._read(self.path.read_bytes().splitlines()) if size else {}, size
            return True

    def check_writable(self) -> None:
        self._open().close()

    def add(self, key: str, **fields: Any) -> None:
        """The record is on disk when this returns."""
        record = {"key": key, **fields}
        with self._lock:
            with self._open() as file:
                if file.tell():
                    file.seek(-1, os.SEEK_END)
                    lead = "" if file.read() == b"\n" else "\n"
                else:
                    lead = json_text({"kind": self._kind, "format_version": FORMAT_VERSION}) + "\n"
                self._size += file.write(f"{lead}{json_text(record)}\n".encode())
                file.flush()
                os.fsync(file.fileno())
            self.records.pop(key, None)
            self.records[key] = record

    def _open(self) -> BinaryIO:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return self.path.open("a+b")

    def _read(self, lines: list[bytes]) -> dict[str, dict[str, Any]]:
        found = _object(lines[0])
        if found.get("kind") != self._kind:
            raise ValueError(f"{self.path} does not hold {self._kind}: name another file.")
        if found["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{self.path} has format version {found['format_version']}: upgrade rast to read it.")
        records: dict[str, dict[str, Any]] = {}
        for number, line in enumerate(lines[1:], 2):
            if "key" in (record := _object(line)):
                records.pop(record["key"], None)
                records[record["key"]] = record
            elif line.strip():
                logger.warning("%s, line %d: skipped a record that was not fully written.", self.path, number)
        return records


def _object(line: bytes) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
