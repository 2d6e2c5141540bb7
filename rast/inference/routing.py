"""Which bundled model `"auto"` gives a dialogue to."""

import regex

from ..core.dialogue_rast import Dialogue
from .latin import is_foreign

_HAN, _LATIN_WORD, _LETTER = regex.compile(r"\p{Han}"), regex.compile(r"\p{Latin}+"), regex.compile(r"\p{L}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_OTHER_WORD = regex.compile(r"[\p{L}--\p{Han}--\p{Latin}]+", flags=regex.V1)
# The context is judged by a sample, so that a long history costs no more than a short one.
_TURNS, _CHARACTERS = 8, 400


def choose_language(dialogue: Dialogue) -> str | None:
    """`zh`, `en`, or None for another language or no context."""
    spoken = (turn for turn in reversed(dialogue.context) if turn and not turn.isspace())
    sample = " ".join(turn[:_CHARACTERS] for turn, _ in zip(spoken, range(_TURNS), strict=False))
    if not sample:
        return None
    if han := len(_HAN.findall(dialogue.utterance)):
        # Japanese has Han characters too, among its kana.
        return "zh" if 2 * len(_KANA.findall(dialogue.utterance)) < han else None
    # A Chinese word has about one and a half characters.
    words = {"en": len(_LATIN_WORD.findall(sample)), "zh": len(_HAN.findall(sample)) / 1.5}
    language = max(words, key=words.__getitem__)
    if _LATIN_WORD.search(dialogue.utterance):
        return None if language == "en" and is_foreign(dialogue.utterance[:_CHARACTERS], sample) else language
    if _LETTER.search(dialogue.utterance) or words[language] <= len(_OTHER_WORD.findall(sample)):
        return None
    return None if language == "en" and is_foreign("", sample) else language
