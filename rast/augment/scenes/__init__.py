"""Dialogues from the model-written scene files beside this one. See docs/training.md for their format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from ...data.rows import Row
from ...tagging.lexicon import content_words

_FOLDER = Path(__file__).parent
_SLOT = re.compile(r"\{([a-z_]+)(\d?)(?:\.(\d))?\}")
_CHOICE = re.compile(r"\(([^()]*/[^()]*)\)")
_EDIT = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")
# How often a scene is played: a fixed one only to put it after others.
_PLAYS, _FIXED_PLAYS = 40, 3
_AFTER_ANOTHER = 0.3


class Turn(NamedTuple):
    utterance: str
    rewrite: str
    answer: str


def scene_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.txt"))


def scene_rows(name: str, random: Random) -> list[Row]:
    """Rows from the bundled file of this name, or from a path. A dialogue's opening is a change of topic."""
    path = _FOLDER / f"{name}.txt" if name in scene_names() else Path(name)
    if not path.is_file():
        raise FileNotFoundError(f"Unknown scenes '{name}': give a file or one of {', '.join(scene_names())}.")
    slots, scenes = _parse(path.read_text(encoding="utf-8-sig"))
    try:
        return [row for number in range(len(scenes)) for row in _rows(number, scenes, slots, random)]
    except LookupError as error:
        raise ValueError(f"{path}: a scene uses a slot, or a form of one, that is not defined: {error}.") from None


def _parse(text: str) -> tuple[dict[str, list[str]], list[list[str]]]:
    slots: dict[str, list[str]] = {}
    scenes: list[list[str]] = [[]]
    for line in text.splitlines():
        if line.startswith("$"):
            name, _, values = line[1:].partition("=")
            slots.setdefault(name.strip(), []).extend(value.strip() for value in values.split("|"))
        elif not line.strip():
            scenes.append([])
        elif not line.startswith("#"):
            scenes[-1].append(line)
    return slots, [scene for scene in scenes if scene]


def _rows(number: int, scenes: Sequence[list[str]], slots: Mapping[str, list[str]], random: Random) -> Iterator[Row]:
    scene = scenes[number]
    for _ in range(_PLAYS if any(map(_SLOT.search, scene)) else _FIXED_PLAYS):
        others = [other for other in scenes if other is not scene] or [scene]
        before = _play(random.choice(others), slots, random)[: random.randint(1, 3)]
        turns = _play(scene, slots, random)
        # Some systems pass on only what the user said.
        answered = random.random() < 0.8
        for index, turn in enumerate(turns):
            lead_in = before if not index or random.random() < _AFTER_ANOTHER else []
            context = [text for said in lead_in + turns[:index] for text in (said.utterance, said.answer * answered)]
            # Without the answers, a turn may refer to nothing.
            if content_words([turn.rewrite]) <= content_words([*context, turn.utterance]):
                texts = {"context": list(filter(None, context)), "utterance": turn.utterance, "rewrite": turn.rewrite}
                yield {**texts, "dialogue_id": str(number)}


def _play(scene: Sequence[str], slots: Mapping[str, list[str]], random: Random) -> list[Turn]:
    """Lines that start with `?` are follow-ups, of which some are said, in any order. One that starts with `!` ends."""
    marked = {mark: [line[1:] for line in scene if line[0] == mark] for mark in "?!"}
    lines = [line for line in scene if line[0] not in marked]
    lines += random.sample(marked["?"], min(len(marked["?"]), random.randint(0 if marked["!"] else 2, 3)))
    lines += random.sample(marked["!"], min(len(marked["!"]), 1))
    drawn: dict[tuple[str, str], list[str]] = {}

    def choose(text: str) -> str:
        while _CHOICE.search(text):
            text = _CHOICE.sub(lambda match: random.choice(match[1].split("/")), text)
        return text

    def fill(match: re.Match[str]) -> str:
        name, copy, form = match.groups()
        if (name, copy) not in drawn:
            taken = [forms[0] for (other, _), forms in drawn.items() if other == name]
            fresh = [value for value in slots[name] if value.split(";")[0] not in taken]
            drawn[name, copy] = choose(random.choice(fresh or slots[name])).split(";")
        return _SLOT.sub(fill, drawn[name, copy][int(form or 0)])

    turns = []
    for line in lines:
        said, _, answer = _SLOT.sub(fill, choose(line)).partition(">>")
        turns.append(Turn(*(_tidy(text) for text in (_EDIT.sub(r"\1", said), _EDIT.sub(r"\2", said), answer))))
    return turns


def _tidy(text: str) -> str:
    text = re.sub(r" (?=[,.?!](?: |$))", "", " ".join(text.split())).replace("\\n", "\n")
    return text[0].upper() + text[1:] if re.match(r"[a-z]+\b(?![^ ,.?!'])", text) else text
