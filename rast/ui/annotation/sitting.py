"""What the labelling page does, apart from showing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...core.edits_rast import RewriteResult
from ...core.units_rast import has_han
from ...data.predicting import predict
from .draft import Draft
from .store import Store, saved_draft

if TYPE_CHECKING:
    from ...inference.rewriter import Rewriter

_ENGLISH = "the a 's of and or with in for from by that which who is are have not except ,".split()
_CHINESE = "的 是 和 在 有 了 不 吗 呢 ，".split()


@dataclass(frozen=True)
class View:
    """One visitor's place in the queue, and the drafts that undo goes back through."""

    place: int
    drafts: tuple[Draft, ...]
    suggestion: RewriteResult | None
    typed: str = ""
    category: str | None = None

    def then(self, draft: Draft) -> "View":
        return replace(self, drafts=(*self.drafts, draft))

    def undo(self) -> "View":
        return replace(self, drafts=self.drafts[:-1] or self.drafts)


class Sitting:
    def __init__(
        self, store: Store, rewriter: "Rewriter | None", uncertain_first: bool = False, keywords: Sequence[str] = ()
    ) -> None:
        self.store, self._rewriter, self._keywords = store, rewriter, keywords
        self.order = list(range(len(store.rows)))
        if uncertain_first and rewriter:
            waiting = [index for index in self.order if not store.answer(index)]
            results = predict(rewriter.rewrite_batch, [store.rows[index] for index in waiting])
            certainty = {index: abs(result.score - 0.5) for index, result in zip(waiting, results, strict=True)}
            self.order.sort(key=lambda index: certainty.get(index, -1))

    def keywords(self, draft: Draft) -> list[str]:
        return list(dict.fromkeys([*self._keywords, *(_CHINESE if has_han(draft.turns[-1]) else _ENGLISH)]))

    def open(self, place: int) -> View:
        """Start from the row's answer, else from the file's rewrite, else from the model's."""
        index = self.order[place := place % len(self.order)]
        plain = Draft(self.store.turns(index))
        suggestion = self._rewriter.rewrite(plain.turns) if self._rewriter else None
        if answer := self.store.answer(index):
            typed = answer["rewrite"] * answer["hand_input"]
            category = answer["category"] if answer["rewrite"] != answer["utterance"] else None
            return View(place, (plain, saved_draft(answer)), suggestion, typed, category)
        if given := self.store.given_rewrite(index):
            return View(place, (plain,), suggestion, given)
        return View(place, (plain, Draft.from_edits(plain.turns, suggestion.edits if suggestion else ())), suggestion)

    def next_open(self, after: int = -1) -> View:
        """The next row without an answer, or the one at `after` if there is none."""
        places = ((after + step) % len(self.order) for step in range(1, len(self.order) + 1))
        return self.open(next((place for place in places if not self.store.answer(self.order[place])), after))

    def click(self, view: View, button: Mapping[str, Any]) -> View:
        draft, index = view.drafts[-1], int(button["index"])
        match button["kind"]:
            case "strike" if 0 <= index < len(draft.units):
                draft = draft.strike(index)
            case "gap" if 0 <= index <= len(draft.units):
                draft = draft.point(index)
            case "keyword":
                draft = draft.add(self.keywords(draft)[index])
            case "word":
                draft = draft.add((int(button["turn"]), index), run=bool(button.get("run")))
        return view.then(draft)

    def save(self, view: View, typed: str, category: str | None) -> View:
        suggestion = view.suggestion.text if view.suggestion else None
        self.store.save(self.order[view.place], view.drafts[-1], typed, category, suggestion)
        return self.next_open(view.place)
