"""Which rows someone has open, on this server or on another."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

# An open page renews its claim, but a browser wakes a hidden one only once a minute.
_SECONDS = 180


class Claims:
    """A claim is a lock on a file in `folder`, so it ends with the server that holds it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._held: dict[str, tuple[BaseFileLock, float]] = {}

    def take(self, visitor: str, row: str) -> bool:
        """False if someone else has the row. Either way, the visitor gives up any other."""
        with self._lock:
            path, now = self._folder / row, time.monotonic()
            for name, (lock, since) in list(self._held.items()):
                if Path(lock.lock_file).name != row if name == visitor else now - since > _SECONDS:
                    self._drop(name)
            if visitor in self._held:
                lock = self._held[visitor][0]
            else:
                lock = FileLock(path, blocking=False, thread_local=False)
                try:
                    lock.acquire()
                except Timeout:
                    return False
            self._held[visitor] = lock, now
            return True

    def release(self, visitor: str) -> None:
        with self._lock:
            if visitor in self._held:
                self._drop(visitor)

    def _drop(self, visitor: str) -> None:
        lock, _ = self._held.pop(visitor)
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
