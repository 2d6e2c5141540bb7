"""The first stage, and a conversation that puts a parser behind it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..baselines import concat
from .schema import Schema

if TYPE_CHECKING:
    from ..inference.rewriter import Rewriter

Parser = Callable[[str, Schema], str]

NONE, CONCAT, ORACLE = "none", "concat", "oracle"


class Turn(NamedTuple):
    """`question` is what the parser was given."""

    utterance: str
    question: str
    sql: str = ""


class FirstStage:
    """`none`, `concat`, `oracle`, a `Rewriter`, or whatever `Rewriter.from_pretrained` takes."""

    def __init__(self, stage: "str | Rewriter") -> None:
        if isinstance(stage, str) and stage not in (NONE, CONCAT, ORACLE):
            from ..inference.rewriter import Rewriter

            stage = Rewriter.from_pretrained(stage)
        self._stage = stage

    def __call__(self, history: Sequence[Turn], utterance: str, gold: str | None = None) -> str:
        if not isinstance(self._stage, str):
            # Earlier turns enter as rewritten, so the newest one holds the conditions of all before it.
            return self._stage.rewrite([*(turn.question for turn in history), utterance]).text
        if self._stage == ORACLE:
            if not gold:
                raise ValueError("The oracle stage needs gold rewrites, as in dir:sparc or a file with 'rewrite'.")
            return gold
        return concat([turn.utterance for turn in history], utterance) if self._stage == CONCAT else utterance


class Conversation:
    """Makes a single-turn parser conversational. It runs nothing: pass the SQL to a `Database`."""

    def __init__(self, parser: Parser, schema: Schema, first_stage: "str | Rewriter" = "auto") -> None:
        self.parser, self.schema = parser, schema
        self.turns: list[Turn] = []
        self._first_stage = FirstStage(first_stage)

    def ask(self, utterance: str, *, rewrite: str | None = None) -> Turn:
        """`rewrite` is the gold one, for the oracle. A question that the parser fails on is not remembered."""
        question = self._first_stage(self.turns, utterance, rewrite)
        self.turns.append(Turn(utterance, question, parse(self.parser, question, self.schema)))
        return self.turns[-1]


def parse(parser: Parser, question: str, schema: Schema) -> str:
    sql = parser(question, schema)
    if not isinstance(sql, str | None):
        raise ValueError(f"The parser must return SQL as text, not {type(sql).__name__}.")
    return sql or ""
