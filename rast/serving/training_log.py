"""The fallback's answers, kept as rows that `rast train finetune` reads."""

import json
import logging
import os
import threading
from pathlib import Path

from ..core.dialogue_rast import Dialogue
from ..core.edits_rast import RewriteResult
from ..data.output import json_text

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


class TrainingLog:
    """JSON Lines that only grow. The file is opened for each row, so it can be moved away while the server runs."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".gz"):
            raise ValueError(f"--log {path}: the log is JSON Lines, so name it like fallback.jsonl.")
        self._path, self._lock = path, threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a+b", opener=_private) as file:
            file.seek(0)
            if first := file.readline():
                self._check(first)
                file.seek(-1, os.SEEK_END)
                # An editor may have dropped the last line break.
                file.write(b"" if file.read() == b"\n" else b"\n")

    def add(self, dialogue: Dialogue, draft: RewriteResult, rewrite: str, model: str | None) -> None:
        """A row that cannot be written costs no request its answer, and leaves no part of itself behind."""
        row = {"context": list(dialogue.context), "utterance": dialogue.utterance, "rewrite": rewrite}
        extra = {"draft": draft.text, "draft_confidence": round(draft.confidence, 4), "draft_model": model}
        line = (json_text({**row, **extra, "format_version": FORMAT_VERSION}) + "\n").encode()
        try:
            with self._lock, open(self._path, "ab", buffering=0, opener=_private) as file:
                if (written := file.write(line)) < len(line):
                    file.truncate(file.tell() - written)
                    raise OSError("the disk is full")
        except OSError as error:
            logger.warning("A row was not written to %s: %s.", self._path, error.strerror or error)

    def _check(self, line: bytes) -> None:
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        if not isinstance(row, dict) or not {"utterance", "rewrite"} <= set(row):
            raise ValueError(f"--log {self._path} holds something other than labelled rows: name another file.")
        if row.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise ValueError(f"--log {self._path} has format version {row['format_version']}: name another file.")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
