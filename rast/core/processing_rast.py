"""Dialogue to token ids within the window, and tags back to text."""

import threading
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .dialogue_rast import DialogueLike, parse_dialogue
from .edits_rast import Edit, Piece, apply_edits
from .excerpts_rast import choose_excerpts
from .hints_rast import Hinter
from .rendering_rast import render
from .settings_rast import Settings
from .units_rast import Unit, has_text, is_stop, iter_units, source_lines, unit_key
from .window_rast import Source, Turn, Window, Word

if TYPE_CHECKING:
    import torch

# A hash or a URL is one unit, and its first tokens say enough about it.
_UNIT_CHARACTERS, _UNIT_TOKENS = 48, 8
# Fast tokenizers change their own settings on each call.
_TOKENIZER_LOCK = threading.Lock()
_MASKS = ("slot_mask", "end_mask")

Array: TypeAlias = "torch.Tensor | np.ndarray"


def text_id(text: str) -> int:
    """A number that equal units share, by which decoding pools equal spans."""
    return zlib.crc32(unit_key(text).encode(errors="replace"))


class RastProcessor:
    """Each unit is tokenised alone, so it owns whole tokens under any tokenizer and never becomes a special one."""

    def __init__(self, config: Settings, tokenizer: Any) -> None:
        self.config, self.tokenizer = config, tokenizer
        self.opening_id = tokenizer.bos_token_id if tokenizer.cls_token_id is None else tokenizer.cls_token_id
        self.closing_id = tokenizer.eos_token_id if tokenizer.sep_token_id is None else tokenizer.sep_token_id
        if self.opening_id is None or self.closing_id is None:
            raise ValueError("The tokenizer needs opening and separating tokens, like BERT's [CLS] and [SEP].")
        self._pad = tokenizer.pad_token_id or 0
        self._token_ids = lru_cache(maxsize=1 << 16)(self._tokenise)

    def window(self, dialogue: DialogueLike, size: int | None = None) -> Window:
        """`size` is a smaller window than the model's, in tokens."""
        dialogue, size = parse_dialogue(dialogue), min(size or self.config.window, self.config.window)
        if not any(map(has_text, dialogue.context)) or not has_text(dialogue.utterance):
            return Window(dialogue)
        # An opening token, a closing one, and at least one token of context with its separator.
        utterance, too_long = self._words(dialogue.utterance, size - 4)
        if too_long:
            return Window(dialogue, truncated=True)
        room = min(size - 2 - _token_count(utterance), self.config.max_context_tokens or size)
        if self.config.window_style == "chat":
            turns, truncated = choose_excerpts(dialogue.context, dialogue.utterance, room, self._word)
        else:
            turns, truncated = self._choose_turns(dialogue.context, room)
        window = Window(dialogue, truncated, [word.unit for word in utterance])
        if turns:
            self._lay_out(window, turns, utterance)
        return window

    def collate(self, windows: Sequence[Window]) -> dict[str, "torch.Tensor"]:
        """The model's inputs. All are [batch, tokens], but `hint_ids`, which is [batch, tokens, hints]."""
        import torch

        return {name: torch.from_numpy(array) for name, array in self.arrays(windows).items()}

    def arrays(self, windows: Sequence[Window]) -> dict[str, np.ndarray]:
        """What `collate` gives, in NumPy."""
        width = max(len(window.input_ids) for window in windows)
        rows = [self._columns(window, width) for window in windows]
        return {name: np.array([row[name] for row in rows], bool if name in _MASKS else np.int64) for name in rows[0]}

    def edits(self, window: Window, deletions: Array, starts: Array, ends: Array) -> tuple[Edit, ...]:
        """Render one row of `Tags`. The result is empty only if the tags insert and delete nothing of effect."""
        pointers = zip(starts[window.slots, :, 0].tolist(), ends[window.slots, :, 0].tolist(), strict=True)
        inserted = [
            [self._piece(window, start, end) for start, end in zip(*slot, strict=True) if start > 0]
            for slot in pointers
        ]
        context, utterance = window.dialogue
        as_edits = partial(render, utterance, len(context), window.units, allow_repeats=self.config.allow_repeats)
        edits = as_edits(deletions[window.slots].tolist(), inserted)
        if apply_edits(utterance, edits) == utterance:
            # The tags put back what they deleted. The insertions alone do make a difference.
            return as_edits([False] * len(inserted), inserted)
        return edits

    def token_ids(self, text: str) -> list[int]:
        """A text's tokens as a window would hold them."""
        return [token for word in self._words(text, self.config.window)[0] for token in word.ids]

    def _piece(self, window: Window, start: int, end: int) -> Piece:
        offset = 1 + len(self.config.connectives)
        if start < offset:
            return Piece(self.config.connectives[start - 1])
        span = [source for source in window.sources if start <= source.first + offset <= end]
        turn, first, last = span[0].turn, span[0].unit.start, span[-1].unit.end
        return Piece(window.dialogue.context[turn][first:last], turn, first, last)

    def _tokenise(self, text: str, spaced: bool) -> tuple[int, ...]:
        text = (text.lower() if self.config.lowercase else text).encode(errors="replace").decode()
        with _TOKENIZER_LOCK:
            ids = _encode(self.tokenizer, " " * spaced + text)
        return tuple(ids[:_UNIT_TOKENS]) or (self.tokenizer.unk_token_id or self._pad,)

    def _word(self, text: str, unit: Unit) -> Word:
        spaced = unit.start == 0 or text[unit.start - 1].isspace()
        return Word(unit, self._token_ids(unit.text[:_UNIT_CHARACTERS], spaced), spaced)

    def _words(self, text: str, room: int) -> tuple[list[Word], bool]:
        """The leading units that fit in `room` tokens, and whether any were left out."""
        head = text[: (room + 1) * _UNIT_CHARACTERS]
        # Near a cut, what looks like a whole unit may be part of one.
        trusted = len(head) if len(head) == len(text) else len(head) - 3
        words: list[Word] = []
        for unit in iter_units(head):
            word = self._word(head, unit)
            room -= len(word.ids)
            if room < 0 or unit.end > trusted:
                return words, True
            words.append(word)
        return words, len(head) < len(text)

    def _choose_turns(self, context: Sequence[str], room: int) -> tuple[list[Turn], bool]:
        """The `leading` window: the two newest turns, the opening turn, then the rest from the newest."""
        opening = next(index for index, turn in enumerate(context) if has_text(turn))
        order = []
        for index in range(len(context) - 1, opening, -1):
            if has_text(context[index]):
                order.append(index)
                if len(order) > room:
                    break
        order.insert(2, opening)
        # Each of the first three is sure of its part of the room.
        share = max(1, min(int(self.config.window * self.config.turn_share), room // min(3, len(order)) - 1))
        turns, truncated = {}, False
        for index in order:
            if room < 2:
                truncated = True
                break
            words, clipped = self._words(context[index], min(share, room - 1))
            truncated |= clipped
            if words:
                turns[index] = words
            room -= _token_count(words) + 1
        return [Turn(index, len(turns) - place, turns[index]) for place, index in enumerate(sorted(turns))], truncated

    def _lay_out(self, window: Window, turns: list[Turn], utterance: list[Word]) -> None:
        """Write `[CLS] turn [SEP] ... utterance [SEP]` into the window."""
        ids, hints, hinter = window.input_ids, window.hint_ids, Hinter(self.config, turns, utterance)

        def add(word: Word, distance: int, opens_line: bool) -> int:
            ids.extend(word.ids)
            hints.extend([hinter.of_word(word, distance, opens_line)] * len(word.ids))
            return len(ids) - len(word.ids)

        def add_special(token: int, distance: int) -> int:
            ids.append(token)
            hints.append(hinter.of_separator(distance))
            return len(ids) - 1

        add_special(self.opening_id, 0)
        line = 0
        for number, distance, words in turns:
            remaining, turn = iter(words), window.dialogue.context[number]
            for units in source_lines(turn, (word.unit for word in words)):
                line += 1
                for place, word in enumerate(islice(remaining, len(units))):
                    window.sources.append(Source(word.unit, number, line, add(word, distance, not place), len(ids) - 1))
                    line += is_stop(turn, word.unit, self.config.span_stops)
            add_special(self.closing_id, distance)
        window.slots = [*(add(word, 0, False) for word in utterance), add_special(self.closing_id, 0)]

    def _columns(self, window: Window, width: int) -> dict[str, list[Any]]:
        length, padding = len(window.input_ids), width - len(window.input_ids)
        slot_mask, end_mask, reach, text_ids = [False] * width, [False] * width, [-1] * width, [0] * width
        for slot in window.slots:
            slot_mask[slot] = True
        line_ends = {source.line: index for index, source in enumerate(window.sources)}
        for index, source in enumerate(window.sources):
            farthest = min(line_ends[source.line], index + self.config.max_span_units - 1)
            reach[source.first] = window.sources[farthest].last
            end_mask[source.last] = True
            text_ids[source.first] = text_id(source.unit.text)
        return {
            "input_ids": window.input_ids + [self._pad] * padding,
            "attention_mask": [1] * length + [0] * padding,
            "token_type_ids": [0] * window.slots[0] + [1] * (length - window.slots[0]) + [0] * padding,
            "hint_ids": window.hint_ids + [(0,) * len(window.hint_ids[0])] * padding,
            "slot_mask": slot_mask,
            "end_mask": end_mask,
            "reach": reach,
            "text_ids": text_ids,
        }


def _encode(tokenizer: Any, text: str) -> list[int]:
    """For one word, nearly all of a fast tokenizer's time goes to its Python wrapper, so that is left out."""
    if not tokenizer.is_fast:
        return tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True
    return backend.encode(text, add_special_tokens=False).ids


def _token_count(words: Iterable[Word]) -> int:
    return sum(len(word.ids) for word in words)
