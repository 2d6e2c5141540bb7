"""A file's rows and the answers given for them. The file itself is never written."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...data.columns import Columns
from ...data.files import FileOptions, read_rows
from ...data.journal import Journal
from .draft import CATEGORIES, Action, Draft

Row = dict[str, Any]


class Store:
    """An answer belongs to a row's text, so the file may be sorted or grow between sittings."""

    def __init__(self, source: Path, options: FileOptions, answers: Path | None = None) -> None:
        self._options = options
        # With no context there is nothing to restore.
        self.rows = [
            row for row in read_rows(source, options) if row["utterance"].strip() and "".join(row["context"]).strip()
        ]
        if not self.rows:
            raise ValueError(f"{source} has no row with a context to label.")
        self._journal = Journal(answers or source.with_name(f"{source.name}.answers.jsonl"), "annotations")
        self.source, self.path = source, self._journal.path
        seen: Counter[str] = Counter()
        self._keys = []
        for index in range(len(self.rows)):
            digest = hashlib.sha256(json.dumps(self.turns(index)).encode()).hexdigest()[:24]
            seen[digest] += 1
            self._keys.append(f"{digest}-{seen[digest]}")

    def turns(self, index: int) -> tuple[str, ...]:
        return (*self.rows[index]["context"], self.rows[index]["utterance"])

    def given_rewrite(self, index: int) -> str:
        """What the file itself says, if anything."""
        row = self.rows[index]
        columns = Columns(row, {k: v for k, v in self._options.columns.items() if k == "rewrite"}, ())
        return str(columns.value(row, "rewrite") or "") if "rewrite" in columns else ""

    def answer(self, index: int) -> Row | None:
        return self._journal.records.get(self._keys[index])

    @property
    def done(self) -> int:
        return sum(key in self._journal.records for key in self._keys)

    def save(self, index: int, draft: Draft, typed: str, category: str | None, suggestion: str | None) -> None:
        """`typed` wins over the draft."""
        by_hand = typed.strip() not in ("", draft.text.strip())
        rewrite = typed.strip() if by_hand else draft.text
        if not rewrite.strip():
            raise ValueError("The rewrite is empty. Undo, or type one.")
        complete = rewrite.strip() == draft.turns[-1].strip()
        if category == CATEGORIES[0] and not complete:
            raise ValueError(f"The utterance is changed, so it is not {category}: pick another category.")
        self._journal.add(
            self._keys[index],
            context=draft.turns[:-1],
            utterance=draft.turns[-1],
            rewrite=draft.turns[-1] if complete else rewrite,
            category=CATEGORIES[0] if complete else category,
            suggestion=suggestion,
            accepted=None if suggestion is None else rewrite.strip() == suggestion.strip(),
            hand_input=by_hand and not complete,
            actions=[] if by_hand or complete else draft.merged(),
        )

    def answered(self) -> Iterator[tuple[Row, Row]]:
        """Each answer with its row's own columns, in the file's order; then those whose row has left the file."""
        records = self._journal.records
        yield from ((row, records[key]) for row, key in zip(self.rows, self._keys, strict=True) if key in records)
        known = set(self._keys)
        yield from (({}, record) for key, record in records.items() if key not in known)


def saved_draft(answer: Row) -> Draft:
    actions = (
        Action(first, stop, tuple(word if isinstance(word, str) else (word[0], word[1]) for word in words))
        for first, stop, words in answer["actions"]
    )
    return Draft((*answer["context"], answer["utterance"]), tuple(actions))
