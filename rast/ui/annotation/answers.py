"""A file's rows and the answers given for them, on any page. The file itself is never written."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...data.columns import Columns, plain_name
from ...data.files import FileOptions, numbered_rows
from ...data.journal import Journal
from ...data.rows import Row
from .matching import Identity, digest, identify, is_same, match_answers, numbered_digests
from .speakers import read_speakers

_WAIT_SECONDS, _LONGEST_ID = 20, 100


class ConflictError(ValueError):
    """Someone else has saved the row since it was opened. A save with this `stamp` replaces their answer."""

    def __init__(self, answer: Row, message: str = "") -> None:
        super().__init__(
            message or f"Someone else has saved this row as “{answer['rewrite']}”. Save again to replace that."
        )
        self.stamp = digest(answer)


class Answers:
    """An answer belongs to a row's text and id, so the file may be sorted, grow or be corrected between sittings.

    A row's name in `names` is the same for any server on the file.
    """

    # The journal's kind, and the word in its default name.
    _KIND, _SUFFIX = "annotations", "answers"

    def __init__(self, source: Path, options: FileOptions, answers: Path | None = None) -> None:
        self._options = options
        # With no context there is nothing to restore.
        rows = [
            (line, row)
            for line, row in numbered_rows(source, options)
            if row["utterance"].strip() and "".join(row["context"]).strip()
        ]
        if not rows:
            raise ValueError(f"{source} has no row with a context to label.")
        self._lines, self.rows = [line for line, _ in rows], [row for _, row in rows]
        self._journal = Journal(answers or source.with_name(f"{source.name}.{self._SUFFIX}.jsonl"), self._KIND)
        self.source, self.path = source, self._journal.path
        self.locks = self.path.resolve().with_name(f".{self.path.resolve().name}.locks")
        self.ids = [self._id(row) for row in self.rows]
        self._identities = identify([self.turns(index) for index in range(len(rows))], self.ids)
        self.names = numbered_digests([identity[:2] for identity in self._identities])
        self._match()

    def turns(self, index: int) -> tuple[str, ...]:
        return (*self.rows[index]["context"], self.rows[index]["utterance"])

    def speakers(self, index: int) -> Sequence[str | None]:
        return self._speakers.get(self._lines[index], ())

    def answer(self, index: int) -> Row | None:
        return None if index in self._changed else self._answers.get(index)

    def outdated(self, index: int) -> Row | None:
        """The answer that was given before the row's text changed."""
        return self._answers.get(index) if index in self._changed else None

    def stamp(self, index: int) -> str:
        """Changes with the row's answer."""
        return digest(self._answers.get(index))

    @property
    def done(self) -> int:
        return len(self._answers) - len(self._changed)

    def latest(self, count: int) -> list[int]:
        """The rows that were saved last, in the order of saving."""
        indices = {answer["key"]: index for index, answer in list(self._answers.items())}
        return [indices[key] for key in list(self._journal.records) if key in indices][-count:]

    def prepare(self) -> None:
        """Fail now if answers cannot be saved, and tie answers without an id to the equal rows that they are on."""
        try:
            self._journal.check_writable()
            with self._alone():
                for index in self._by_order():
                    self._add(index, self._answers[index])
        except OSError as error:
            raise OSError(
                f"Cannot keep answers in {self.path} ({error.strerror or error}): name another file with --answers."
            ) from error

    def refresh(self) -> None:
        """Take in what another server has saved."""
        with self._alone():
            pass

    def title(self, index: int) -> str:
        return f"row {index + 1}" + f" (id {self.ids[index]})" * (self.ids[index] is not None)

    @cached_property
    def _speakers(self) -> dict[int, list[str | None]]:
        return read_speakers(self.source, self._options)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """No other thread or server writes meanwhile, and what they wrote before is known."""
        with FileLock(self.locks / "answers", timeout=_WAIT_SECONDS):
            if self._journal.refresh():
                self._match()
            yield

    def _match(self) -> None:
        records = self._journal.records
        answers = {key: Identity.of(record) for key, record in records.items()}
        keys = match_answers(self._identities, list(answers.values()))
        self._changed = {i for i, key in keys.items() if not is_same(answers[key].turns, self._identities[i].turns)}
        self._answers = {index: records[key] for index, key in keys.items()}

    def _add(self, index: int, answer: Row) -> None:
        row, old = self._identities[index], self._answers.get(index)
        key = old["key"] if old else row.key
        # An equal row that stood here before may have the key.
        while not old and key in self._journal.records:
            key += "+"
        own = {} if row.id is None else {"id": self.ids[index], "repeated": row.repeated}
        self._journal.add(key, **{name: value for name, value in (answer | own).items() if name != "key"})
        self._answers[index] = self._journal.records[key]
        self._changed.discard(index)

    def _by_order(self) -> list[int]:
        repeated = (index for index, row in enumerate(self._identities) if row.repeated and row.id is not None)
        return [index for index in repeated if (answer := self.answer(index)) and "id" not in answer]

    def _orphans(self) -> list[Row]:
        matched = {answer["key"] for answer in self._answers.values()}
        return [answer for key, answer in self._journal.records.items() if key not in matched]

    def _id(self, row: Row) -> str | int | None:
        """The `id` column, or else a chat log's conversation."""
        value = row[column] if (column := id_column(row)) else self._value(row, "conversation_id")
        # A column named `conversation` may also hold the messages.
        return value if isinstance(value, str | int) and 0 < len(str(value).strip()) <= _LONGEST_ID else None

    def _value(self, row: Row, name: str) -> Any:
        renames = {ours: theirs for ours, theirs in self._options.columns.items() if ours == name}
        columns = Columns(row, renames, ())
        return columns.value(row, name) if name in columns else None


def id_column(row: Row) -> str | None:
    return next((name for name in row if plain_name(name) == "id"), None)
