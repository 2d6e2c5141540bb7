"""What the grading page does. The browser knows a rewrite by its digest, and never learns whose it is."""

from collections.abc import Collection
from html import escape
from typing import Any

from ..annotation.board import context
from ..annotation.matching import digest
from ..annotation.queue import Queue
from .grades import Grades

_CHANGED = "This row or a rewrite has changed since it was graded. Grade it again."


class Sitting(Queue[dict[str, Any]]):
    store: Grades

    def __init__(self, store: Grades) -> None:
        if not store.differing:
            raise ValueError("The two systems agree on every row, so there is nothing to grade.")
        super().__init__(store, store.differing)

    def open(self, place: int, visitor: str = "") -> dict[str, Any]:
        store, index = self.store, self.order[place % len(self.order)]
        store.refresh()
        # Before the grade, so that one which arrives in between is not replaced unseen.
        seen = store.stamp(index)
        (*turns, utterance), pair, grade = store.turns(index), store.pairs[index], store.answer(index)
        done, total = store.done, len(self.order)
        facts = [f"{done} of {total} graded", store.title(index), *["this one is graded"] * bool(grade)]
        return {
            "row": store.names[index],
            "board": context((escape(turn.strip()) for turn in turns), store.speakers(index)),
            "utterance": utterance,
            "rewrites": list(pair.values()),
            "shown": [digest(text) for text in pair.values()],
            "better": [digest(text) for system, text in pair.items() if grade and system in grade["better"]],
            "status": " · ".join(facts + ["all are done: add --report to the command"] * (done == total)),
            "seen": seen,
            "taken": not self.claims.take(visitor, store.names[index]),
            "warning": _CHANGED if store.outdated(index) else "",
        }

    def save(self, row: str, shown: Collection[str], better: Collection[str], seen: str) -> dict[str, Any]:
        """Return the arguments of the save that takes this one back."""
        index = self.order[self.place(row)]
        names = {system: digest(text) for system, text in self.store.pairs[index].items()}
        if {*shown, *better} != set(names.values()):
            raise ValueError("A rewrite has changed since this row was shown: reload the page.")
        old, stamp = self.store.save(index, [system for system in names if names[system] in better], seen)
        return {
            "row": row,
            "shown": shown,
            "better": [names[system] for system in names if system in old],
            "seen": stamp,
        }
