"""The one client of OpenAI-compatible chat endpoints, for the fallback and for text-to-SQL."""

import json
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

KEY_VARIABLE = "RAST_API_KEY"

Message = dict[str, str]

# Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
_REASONING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
_UNFINISHED = {"length": "was cut off", "content_filter": "was refused"}
_LONGEST_WAIT = 60.0


class EndpointError(OSError):
    """`summary` leaves out the endpoint's own words, which may quote the request."""

    def __init__(self, summary: str, detail: str = "") -> None:
        super().__init__(f"{summary} {detail}".strip())
        self.summary = summary


class NoAnswerError(EndpointError):
    """The endpoint works, but its reply was empty, cut off or refused."""


class _PassingError(EndpointError):
    """A gateway reported a fault inside an HTTP 200."""


def without_reasoning(reply: str) -> str:
    return _REASONING.sub("", reply).strip()


def key_from_environment() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


@dataclass(frozen=True)
class ChatEndpoint:
    """`url` is the base, as in `http://localhost:8000/v1`. It holds settings only, so it pickles.

    A question is tried again up to `retries` times in all. The `openai` package retries time-outs and passing HTTP
    faults. An HTTP 200 without a usable answer is asked again after `wait` seconds that double.
    """

    url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 60.0
    retries: int = 3
    wait: float = 1.0

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
            raise ValueError("The endpoint must be an http or https address, such as http://localhost:8000/v1.")
        if not ((key := self._key()).isascii() and key.isprintable()):
            raise ValueError("The API key holds a line break or a character that is not ASCII.")
        if not (self.timeout > 0 and self.retries >= 0):
            raise ValueError("timeout must be above 0, and retries at least 0.")

    def connect(self) -> "_Connection":
        """The first call imports the `openai` package, which takes a second. It sends nothing."""
        return _connection(self.url, self.model, self._key(), self.timeout, os.getpid())

    def complete(self, messages: Sequence[Message], read: Callable[[str], str] = str) -> str:
        """What `read` finds in the reply, which is never empty. Any failure is an `EndpointError`."""
        left, pause = self.retries, self.wait
        while True:
            body, retried = self._post(messages, left)
            try:
                if answer := read(without_reasoning(self._content(body))):
                    return answer
                raise NoAnswerError(f"The reply of {self._name} was empty.")
            except (NoAnswerError, _PassingError):
                if (left := left - retried - 1) < 0:
                    raise
            time.sleep(min(pause, _LONGEST_WAIT))
            pause *= 2

    @property
    def _name(self) -> str:
        # A query string may hold a key.
        return f"endpoint {self.url.partition('?')[0]}"

    def _key(self) -> str:
        return self.api_key or ""

    def _post(self, messages: Sequence[Message], retries: int) -> tuple[bytes, int]:
        import openai

        try:
            return self.connect().post(messages, retries)
        except openai.APIStatusError as error:
            raise EndpointError(
                f"The {self._name} failed: HTTP {error.status_code}.", self._quoted(error.body)
            ) from None
        except openai.APITimeoutError:
            raise EndpointError(f"The {self._name} failed: it timed out.") from None
        except openai.APIError as error:
            raise EndpointError(f"The {self._name} failed: {error.__cause__ or error}") from None

    def _content(self, body: bytes) -> str:
        try:
            reply = json.loads(body)
            choice = {} if reply.get("error") else (reply["choices"] or [{}])[0]
            if (fault := reply.get("error") or choice.get("error")) or choice.get("finish_reason") == "error":
                raise _PassingError(f"The {self._name} failed: it reported an error.", self._quoted(fault))
            message = choice.get("message", {})
            if why := _UNFINISHED.get("content_filter" if message.get("refusal") else choice.get("finish_reason", "")):
                raise NoAnswerError(f"The reply of {self._name} {why}.")
            content = message.get("content") or ""
            if isinstance(content, str):
                return content
            return "".join(part.get("text", "") for part in content if part.get("type", "text") == "text")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EndpointError(f"The {self._name} did not answer with a chat completion: check the address.") from None

    def _quoted(self, fault: Any) -> str:
        text = str((fault.get("message", fault) if isinstance(fault, dict) else fault) or "")
        return (text.replace(key, "[key]") if (key := self._key()) else text)[:200]


class _Connection:
    def __init__(self, url: str, model: str, key: str, timeout: float) -> None:
        import openai

        parts = urlsplit(url)
        base = parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions"), query="", fragment="")
        self._client = openai.OpenAI(
            base_url=base.geturl(), default_query=dict(parse_qsl(parts.query)), api_key=key or "none", timeout=timeout
        )
        # The package would fill these in from the environment, where they are meant for OpenAI's own service.
        headers: dict[str, Any] = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
        headers["Authorization"] = f"Bearer {key}" if key else openai.omit
        self._request: dict[str, Any] = {"model": model, "extra_headers": headers, "temperature": 0}

    def post(self, messages: Sequence[Message], retries: int) -> tuple[bytes, int]:
        """The body of an HTTP 200, and the retries that it took."""
        import openai

        completions, request = self._client.with_options(max_retries=retries).chat.completions, self._request
        try:
            response = completions.with_raw_response.create(messages=messages, **request)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if "temperature" not in request or "temperature" not in str(error).lower():
                raise
            # Reasoning models accept only their own.
            self._request = {name: value for name, value in request.items() if name != "temperature"}
            return self.post(messages, retries)
        return response.content, response.retries_taken


@lru_cache(maxsize=32)
def _connection(url: str, model: str, key: str, timeout: float, process: int) -> _Connection:
    """A forked process must not share its parent's sockets."""
    return _Connection(url, model, key, timeout)
