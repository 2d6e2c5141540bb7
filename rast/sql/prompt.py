"""What a chat model is asked."""

from .replies import extract_sql
from .schema import Schema

__all__ = ["INSTRUCTION", "extract_sql", "messages"]

INSTRUCTION = "Translate the question into one SQLite query over these tables. Reply with the query alone."


def messages(question: str, schema: Schema, *, system: bool = True) -> list[dict[str, str]]:
    """Without `system`, the user's message holds everything."""
    task = f"{INSTRUCTION}\n\n{schema}"
    if not system:
        return [{"role": "user", "content": f"{task}\n\nQuestion: {question}"}]
    return [{"role": "system", "content": task}, {"role": "user", "content": question}]
