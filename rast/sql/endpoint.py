"""A parser behind an OpenAI-compatible chat endpoint."""

import logging
from dataclasses import dataclass

from ..inference.endpoint import ChatEndpoint, NoAnswerError
from .prompt import extract_sql, messages
from .schema import Schema

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EndpointParser(ChatEndpoint):
    """It is sent the question and the schema, and no rows.

    After the retries, a fault is an `OSError`, and a reply that is empty, cut off or refused is the empty string.
    """

    def __call__(self, question: str, schema: Schema) -> str:
        try:
            return self.complete(messages(question, schema), extract_sql)
        except NoAnswerError as error:
            logger.warning("%s", error)
            return ""
