"""Two systems' rewrites of a file's rows, and which of each pair was found better."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from ...data.files import FileOptions
from ...data.rows import Row
from ..annotation.answers import Answers, ConflictError
from ..annotation.matching import digest

logger = logging.getLogger(__name__)


class Grades(Answers):
    """A grade counts only for the texts that were shown. It names its systems, so their order and the seed may change.

    A record's `better` has the better system, both for a tie, or none for a grade that was taken back.
    """

    _KIND = _SUFFIX = "grades"

    def __init__(self, source: Path, options: FileOptions, systems: Sequence[str], answers: Path | None = None) -> None:
        self.systems = systems
        # For each row of the sample, in the seeded order: each system's rewrite, in the order shown.
        self.pairs: dict[int, dict[str, str]] = {}
        super().__init__(source, options, answers)

    def draw(self, rewrite: Callable[[str, list[int]], list[str]], seed: int = 0, limit: int | None = None) -> None:
        """`rewrite` takes a system and indices of rows. The order is by digest, so that sorting the file keeps it."""
        sample = sorted(range(len(self.rows)), key=lambda index: digest([seed, self.names[index]]))[:limit]
        texts = {system: rewrite(system, sample) for system in self.systems}
        for place, index in enumerate(sample):
            sides = sorted(self.systems, key=lambda system: digest([seed, self.names[index], system]))
            self.pairs[index] = {system: texts[system][place].strip() for system in sides}

    @property
    def differing(self) -> list[int]:
        return [index for index, pair in self.pairs.items() if len(set(pair.values())) > 1]

    @property
    def done(self) -> int:
        return sum(bool(self.answer(index)) for index in self.pairs)

    def answer(self, index: int) -> Row | None:
        grade = super().answer(index)
        return grade if grade and grade["better"] and grade["rewrites"] == self.pairs.get(index) else None

    def outdated(self, index: int) -> Row | None:
        """The grade that was given before the row or a rewrite changed."""
        grade = self._answers.get(index)
        return grade if grade and grade["better"] and not self.answer(index) else None

    def save(self, index: int, better: Sequence[str], seen: str = "") -> tuple[list[str], str]:
        """`seen` is the row's `stamp` when it was opened. Return the `better` that it had, and its new stamp."""
        *context, utterance = self.turns(index)
        grade = {"context": context, "utterance": utterance, "rewrites": self.pairs[index], "better": sorted(better)}
        with self._alone():
            other = self._answers.get(index) if seen and seen != self.stamp(index) else None
            if other and other["better"] and any(other[name] != grade[name] for name in ("rewrites", "better")):
                raise ConflictError(other, "Someone else has graded that row otherwise. A new choice replaces theirs.")
            old = self.answer(index)
            self._add(index, grade)
            return old["better"] if old else [], self.stamp(index)

    def warn(self) -> None:
        if count := sum(bool(grade["better"]) for grade in self._journal.records.values()) - self.done:
            logger.warning(
                "Grades that do not count, as their row or a rewrite has changed or is outside the sample: %d.", count
            )

    def _match(self) -> None:
        for grade in self._journal.records.values():
            if set(grade["rewrites"]) != set(self.systems):
                systems = " and ".join(sorted(grade["rewrites"]))
                raise ValueError(f"{self.path} holds grades of {systems}: name another file with --answers.")
        super()._match()
