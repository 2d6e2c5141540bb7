"""A parser behind an OpenAI-compatible chat endpoint."""

import json
import time
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from .prompt import extract_sql, messages
from .schema import Schema

_PASSING_FAULTS = (408, 409, 429, 500, 502, 503, 504, 529)
_LONGEST_WAIT = 60.0


@dataclass(frozen=True)
class EndpointParser:
    """`url` is the base, as in `http://localhost:8000/v1`. It is sent the question and the schema, and no rows.

    A time-out, a passing fault or an empty reply is tried again `retries` times, after `wait` seconds that double.
    Then a fault is an `OSError`, and an empty reply is the empty string.
    """

    url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 60.0
    retries: int = 3
    wait: float = 1.0

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise ValueError("The endpoint must be an http or https address, such as http://localhost:8000/v1.")
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise ValueError("The API key holds a line break or a character that is not ASCII.")

    def __call__(self, question: str, schema: Schema) -> str:
        request, fault, pause = self._request(question, schema), "", 0.0
        for attempt in range(self.retries + 1):
            time.sleep(min(pause, _LONGEST_WAIT))
            fault, pause = "", self.wait * 2**attempt
            try:
                with urlopen(request, timeout=self.timeout) as response:
                    body = response.read()
            except HTTPError as error:
                fault = f"HTTP {error.code} {self._detail(error)}"
                if error.code not in _PASSING_FAULTS:
                    break
                if (asked := error.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, int(asked))
            except (OSError, HTTPException) as error:
                fault = str(getattr(error, "reason", error))
            else:
                if sql := extract_sql(self._content(body)):
                    return sql
        if fault:
            raise OSError(f"The endpoint {self.url} failed: {fault}")
        return ""

    def _request(self, question: str, schema: Schema) -> Request:
        parts = urlsplit(self.url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        body = {"model": self.model, "messages": messages(question, schema), "temperature": 0}
        request = Request(parts._replace(path=path).geturl(), json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        if self.api_key:
            request.add_unredirected_header("Authorization", f"Bearer {self.api_key}")
        return request

    def _detail(self, error: HTTPError) -> str:
        try:
            with error:
                text = error.read(2000).decode(errors="replace")
        except (OSError, HTTPException):
            return ""
        return (text.replace(self.api_key, "[key]") if self.api_key else text)[:200]

    def _content(self, body: bytes) -> str:
        try:
            choices = json.loads(body)["choices"]
            content = (choices[0]["message"].get("content") if choices else None) or ""
            return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise OSError(
                f"The endpoint {self.url} did not answer with a chat completion: check the address."
            ) from None
