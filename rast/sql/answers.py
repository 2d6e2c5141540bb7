"""Choose a parser by name, and keep its answers, so that a long run resumes."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from ..data.journal import Journal
from ..inference.endpoint import key_from_environment
from ..support.user_code import find_function
from .conversation import Parser, parse
from .endpoint import EndpointParser
from .local import DEFAULT_MODEL, LocalParser
from .prompt import messages
from .schema import Schema

_BATCH = 16

Question = tuple[str, Schema]


@dataclass(frozen=True)
class NamedParser:
    """A Hub id or folder, `file.py:function`, or the name of a model at `endpoint`. It loads when first needed."""

    name: str | None = None
    endpoint: str | None = None
    device: str = "cpu"
    timeout: float = 60.0

    @cached_property
    def parser(self) -> Parser:
        if self.endpoint:
            if not self.name:
                raise ValueError("Name the endpoint's model with --parser.")
            return EndpointParser(self.endpoint, self.name, key_from_environment(), self.timeout)
        if self.name and ":" in self.name and not Path(self.name).is_dir():
            return find_function(self.name)
        return LocalParser(self.name or DEFAULT_MODEL, device=self.device)

    @cached_property
    def identity(self) -> list[object]:
        """An edited file or a retrained folder is another parser."""
        name = self.name or DEFAULT_MODEL
        files = [Path(name.rpartition(":")[0]), *sorted(Path(name).glob("*.safetensors"))]
        return [name, self.endpoint, *(file.stat().st_mtime_ns for file in files if file.is_file())]


def answer_all(parser: NamedParser, questions: Iterable[Question], cache: Path) -> dict[Question, str]:
    """Each distinct question is asked once, and its answer is on disk before the next batch starts."""
    journal = Journal(cache, "parser answers")
    keys = {
        item: hashlib.sha256(json.dumps([parser.identity, messages(*item)]).encode()).hexdigest() for item in questions
    }
    waiting: dict[Schema, list[str]] = {}
    for (question, schema), key in keys.items():
        # An endpoint that had nothing to say may answer the next time.
        if key not in journal.records or (parser.endpoint and not journal.records[key]["sql"]):
            waiting.setdefault(schema, []).append(question)
    with tqdm(total=sum(map(len, waiting.values())), desc="Parsing", unit=" questions", delay=1) as progress:
        for schema, texts in waiting.items():
            batch, pending = getattr(parser.parser, "batch", None), iter(sorted(texts, key=len))
            while group := list(islice(pending, _BATCH if batch else 1)):
                answers = batch(group, schema) if batch else [parse(parser.parser, group[0], schema)]
                for question, sql in zip(group, answers, strict=True):
                    journal.add(keys[question, schema], db_id=schema.name, question=question, sql=sql)
                progress.update(len(group))
    return {item: journal.records[key]["sql"] for item, key in keys.items()}
