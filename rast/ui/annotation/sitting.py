"""What the labelling page does, apart from showing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...core.edits_rast import RewriteResult
from ...core.units_rast import has_han
from ...data.predicting import predict
from .draft import Draft
from .queue import Queue
from .store import Store, missing_words, saved_draft

if TYPE_CHECKING:
    from ...inference.rewriter import Rewriter

_ENGLISH = "the a 's of and or with in for from by that which who is are have not except ,".split()
_CHINESE = "的 是 和 在 有 了 不 吗 呢 ，".split()


@dataclass(frozen=True)
class View:
    """One visitor's place in the queue, and the drafts that undo goes back through.

    `seen` is the stamp of the row's answer when it was opened, and `taken` is whether someone else has it open.
    """

    place: int
    drafts: tuple[Draft, ...]
    suggestion: RewriteResult | None
    typed: str = ""
    category: str | None = None
    visitor: str = ""
    seen: str = ""
    taken: bool = False
    warning: str = ""

    def then(self, draft: Draft) -> "View":
        return replace(self, drafts=(*self.drafts, draft))

    def undo(self) -> "View":
        return replace(self, drafts=self.drafts[:-1] or self.drafts)


class Sitting(Queue[View]):
    store: Store

    def __init__(
        self, store: Store, rewriter: "Rewriter | None", uncertain_first: bool = False, keywords: Sequence[str] = ()
    ) -> None:
        self._rewriter, self._keywords = rewriter, keywords
        order = list(range(len(store.rows)))
        if uncertain_first and rewriter:
            waiting = [index for index in order if not store.answer(index)]
            results = predict(rewriter.rewrite_batch, [store.rows[index] for index in waiting])
            certainty = {index: abs(result.score - 0.5) for index, result in zip(waiting, results, strict=True)}
            order.sort(key=lambda index: certainty.get(index, -1))
        super().__init__(store, order)

    def keywords(self, draft: Draft) -> list[str]:
        return list(dict.fromkeys([*self._keywords, *(_CHINESE if has_han(draft.turns[-1]) else _ENGLISH)]))

    def open(self, place: int, visitor: str = "") -> View:
        """Start from the row's answer, else from the file's rewrite, else from the model's."""
        store, index = self.store, self.order[place := place % len(self.order)]
        view = View(place, (plain := Draft(store.turns(index)),), None, visitor=visitor)
        if visitor:
            store.refresh()
            view = replace(view, seen=store.stamp(index), taken=not self.claims.take(visitor, self.name(place)))
        answer, old = store.answer(index) or store.carried(index), store.outdated(index)
        view = replace(view, warning=_changed(saved_draft(old).turns, plain.turns) if old else "")
        try:
            view = replace(view, suggestion=self._rewriter.rewrite(plain.turns) if self._rewriter else None)
        except (ValueError, OSError) as error:
            if not visitor:
                raise
            view = replace(view, warning=f"{view.warning} There is no suggestion. {error}".strip())
        if given := answer or old:
            view = replace(view, category=given["category"] if given["rewrite"] != given["utterance"] else None)
            if answer and not answer["hand_input"]:
                return view.then(replace(plain, actions=saved_draft(answer).actions))
            return replace(view, typed=given["rewrite"] if given["rewrite"] != given["utterance"] else "")
        if typed := store.given_rewrite(index):
            return replace(view, typed=typed)
        return view.then(Draft.from_edits(plain.turns, view.suggestion.edits if view.suggestion else ()))

    def click(self, view: View, button: Mapping[str, Any]) -> View:
        draft, index = view.drafts[-1], int(button["index"])
        match button["kind"]:
            case "strike" if 0 <= index < len(draft.units):
                draft = draft.strike(index)
            case "gap" if 0 <= index <= len(draft.units):
                draft = draft.point(index)
            case "keyword":
                draft = draft.add(button.get("text") or self.keywords(draft)[index])
            case "word":
                draft = draft.add((int(button["turn"]), index), run=bool(button.get("run")))
        return view.then(draft)

    def save(self, view: View, typed: str, category: str | None) -> View:
        suggestion = view.suggestion.text if view.suggestion else None
        self.store.save(self.order[view.place], view.drafts[-1], typed, category, suggestion, view.seen)
        return self.next_open(view.place, view.visitor)


def _changed(old: Sequence[str], new: Sequence[str]) -> str:
    gone, added = (" ".join(missing_words(*pair)[:12]) for pair in ((old, new), (new, old)))
    words = f" It had “{gone}”." * bool(gone) + f" It now has “{added}”." * bool(added)
    return f"This row changed in the file after it was saved.{words} Check the answer, and save it again."
