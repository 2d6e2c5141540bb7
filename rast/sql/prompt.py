"""What a chat model is asked, and how its reply is read."""

import re

from .schema import Schema

INSTRUCTION = "Translate the question into one SQLite query over these tables. Reply with the query alone."

_THOUGHTS = re.compile(r"<think>.*?(?:</think>|$)", re.DOTALL)
_FENCE = re.compile(
    r"```(?:(?!select\b|with\b)(\w+)[ \t]*\r?\n|sql(?:ite)?\b)?(.*?)(?:```|$)", re.DOTALL | re.IGNORECASE
)
_INLINE = re.compile(r"(?i)`(select\b[^`]+)`")
_STARTS = [
    re.compile(r"(?im)^\s*(?:select|insert|update|delete|drop|create|alter|attach|pragma|with\b.*\bas(?=\s*\())\b"),
    re.compile(r"\bSELECT\b|(?<=: )select\b"),
]
# A blank line, or a semicolon that ends its line, unless it is inside a string.
_END = re.compile(r"'[^']*'|(\n\s*\n|(?<=;)\s*\n)")


def messages(question: str, schema: Schema) -> list[dict[str, str]]:
    return [{"role": "system", "content": f"{INSTRUCTION}\n\n{schema}"}, {"role": "user", "content": question}]


def extract_sql(reply: str) -> str:
    """The SQL in a reply, without fences, thoughts or remarks."""
    reply = _THOUGHTS.sub("", reply).strip()
    if blocks := _FENCE.findall(reply):
        return next((text for language, text in blocks if language.lower().startswith("sql")), blocks[0][1]).strip()
    if inline := _INLINE.search(reply):
        return inline[1].strip()
    text = reply[next((found.start() for pattern in _STARTS if (found := pattern.search(reply))), 0) :].strip()
    return text[: next((found.start() for found in _END.finditer(text) if found[1]), None)]
