"""The histories of a chat log, whose conversations may be interleaved."""

import json
import shlex
import sqlite3
from typing import Any

from ..core.dialogue_rast import IGNORE, USER, Dialogue, Roles, find_role, spoken
from .timestamps import runs_backwards

# More than a window of 512 tokens can hold.
_RECENT_TURNS = 256


class ChatLog:
    """Keeps the turns in a temporary database, which spills to disk, so that memory stays flat."""

    def __init__(self, roles: Roles | None = None) -> None:
        self._roles = roles
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE turns (chat TEXT, turn INTEGER, text TEXT, PRIMARY KEY (chat, turn))")
        self._database.execute("CREATE TABLE times (chat TEXT PRIMARY KEY, latest TEXT)")

    def close(self) -> None:
        self._database.close()

    def add(self, conversation: Any, role: str, text: Any, time: Any = None) -> Dialogue | None:
        """Record a message, whose text may be a list of parts. A user's message comes back with its context."""
        if not (known := find_role(role, self._roles)):
            name = role.strip()[:40]
            advice = f"; map it with --role {shlex.quote(name)}=user, =assistant or =ignore"
            raise ValueError(f"unknown role '{name}'{advice}" if name else "the role is empty")
        kind, text = spoken(known, text)
        if conversation is None or not str(conversation).strip():
            raise ValueError("the conversation id is empty")
        chat, run = json.dumps(str(conversation).strip()), self._database.execute
        if kind != IGNORE and time not in (None, ""):
            self._check_order(chat, str(time))
        (count,) = run("SELECT coalesce(max(turn) + 1, 0) FROM turns WHERE chat = ?", (chat,)).fetchone()
        context = [""] * count
        if kind == USER:
            said = """SELECT turn, text FROM turns WHERE chat = ? AND text != '""' ORDER BY turn"""
            for order in ("LIMIT 1", f"DESC LIMIT {_RECENT_TURNS}"):
                for turn, earlier in run(f"{said} {order}", (chat,)):
                    context[turn] = json.loads(earlier)
        run("INSERT INTO turns VALUES (?, ?, ?)", (chat, count, json.dumps(text)))
        return Dialogue(context, text) if kind == USER else None

    def _check_order(self, chat: str, time: str) -> None:
        for (stored,) in self._database.execute("SELECT latest FROM times WHERE chat = ?", (chat,)).fetchall():
            if runs_backwards(latest := json.loads(stored), time):
                raise ValueError(
                    f"the timestamps run backwards: {time:.40} follows {latest:.40} in this conversation. "
                    "Sort the log into time order, oldest first"
                )
        self._database.execute("REPLACE INTO times VALUES (?, ?)", (chat, json.dumps(time)))
