"""What an utterance says about the thing that it refers to: its words, and a place in a list."""

import regex

from .units_rast import PRONOUNS

LAST = -1

_WORD, _HAN_PAIR = regex.compile(r"[[\p{L}\p{N}]--\p{Han}]+", regex.V1), regex.compile(r"\p{Han}\p{Han}")
_COMMON = PRONOUNS | frozenset(
    """a an the of in on at to for from with by about as into and or but if so than then what which who when where why
    how is are was were be been do does did has have had can could will would should i me my we our you your not no
    yes ok please tell more also any some s t 什么 怎么 这个 那个 可以 一下 多少 哪个 是不 不是""".split()
)
_STEM = 5
_ORDINALS = {
    word: number
    for words in (
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "1st 2nd 3rd 4th 5th 6th 7th 8th 9th 10th",
        "1 2 3 4 5 6 7 8 9 10",
        "第一 第二 第三 第四 第五 第六 第七 第八 第九 第十",
    )
    for number, word in enumerate(words.split(), 1)
}
_ORDINALS |= dict.fromkeys(("former", "top", "前者"), 1)
_ORDINALS |= dict.fromkeys(("last", "latter", "final", "bottom", "后者", "後者", "最后", "最後"), LAST)
_COUNTED = regex.compile(r"\b(?:number|option|step|item|point|tip|day|method) (one|two|three|four|five|six)\b")
_FIRST_FEW = regex.compile(r"\b(?:first|top) (two|three)\b")
# With a measure word, which tells the first two items from two days ago.
_FIRST_FEW_HAN = regex.compile(r"[前头頭]面?([一两兩三])[个個种種款位项項条條家本部样樣类類步]")
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "一": 1, "两": 2, "兩": 2, "三": 3}


def stem(key: str) -> str:
    """Crude, but enough for `prices` to find `price`, and `cheaper` to find `cheapest`."""
    return key.removesuffix("s")[:_STEM] if key.isalpha() else key


def terms(text: str) -> set[str]:
    return {stem(word) for word in _words(text) - _COMMON}


def named_items(utterance: str) -> set[int]:
    """The numbers of the list items that it may mean, and `LAST`."""
    items = {_ORDINALS[word] for word in _words(utterance) if word in _ORDINALS}
    items |= {_NUMBERS[word] for word in _COUNTED.findall(utterance.lower())}
    counts = _FIRST_FEW.findall(utterance.lower()) + _FIRST_FEW_HAN.findall(utterance)
    return items.union(*(range(1, _NUMBERS[word] + 1) for word in counts))


def _words(text: str) -> set[str]:
    pairs = () if text.isascii() else _HAN_PAIR.findall(text, overlapped=True)
    return {*_WORD.findall(text.lower()), *pairs}
