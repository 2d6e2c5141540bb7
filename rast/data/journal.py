"""A file of keyed records that only grows, so that a kill loses at most the record being written."""

import json
import logging
import os
import threading
from pathlib import Path
from typing import Any

from .output import json_text

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


class Journal:
    """JSON Lines: a header with the `kind` and the format version, then records. A key's last record counts."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self._kind = path, kind
        self.records: dict[str, dict[str, Any]] = {}
        self._lock = threading.Lock()
        lines = path.read_bytes().splitlines() if path.exists() else []
        if not lines:
            return
        found = _object(lines[0])
        if found.get("kind") != kind:
            raise ValueError(f"{path} does not hold {kind}: name another file.")
        if found["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{path} has format version {found['format_version']}: upgrade rast to read it.")
        for number, line in enumerate(lines[1:], 2):
            if "key" in (record := _object(line)):
                self.records[record["key"]] = record
            elif line.strip():
                logger.warning("%s, line %d: skipped a record that was not fully written.", path, number)

    def add(self, key: str, **fields: Any) -> None:
        """The record is on disk when this returns."""
        record = {"key": key, **fields}
        with self._lock:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                if file.tell():
                    file.seek(-1, os.SEEK_END)
                    lead = "" if file.read() == b"\n" else "\n"
                else:
                    lead = json_text({"kind": self._kind, "format_version": FORMAT_VERSION}) + "\n"
                file.write(f"{lead}{json_text(record)}\n".encode())
                file.flush()
                os.fsync(file.fileno())
            self.records[key] = record


def _object(line: bytes) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
