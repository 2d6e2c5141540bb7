"""The labelling page's answers: a rewrite for each row."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...data.rows import Row
from .answers import Answers, ConflictError, id_column
from .draft import CATEGORIES, Draft, as_actions, units_of
from .matching import Identity, is_typo

logger = logging.getLogger(__name__)

_NAMED = 10


class Store(Answers):
    def given_rewrite(self, index: int) -> str:
        """What the file itself says, if anything."""
        return str(self._value(self.rows[index], "rewrite") or "")

    def carried(self, index: int) -> Row | None:
        """An outdated answer with the row's present text, if only a typo was fixed and the answer can follow."""
        old, row = self.outdated(index), self._identities[index]
        if not old or row.id is None or Identity.of(old).id != row.id or not is_typo(Identity.of(old).turns, row.turns):
            return None
        draft = saved_draft(old)
        counts = [[len(units_of(turn)) for turn in turns] for turns in (draft.turns, row.turns)]
        if not old["hand_input"] and counts[0] == counts[1]:
            rewrite = replace(draft, turns=row.turns).text
        elif old["hand_input"] and not any(word in old["rewrite"] for word in missing_words(draft.turns, row.turns)):
            rewrite = old["rewrite"]
        else:
            return None
        return old | {"context": row.turns[:-1], "utterance": row.turns[-1], "rewrite": rewrite}

    def save(
        self, index: int, draft: Draft, typed: str, category: str | None, suggestion: str | None, seen: str = ""
    ) -> None:
        """`typed` wins over the draft. `seen` is the row's `stamp` when it was opened."""
        by_hand = typed.strip() not in ("", draft.text.strip())
        rewrite = typed.strip() if by_hand else draft.text
        if not rewrite.strip():
            raise ValueError("The rewrite is empty. Undo, or type one.")
        complete = rewrite.strip() == draft.turns[-1].strip()
        if category == CATEGORIES[0] and not complete:
            raise ValueError(f"The utterance is changed, so it is not {category}: pick another category.")
        answer = {
            "context": draft.turns[:-1],
            "utterance": draft.turns[-1],
            "rewrite": draft.turns[-1] if complete else rewrite,
            "category": CATEGORIES[0] if complete else category,
            "suggestion": suggestion,
            "accepted": None if suggestion is None else rewrite.strip() == suggestion.strip(),
            "hand_input": by_hand and not complete,
            "actions": [] if by_hand or complete else draft.merged(),
        }
        with self._alone():
            other = self.answer(index) if seen and seen != self.stamp(index) else None
            if other and any(other[name] != answer[name] for name in ("rewrite", "category")):
                raise ConflictError(other)
            self._add(index, answer)

    def answered(self) -> Iterator[tuple[Row, Row]]:
        """Each answer with its row's own columns, in the file's order; then those whose row has left the file."""
        for index, row in enumerate(self.rows):
            if answer := self.answer(index) or self.carried(index):
                yield row, answer
        column = id_column(self.rows[0])
        in_use = {None, *(identity.id for identity in self._identities)}
        for answer in self._orphans():
            yield ({column: answer["id"]} if column and Identity.of(answer).id not in in_use else {}), answer

    def warn(self) -> None:
        """Say what has become of answers since the file changed."""
        carried = [index for index in sorted(self._changed) if self.carried(index)]
        for indices, text in (
            (carried, "A typo was fixed after these were saved. The export has the fix; check them on the page"),
            (
                sorted(self._changed - {*carried}),
                "These changed after they were saved, and are left out of the export until they are saved again",
            ),
            (self._by_order(), "These repeat another row and were saved without an id, so they go by the file's order"),
        ):
            if indices:
                rows = ", ".join(map(self.title, indices[:_NAMED])) + ", ..." * (len(indices) > _NAMED)
                logger.warning("%s: %s.", text, rows)
        if count := len(self._orphans()):
            logger.warning("Answers whose row is no longer in %s come last in the export: %d.", self.source, count)


def saved_draft(answer: Row) -> Draft:
    return Draft((*answer["context"], answer["utterance"]), as_actions(answer["actions"]))


def missing_words(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The words of each old turn that the new one lacks."""
    kept = [{unit.text for unit in units_of(turn)} for turn in new]
    return [unit.text for turn, own in zip(old, kept, strict=True) for unit in units_of(turn) if unit.text not in own]
