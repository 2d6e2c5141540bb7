"""A parser behind an OpenAI-compatible chat endpoint."""

import logging
import re
from dataclasses import dataclass

from ..inference.endpoint import ChatEndpoint, EndpointError, NoAnswerError
from .prompt import messages
from .replies import extract_sql
from .schema import Schema

logger = logging.getLogger(__name__)

_NO_SYSTEM_ROLE = re.compile(r"(?i)\broles?\b|\b(?:system|developer) (?:message|prompt|instruction)")


@dataclass(frozen=True)
class EndpointParser(ChatEndpoint):
    """It is sent the question and the schema, and no rows.

    After the retries, a fault is an `OSError`, and a reply that is empty, cut off or refused is the empty string.
    """

    def __call__(self, question: str, schema: Schema) -> str:
        try:
            return self._ask(question, schema)
        except NoAnswerError as error:
            logger.warning("%s", error)
            return ""

    def _ask(self, question: str, schema: Schema) -> str:
        try:
            return self.complete(messages(question, schema), extract_sql)
        except EndpointError as error:
            if not _NO_SYSTEM_ROLE.search(str(error).removeprefix(error.summary)):
                raise
        return self.complete(messages(question, schema, system=False), extract_sql)
