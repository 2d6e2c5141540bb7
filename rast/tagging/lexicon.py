"""The function words that may become connectives: no negation, number or name is among them."""

from collections.abc import Iterable

from ..core.units_rast import iter_units

CHINESE = """的 是 和 在 了 有 个 我 你 们 吗 呢 吧 啊 么 什 怎 样 为 与 跟 及 或 给 对 从 到 于 把 被 比 里 中 上 下
得 地 着 过 都 也 还 就 很 要 会 能 可 以 哪 谁 些 之 用 除 外 时 候 当 做 让 叫"""
ENGLISH = """the a an 's , of in on at to for from with by about as into during after before between among and or
than besides aside other apart addition regarding that which who whose what when where how is are was were be been
being do does did has have had 'll any some there his her their its my your me i you would like"""

FUNCTION_WORDS = frozenset((CHINESE + " " + ENGLISH).split())


def is_content(key: str) -> bool:
    return key not in FUNCTION_WORDS and any(character.isalnum() for character in key)


def content_words(texts: Iterable[str]) -> set[str]:
    return {unit.key for text in texts for unit in iter_units(text) if is_content(unit.key)}
