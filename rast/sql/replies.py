"""Find the SQL in a model's reply."""

import re
import sqlite3
from collections.abc import Iterator

_TAG = "(?:think(?:ing)?|thoughts?|reasoning|analysis|scratchpad)"
_THOUGHTS = re.compile(rf"(?is)<{_TAG}>.*?(?:</{_TAG}>|\Z)|\[think\].*?(?:\[/think\]|\Z)")
# Some chat templates put the opening tag in the prompt.
_OPEN_THOUGHTS = re.compile(rf"(?is)\A.*(?:</{_TAG}>|\[/think\])")

_QUERY = r"""select\b|with\s+(?:recursive\s+)?(?:\w+|"[^"]+"|`[^`]+`|\[[^]]+\])\s*(?:\([^()]*\)\s*)?
    as\s*(?:(?:not\s+)?materialized\s*)?\("""
_OTHER = r"(?:insert|replace\s+into|update|delete|drop|create|alter|attach|pragma|explain)\b"
_START = re.compile(
    rf"""(?isx) ```(?:(?!select\b|with\b)\w+[ \t]*\r?\n|sql(?:ite)?\b)?(?P<fenced>.*?)(?:(?P<closed>```)|\Z)
    | `(?P<inline>(?:{_QUERY})[^`]+)` | \b(?:{_QUERY}|{_OTHER})"""
)
_IS_QUERY = re.compile(rf"(?isx)(?:\s|--[^\n]*\n|/\*.*?\*/)*+(?:{_QUERY})")
_SEMICOLON = re.compile(rf"(?ix);(?![ \t]*(?:{_QUERY}|{_OTHER}))")
_LINE_END = re.compile(r"(?m)(?<=\S)(?:(?<!\d)\.|(?<!\.)|(?<=\d\.))[ \t\r]*$")
_SENTENCE = re.compile(r"[^\n]*[.:!?][ \t\r]*(?:\n|\Z)")
_CLAUSE = """from|where|group|having|window|order|limit|offset|union|intersect|except|join|inner|left|right|full|cross
    |natural|on|using|and|or|not|in|is|like|glob|match|between|collate|as|asc|desc"""
_GOES_ON = re.compile(
    rf"""(?x)(?:\s|--[^\n]*\n|/\*(?s:.*?)\*/)*+
    (?:[,)<=|+/%] | (?:{_CLAUSE.upper()})\b | (?!{_SENTENCE.pattern})(?:(?i:{_CLAUSE})\b|[^\n]*\w\ *[<=>]))"""
)
_SIGN_OFF = re.compile(r"\s*\n\s*\n\s*(?:[A-Z][a-z]+|[^\x00-\x7f]+)\W*")
_PROSE = re.compile(r"(?m)\n[A-Z][a-z]*[ ,'][^\n<=>]*[.:!?][ \t\r]*$")
_PRESENTS = re.compile(r"(?i)(?:^|:\**)\s*$|\b(?:final|answer|actually)\b[^.]*$")
_ASIDE = re.compile(
    r"(?i)\b(?:alternative|if you(?:'d| would| also)? (?:want|need|prefer|mean)|(?:can|could) also)[^.\n]*[.\s]*\Z"
)


def extract_sql(reply: str) -> str:
    """The final query in a reply, without fences, thoughts or remarks."""
    reply = _OPEN_THOUGHTS.sub("", _THOUGHTS.sub("", reply)).strip()
    ranked: list[tuple[tuple[bool, ...], str]] = []
    earlier = ""
    for sql, lead, presented in _candidates(reply):
        words = " ".join(sql.lower().rstrip(";").split())
        # An explanation quotes parts of the query, and may offer another.
        part = words in earlier and (" from " not in words or f"({words}" in earlier.replace("( ", "("))
        aside = part or bool(ranked and _ASIDE.search(lead))
        ranked.append(((bool(_IS_QUERY.match(sql)), not aside, presented), sql))
        earlier += words
    return max(reversed(ranked), key=lambda item: item[0])[1] if ranked else reply


def _candidates(reply: str) -> Iterator[tuple[str, str, bool]]:
    """Each statement, the text that leads to it, and whether it is presented rather than mentioned."""
    position = last = 0
    while found := _START.search(reply, position):
        lead, position = reply[last : found.start()], found.end()
        presented = bool(_PRESENTS.search(reply[: found.start()].rpartition("\n")[2]))
        if found["fenced"] is not None:
            sql, presented = found["fenced"].strip(), True
            sql = sql if found["closed"] else _statement(sql)[0]
        elif sql := found["inline"]:
            presented &= not reply[position:].partition("\n")[0].strip(". \r")
        else:
            text = reply[found.start() :].partition("```")[0]
            shouted, sentence = found[0].split()[0].isupper(), _SENTENCE.match(text)
            if not (shouted or (presented and not sentence)):
                continue
            sql, valid = _statement(text)
            if not valid and (sentence or not presented or found[0].istitle()):
                continue
            position = found.start() + len(sql)
        yield sql.strip(), lead, presented
        last = position


def _statement(text: str) -> tuple[str, bool]:
    """The longest start of the text that sqlglot reads as a query, and whether there is one.

    It never ends where SQL goes on: a broken clause must fail, as the query without it would give wrong rows.
    """
    text = text[: _first_outside_quotes(text, (found.start() for found in _PROSE.finditer(text)), "\n;")]
    text = text[: _first_outside_quotes(text, (found.end() for found in _SEMICOLON.finditer(text)))]
    ends = [found.start() for found in _LINE_END.finditer(text) if not _GOES_ON.match(text, found.end())]
    valid: list[int] = []
    for end in ends if _IS_QUERY.match(text) else ():
        if _parses(text[:end]):
            valid.append(end)
        if valid and _IS_QUERY.match(text, valid[-1]):
            break
    if valid:
        # A last word such as "Thanks" reads as an alias.
        signed = len(valid) > 1 and _SIGN_OFF.fullmatch(text[valid[-2] : valid[-1]])
        return text[: valid[-1 - bool(signed)]], True
    remarks = (end for end in ends if re.match(r"\s*\n\s*\n[A-Z][a-z]", text[end:]))
    return text[: next(remarks, None)], False


def _first_outside_quotes(text: str, ends: Iterator[int], closing: str = "") -> int | None:
    return next((end for end in ends if sqlite3.complete_statement(text[:end].replace("\0", " ") + closing)), None)


def _parses(sql: str) -> bool:
    from ..metrics.sql_metric.clauses import UnreadableError, parse

    try:
        parse(sql)
    except UnreadableError:
        return False
    return True
