"""Which row a visitor gets next."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from .answers import Answers
from .claims import Claims

Opened = TypeVar("Opened")


class Queue(ABC, Generic[Opened]):
    """`order` has the store's index of the row at each place."""

    def __init__(self, store: Answers, order: list[int]) -> None:
        self.store, self.order, self.claims = store, order, Claims(store.locks)
        self._places = {store.names[index]: place for place, index in enumerate(order)}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    @abstractmethod
    def open(self, place: int, visitor: str = "") -> Opened: ...

    def name(self, place: int) -> str:
        return self.store.names[self.order[place]]

    def place(self, name: str) -> int:
        if name not in self._places:
            raise ValueError("This row has changed in the file, or has left it. Copy your work, and reload the page.")
        return self._places[name]

    def find(self, wanted: str) -> int:
        """The place of a row, given its number in the file, its id, or `id` and its id."""
        wanted, ids = wanted.strip(), [None if own is None else str(own) for own in self.store.ids]
        if re.fullmatch(r"[1-9][0-9]{0,9}", wanted) and int(wanted) <= len(ids):
            return self._place_of(int(wanted) - 1)
        for own in (wanted, wanted.removeprefix("id ").strip()):
            if own in ids:
                return self._place_of(ids.index(own))
        raise ValueError(f"There is no row “{wanted}”. Give a number from 1 to {len(ids)}, or an id.")

    def next_open(self, after: int = -1, visitor: str = "") -> Opened:
        """The next row without an answer, if possible one that nobody has open; or else the one at `after`."""
        waiting = self._waiting(after, visitor)
        return self.open(self._first_free(waiting, visitor, waiting[0] if waiting else after), visitor)

    def skip(self, place: int, visitor: str = "") -> Opened:
        """As `next_open`, but it always moves on."""
        waiting = [other for other in self._waiting(place, visitor) if other != place]
        return self.open(self._first_free(waiting, visitor, place + 1), visitor)

    def _place_of(self, index: int) -> int:
        if index not in self.order:
            raise ValueError(f"There is nothing to do for {self.store.title(index)}.")
        return self.order.index(index)

    def _waiting(self, after: int, visitor: str) -> list[int]:
        if visitor:
            self.store.refresh()
        places = ((after + step) % len(self.order) for step in range(1, len(self.order) + 1))
        return [place for place in places if not self.store.answer(self.order[place])]

    def _first_free(self, places: Sequence[int], visitor: str, otherwise: int) -> int:
        return next((p for p in places if not visitor or self.claims.take(visitor, self.name(p))), otherwise)
