"""The histories of a chat log, whose conversations may be interleaved."""

import json
import sqlite3
from typing import Any

from ..core.dialogue_rast import Dialogue

_ROLES = {
    **dict.fromkeys(("user", "human", "customer", "用户", "客户"), "user"),
    **dict.fromkeys(("assistant", "agent", "bot", "ai", "助手", "客服"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function", "系统"), "other"),
}
# More than a window of 512 tokens can hold.
_RECENT_TURNS = 256


class ChatLog:
    """Keeps the turns in a temporary database, which spills to disk, so that memory stays flat."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE turns (chat TEXT, turn INTEGER, text TEXT, PRIMARY KEY (chat, turn))")

    def close(self) -> None:
        self._database.close()

    def add(self, conversation: Any, role: str, text: str) -> Dialogue | None:
        """Record a message. A user's message comes back with its context."""
        kind = _ROLES.get(role.strip().lower())
        if kind is None:
            raise ValueError(f"unknown role '{role:.40}'; use user, assistant or system")
        if conversation is None or not str(conversation).strip():
            raise ValueError("the conversation id is empty")
        chat, run = json.dumps(str(conversation).strip()), self._database.execute
        (count,) = run("SELECT coalesce(max(turn) + 1, 0) FROM turns WHERE chat = ?", (chat,)).fetchone()
        context = [""] * count
        if kind == "user":
            spoken = """SELECT turn, text FROM turns WHERE chat = ? AND text != '""' ORDER BY turn"""
            for order in ("LIMIT 1", f"DESC LIMIT {_RECENT_TURNS}"):
                for turn, earlier in run(f"{spoken} {order}", (chat,)):
                    context[turn] = json.loads(earlier)
        run("INSERT INTO turns VALUES (?, ?, ?)", (chat, count, json.dumps("" if kind == "other" else text)))
        return Dialogue(context, text) if kind == "user" else None
