"""Write the answers in our row format, or in DIR's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...data.columns import is_dialogue_column, plain_name
from ...data.output import write_json, write_rows
from ...data.rows import Row
from .draft import CATEGORIES, Action, units_of
from .store import Store, saved_draft

FORMAT_VERSION = 1
_FIELDS = ("context", "utterance", "rewrite", "category", "suggestion", "accepted", "hand_input")


def export_answers(store: Store, path: Path, form: str) -> int:
    """Return the number of rows written."""
    if path.resolve() in (store.source.resolve(), store.path.resolve()):
        raise ValueError(f"{path} is being labelled, or holds the answers: export to another file.")
    if not (count := sum(1 for _ in store.answered())):
        raise ValueError(f"There are no answers in {store.path} yet.")
    if form == "dir":
        write_json(_dialogues(store), path)
    else:
        write_rows(_rows(store), path)
    return count


def _rows(store: Store) -> Iterator[Row]:
    for row, answer in store.answered():
        # The user's columns stay, under another name where theirs would be read in place of ours.
        own = {
            f"source_{name}" if plain_name(name) in _FIELDS or is_dialogue_column(name) else name: value
            for name, value in row.items()
            if name not in _FIELDS[:2]
        }
        yield own | {name: answer[name] for name in _FIELDS}


def _dialogues(store: Store) -> list[Row]:
    """A row whose turns open another's is part of the same dialogue."""
    dialogues: list[list[Row]] = []
    open_turns: dict[tuple[str, ...], list[Row]] = {}
    for row, answer in sorted(store.answered(), key=lambda pair: -len(pair[1]["context"])):
        texts, db_id = (*answer["context"], answer["utterance"]), str(row.get("db_id") or "")
        if not open_turns.get((db_id, *texts)):
            dialogues.append([_context_turn(text, index, db_id) for index, text in enumerate(texts)])
            for index, turn in enumerate(dialogues[-1]):
                open_turns.setdefault((db_id, *texts[: index + 1]), []).append(turn)
        open_turns[(db_id, *texts)].pop().update(_answered_turn(answer), query=str(row.get("query") or ""))
    return [
        {"dialog_idx": index, "format_version": FORMAT_VERSION, "rewrite_turn": turns}
        for index, turns in enumerate(dialogues)
    ]


def _context_turn(text: str, index: int, db_id: str) -> Row:
    tokens = [unit.text for unit in units_of(text)]
    said = {"db_id": db_id, "turn_idx": index, "raw_utt": text, "raw_utt_tok": tokens, "re_utt_tok": tokens}
    return said | {"is_rewritten": False, "query": "", "action": [], "useHandInput": False, "annotated": False}


def _answered_turn(answer: Row) -> Row:
    draft = saved_draft(answer)
    tokens = [unit.text for unit in units_of(answer["rewrite" if answer["hand_input"] else "utterance"])]
    for first, stop, words in reversed(draft.actions):
        tokens[first:stop] = map(draft.word_text, words)
    kind = CATEGORIES.index(answer["category"]) if answer["category"] else None
    actions = [_action(action, kind) for action in draft.actions]
    return {
        "re_utt": answer["rewrite"],
        "re_utt_tok": tokens,
        "is_rewritten": answer["rewrite"] != answer["utterance"],
        "action": [{"action": "hand", "type": kind}] if answer["hand_input"] else actions,
        "useHandInput": answer["hand_input"],
        "annotated": True,
    }


def _action(action: Action, kind: int | None) -> dict[str, Any]:
    first, stop, words = action
    pack = [{"keyword": word} if isinstance(word, str) else {"turnId": word[0], "tokId": word[1]} for word in words]
    if stop > first:
        return {"action": "substitute", "type": kind, "substitutionPack": list(range(first, stop)), "contextPack": pack}
    return {"action": "insert", "type": kind, "insertBefore": first, "contextPack": pack}
