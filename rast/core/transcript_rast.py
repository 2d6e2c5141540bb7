"""Read a conversation that was pasted as text."""

import json
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from .dialogue_rast import ASSISTANT, IGNORE, USER, Roles, find_role, split_row

# Transcripts use these as speakers, though no API has them as roles.
_SPEAKERS = {
    **dict.fromkeys(("you", "me", "q", "question", "你", "您", "我", "问"), USER),
    **dict.fromkeys(("a", "answer", "答"), ASSISTANT),
}
# These also open ordinary lines, as in `Model: XPS 13`, so a less doubtful name for the same speaker rules them out.
_DOUBT = {
    **dict.fromkeys(("you", "gpt", "chatgpt", "claude", "gemini", "copilot"), 1),
    **dict.fromkeys(({*_SPEAKERS} - {"you"}) | {"model", "agent", "customer", "客户", "客服"}, 2),
}
_TIME = r"(?:[\[(]\d[\d :./,TZAPMapm-]{3,30}[\])]|\d\d?:\d\d(?::\d\d)?(?:[ ]?[AP]M)?)"
_LABEL = re.compile(
    rf"""^(?P<indent>[ \t]*+)(?:{_TIME}[ ])?(?P<heading>\#{{1,6}}[ ])?(?P<bold>\*\*|__)?\[?
    (?P<name>[^\W\d_][\w.-]{{0,23}}?(?:[ ][\w.-]{{1,24}}?)??)(?P<said>[ ]said|[ ]?说)?\]?(?:[ ]{_TIME})?
    (?:(?(bold)(?P=bold))[ \t]*+(?P<colon>[:：])(?!//)  # User: and **User**:
    |[:：](?P=bold)  # **User:**
    |(?(bold)(?P=bold))[ \t]*+$  # a name alone on its line
    )[ \t]*+""",
    re.MULTILINE | re.VERBOSE,
)
# A fence that is never closed hides no speaker.
_CODE = re.compile(r"(?<![`~])(`{3,}+|~{3,}+)[^`\n]*+\n(?:(?!\1).)*+\1[ \t]*$", re.DOTALL | re.MULTILINE)
_RULE = re.compile(r"\s*(?:([-*_=—─])[ \t]*(?:\1[ \t]*){2,})?\s*")
_JSON = re.compile(r'\s*(?:(?:\[\s*){1,2}["{]|\{\s*")')


class _Label(NamedTuple):
    start: int
    end: int
    name: str
    role: str | None
    doubt: int


def parse_transcript(text: str, roles: Roles | None = None) -> list[Any]:
    """The turns of a text, as `parse_dialogue` and `read_messages` take them.

    The text is JSON, has turns that open with a speaker such as `User:`, or has one turn on each line.
    """
    text = text.removeprefix("\ufeff")
    if _JSON.match(text):
        return _from_json(text)
    text = re.sub(r"\r\n?", "\n", text)
    if not (labels := _speakers(text, roles)):
        return [line for line in text.strip().split("\n") if not _RULE.fullmatch(line)]
    ends = [label.start for label in labels[1:]] + [len(text)]
    turns = [(label.role, text[label.end : end]) for label, end in zip(labels, ends, strict=True)]
    if labels[0].role == ASSISTANT:
        # What an assistant answers is the user's, even if its label was not copied. Otherwise it is a title.
        turns.insert(0, (USER, _without_title(text[: labels[0].start])))
    return [
        {"role": "system" if role == IGNORE else role, "content": content}
        for role, said in turns
        if (content := _trimmed(said))
    ]


def _from_json(text: str) -> list[Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        kind = "list" if text.lstrip().startswith("[") else "object"
        raise ValueError(f"The conversation starts like a JSON {kind}, but is not one: {error}.") from None
    turns, utterance = split_row(value) if isinstance(value, Mapping) else (value, None)
    return [*turns] if utterance is None else [*turns, utterance]


def _speakers(text: str, roles: Roles | None) -> list[_Label]:
    """The labels that open a turn. None, if the text is no transcript."""
    labels = _labels(text, roles)
    for role in (USER, ASSISTANT):
        own = [label for label in labels if label.role == role]
        names = {label.name for label in own if not label.doubt}
        if own and not names:
            names = {min(own, key=lambda label: label.doubt).name}
        labels = [label for label in labels if label.role != role or label.name in names]
    if not any(label.role == ASSISTANT for label in labels) and (answerer := _answerer(labels)):
        labels = [label._replace(role=ASSISTANT) if label.name == answerer else label for label in labels]
    spoken = [label for label in labels if label.role in (USER, ASSISTANT)]
    if [label.name for label in spoken[1:]] == ["model"]:
        # Nobody answered it, so it is more likely a line of the question.
        spoken.pop()
    if not spoken:
        return []
    # A system prompt comes first. Further down, `System: Windows 10` is something that someone said.
    labels = [label for label in labels if label.role == IGNORE and label.start < spoken[0].start] + spoken
    opens = not _without_title(text[: labels[0].start]) and not labels[0].doubt
    return labels if opens or len({label.role for label in spoken}) == 2 else []


def _labels(text: str, roles: Roles | None) -> list[_Label]:
    """Whatever looks like a label outside code, and is indented no further than the first speaker."""
    masked = _CODE.sub(lambda code: "`" * len(code[0]), text)
    labels, first = [], None
    for found in _LABEL.finditer(masked):
        name = found["name"].lower()
        role = find_role(name, roles) or _SPEAKERS.get(name)
        is_bare = not (found["colon"] or found["bold"] or found["heading"])
        # `You` alone on a line is a label only where it opens the text; so is `## Model` among its like.
        if first is None and role and (not is_bare or not masked[: found.start()].strip()):
            first = found
        if first is None and is_bare:
            continue
        like = first or found
        if len(found["indent"]) > len(like["indent"]) + 1 or (_has_colon(like) and not _has_colon(found)):
            continue
        doubt = 0 if found["said"] or name in map(str.lower, roles or ()) else _DOUBT.get(name, int(is_bare))
        if role or _has_colon(found):
            labels.append(_Label(found.start(), found.end(), name, role, doubt))
    return labels


def _has_colon(label: re.Match[str]) -> bool:
    return label[0].rstrip("*_ \t").endswith((":", "："))


def _answerer(labels: list[_Label]) -> str | None:
    """A product's own name for its assistant stands between any two turns of the user's."""
    places = [index for index, label in enumerate(labels) if label.role == USER]
    gaps = [[label.name for label in labels[start + 1 : stop]] for start, stop in pairwise(places)]
    return next((name for name in gaps[0] if all(name in gap for gap in gaps)), None) if gaps else None


def _without_title(text: str) -> str:
    return _trimmed(re.sub(r"(?m)^#{1,6} .*", "", text))


def _trimmed(text: str) -> str:
    """Without the rules that set turns apart."""
    lines = text.split("\n")
    kept = [index for index, line in enumerate(lines) if not _RULE.fullmatch(line)]
    return "\n".join(lines[kept[0] : kept[-1] + 1]).strip() if kept else ""
