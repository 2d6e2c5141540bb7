"""A turn as passages: its sentences and list items, with what is Markdown and not text."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from .units_rast import LINE_BREAKS

PLAIN, STRESSED, MARK = range(3)

_THOUGHT = regex.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", regex.DOTALL)
_THOUGHT_END = regex.compile(r"</think(?:ing)?>")
_LINE = regex.compile(rf"[^{LINE_BREAKS}]+")
_FENCE = regex.compile(r"\s*(?:```+[^`]*|~~~+[^~]*)$")
_RULE = regex.compile(r"[\s|:]*+(?:[-*_=][\s|:]*+){3,}+$")
_PREFIX = regex.compile(
    r"""(?P<indent>\s\s++)?\s*+(?:>\s+)*(?P<heading>\#{1,6}\s+)?(?P<bullet>[-*+•]\s+|(?=\|))?
    (?:(?P<bold>\*\*)?(?P<number>[0-9]{1,2})(?:[.)]\s+|、|\.(?=\p{Han}))
    |(?=(?P<bold>\*\*)?(?:Step|Option|Day|Method|Plan|Tip)\s(?P<number>[0-9]{1,2})\b)|(?=(?P<bold>\*\*)))?""",
    regex.VERBOSE,
)
_INLINE = regex.compile(
    r"""(?P<mark>`++)(?P<stressed>[^`]{1,300})(?P<mark>`++)
    |https?://[^\s*`|)]++
    |(?P<mark>!?\[)(?P<stressed>[^][]{1,200})(?P<mark>\]\([^\s)]{1,500}\))
    |(?<!\w)(?P<mark>\[\^?[0-9]{1,3}(?:,\s?[0-9]{1,3})*\])
    |(?<![\w*])(?P<mark>\*)(?P<stressed>[^\s*](?:[^*]{0,200}[^\s*])?)(?P<mark>\*)(?![\w*])
    |(?<!\w)(?P<mark>_)(?P<stressed>[^\s_](?:[^_]{0,200}[^\s_])?)(?P<mark>_)(?!\w)
    |(?<!\w)(?P<mark>__)(?P<stressed>[^\s_]++\s[^_]{1,200})(?P<mark>__)(?!\w)
    |(?P<mark>\*\*++|~~|<br\s?/?>)""",
    regex.VERBOSE,
)
_BOLD = regex.compile(r"\*\*([^*]{1,200})\*\*")
_BAR = regex.compile(r"\|")
# Text may be cut here without cutting a unit.
_CUT = r"(?<!\p{GCB=Prepend})(?=\s|\p{Han}|\Z)"
_NEXT_CUT, _LAST_CUT = regex.compile(_CUT), regex.compile(rf"(?r){_CUT}(?!\Z)")
_PASSAGE = regex.compile(rf""".{{1,200}}?(?:[.!?。！？；][*"'”)]*{_CUT}|\Z)|.{{1,200}}{_CUT}|.+?{_CUT}|.+""")


class Passage(NamedTuple):
    start: int
    end: int
    item: int  # the number of the list item or table row that it belongs to, or 0
    is_head: bool  # whether it opens an item or is a heading


class Outline(NamedTuple):
    passages: list[Passage]
    styles: bytearray  # of each character of the turn
    is_whole: bool


def outline(turn: str, head: int, tail: int) -> Outline:
    """Reasoning blocks are left out. Of the rest, at most the first `head` and the last `tail` characters are read."""
    styles, passages = bytearray(len(turn)), list[Passage]()
    spoken = list(_spoken(turn))
    read = [part for start, end in spoken for part in _ends(turn, start, end, head, tail)]
    for start, end in read:
        passages += _passages(turn, start, end, styles)
    return Outline(passages, styles, read == spoken)


def _spoken(turn: str) -> Iterator[tuple[int, int]]:
    start = 0
    if "think" in turn:
        thoughts = list(_THOUGHT.finditer(turn))
        # Some chat templates open the block themselves, so only its end is in the answer.
        if bare := _THOUGHT_END.search(turn, 0, thoughts[0].start() if thoughts else len(turn)):
            start = bare.end()
        for thought in thoughts:
            yield start, thought.start()
            start = thought.end()
    yield start, len(turn)


def _ends(turn: str, start: int, end: int, head: int, tail: int) -> Iterator[tuple[int, int]]:
    if end - start <= head + tail:
        yield start, end
        return
    if cut := _LAST_CUT.search(turn, start, start + head):
        yield start, cut.start()
    if cut := _NEXT_CUT.search(turn, end - tail, end):
        yield cut.start(), end


def _passages(turn: str, start: int, end: int, styles: bytearray) -> Iterator[Passage]:
    in_code, items = False, _Items()
    for line in _LINE.finditer(turn, start, end):
        first, stop = line.span()
        if _FENCE.match(line[0]):
            in_code = not in_code
            continue
        if line[0].isspace():
            continue
        if in_code:
            body, is_head = first, False
            _paint(styles, (first, stop), STRESSED)
        elif _RULE.match(line[0]):
            items.restart_table()
            continue
        else:
            prefix = _PREFIX.match(turn, first, stop)
            assert prefix
            body, is_head = prefix.end(), items.add(prefix)
            _paint_inline(turn, first, stop, styles, is_row=turn.startswith("|", body))
            _paint(styles, prefix.span(), MARK)
        for passage in _PASSAGE.finditer(turn, body, stop):
            yield Passage(first, passage.end(), items.number, is_head)
            first, is_head = passage.end(), False


class _Items:
    """Follows the numbering of a turn's lists, line by line."""

    def __init__(self) -> None:
        self.number, self._kind = 0, ""

    def add(self, prefix: regex.Match[str]) -> bool:
        """Whether the line opens an item, a sub-item or a section."""
        is_listed = prefix["bullet"] is not None or bool(prefix["bold"] or prefix["number"])
        if prefix["indent"] and self.number:
            pass
        elif prefix["number"]:
            self.number = int(prefix["number"])
            self._kind = "section" if prefix["heading"] or prefix["bold"] else "number"
        elif prefix["heading"] or (not is_listed and self._kind != "section"):
            self.number, self._kind = 0, ""
        elif self._kind in ("", "bullet"):
            self.number, self._kind = self.number + 1, "bullet"
        return is_listed or bool(prefix["heading"])

    def restart_table(self) -> None:
        """The row above a rule was a header."""
        if self._kind == "bullet":
            self.number = 0


def _paint_inline(turn: str, start: int, end: int, styles: bytearray, is_row: bool) -> None:
    for bold in _BOLD.finditer(turn, start, end):
        _paint(styles, bold.span(1), STRESSED)
    for bar in _BAR.finditer(turn, start, end) if is_row else ():
        _paint(styles, bar.span(), MARK)
    for found in _INLINE.finditer(turn, start, end):
        for group, style in (("stressed", STRESSED), ("mark", MARK)):
            for span in found.spans(group):
                _paint(styles, span, style)


def _paint(styles: bytearray, span: tuple[int, int], style: int) -> None:
    styles[span[0] : span[1]] = bytes([style]) * (span[1] - span[0])
