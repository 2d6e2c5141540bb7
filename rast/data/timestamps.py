"""Tell whether a chat log's times run backwards."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_LOCAL = re.compile(
    r"(\d{1,4})[-/.年](\d\d?)[-/.月](\d{1,4})日?(?:,?\s+(\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)?\s*(?:([ap])m)?)?", re.I
)


def readings(value: Any) -> dict[str, float]:
    """A time under each way to read it, as `01/02/2024` has two. Empty if it is no time that we know."""
    text = str(value).strip()
    if re.fullmatch(r"\d+(?:\.\d+)?", text):
        return {"number": float(text)}
    with suppress(ValueError):
        return {"ymd": _seconds(datetime.fromisoformat(text.removesuffix(" UTC")))}
    if not (found := _LOCAL.fullmatch(text)):
        return {}
    a, b, c, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
    if half := found[7]:
        hour = hour % 12 + 12 * (half.lower() == "p")
    times = {}
    for order, day in ({"ymd": (a, b, c)} if len(found[1]) > 2 else {"dmy": (c, b, a), "mdy": (c, a, b)}).items():
        with suppress(ValueError):
            times[order] = _seconds(datetime(*day, hour, minute, second))
    return times


def runs_backwards(earlier: Any, later: Any) -> bool:
    """However the two are read."""
    first, second = readings(earlier), readings(later)
    shared = first.keys() & second.keys()
    return bool(shared) and all(second[order] < first[order] for order in shared)


def _seconds(time: datetime) -> float:
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
