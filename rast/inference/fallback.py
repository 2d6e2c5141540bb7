"""Hand the turns that a model is unsure of to a function, and keep the model's answer if that fails."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from ..core.dialogue_rast import (
    ASSISTANT,
    USER,
    Dialogue,
    DialogueLike,
    builtin,
    parse_dialogue,
    read_messages,
    split_row,
)
from ..core.edits_rast import Edit, RewriteResult
from .endpoint import ChatEndpoint, EndpointError, Message

logger = logging.getLogger(__name__)

Fallback = Callable[[list[Message]], str]

DEFAULT_TIMEOUT = 10.0
# Calls at once: for one batch, and in all.
_BATCH_CALLS, _MOST_CALLS = 8, 64


class FallbackCounts(NamedTuple):
    """`failed` counts those of the `sent` turns that got the model's answer after all."""

    sent: int = 0
    failed: int = 0


def as_messages(dialogue: DialogueLike) -> list[Message]:
    """What the user and the assistant said, the utterance last. Turns without a role take turns, from the end."""
    context, utterance = parse_dialogue(dialogue, on_unknown_role=str)
    roles: list[str | None] = [None] * len(context)
    if not isinstance(dialogue, Dialogue):
        turns = split_row(dialogue)[0] if isinstance(dialogue := builtin(dialogue), Mapping) else dialogue
        roles = [message.role for message in read_messages(turns, on_unknown_role=str)]
    messages = [
        {"role": role or (ASSISTANT if (len(context) - index) % 2 else USER), "content": text}
        for index, (role, text) in enumerate(zip(roles, context, strict=False))
        if text.strip()
    ]
    return [*messages, {"role": USER, "content": utterance}]


@dataclass(frozen=True)
class Call:
    utterance: str
    answer: "Future[str]"


class FallbackCaller:
    """Runs a fallback in threads that are left behind after `timeout` seconds, so that none can hang its caller."""

    def __init__(self, fallback: Fallback, timeout: float | None = None) -> None:
        if not callable(fallback):
            raise ValueError("fallback is a function from messages to text, such as LlmFallback(url, model).")
        self.fallback = fallback
        self.timeout = timeout if timeout is not None else _own_timeout(fallback)
        if not 0 < self.timeout <= threading.TIMEOUT_MAX:
            raise ValueError(f"fallback_timeout is a number of seconds above 0, not {timeout}.")
        self.counts = FallbackCounts()
        self._waiting: dict[Future[str], Callable[[], str]] = {}
        self._threads = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return FallbackCaller, (self.fallback, self.timeout)

    def improve(self, dialogues: Sequence[DialogueLike], results: Sequence[RewriteResult]) -> list[RewriteResult]:
        """For each dialogue, the fallback's answer or else the given result."""
        if dialogues:
            self.prepare()
        improved: list[RewriteResult] = []
        for start in range(0, len(dialogues), _BATCH_CALLS):
            calls = [self.start(dialogue) for dialogue in dialogues[start : start + _BATCH_CALLS]]
            wait([call.answer for call in calls], self.timeout)
            improved += map(self.finish, calls, results[start : start + _BATCH_CALLS])
        return improved

    def prepare(self) -> None:
        """Load an endpoint's client before the clock runs."""
        if isinstance(self.fallback, ChatEndpoint):
            self.fallback.connect()

    def start(self, dialogue: DialogueLike) -> Call:
        """Wait up to `timeout` for the call's `answer`, and then `finish` it."""
        messages = as_messages(dialogue)
        call = Call(messages[-1]["content"], Future())
        with self._lock:
            self.counts = self.counts._replace(sent=self.counts.sent + 1)
            self._waiting[call.answer] = partial(copy_context().run, self.fallback, messages)
            if self._threads < _MOST_CALLS:
                # A pool's threads would be waited for at exit.
                threading.Thread(target=self._work, name="rast-fallback", daemon=True).start()
                self._threads += 1
        return call

    def finish(self, call: Call, result: RewriteResult) -> RewriteResult:
        with self._lock:
            self._waiting.pop(call.answer, None)
        if not call.answer.done():
            return self._failed(result, f"No answer within {self.timeout:g} seconds.")
        if error := call.answer.exception():
            # An error's text may quote the dialogue, which stays out of the log unless it is asked for.
            logger.debug("The fallback's error:", exc_info=error)
            summary = error.summary if isinstance(error, EndpointError) else f"It raised {type(error).__name__}."
            return self._failed(result, summary)
        if not isinstance(text := call.answer.result(), str):
            return self._failed(result, f"It returned {type(text).__name__}, not text.")
        if not (text := text.strip()):
            return self._failed(result, "It returned no text.")
        if text == call.utterance.strip():
            return replace(result, text=call.utterance, changed=False, edits=(), source="fallback")
        return replace(result, text=text, changed=True, edits=(Edit(0, len(call.utterance), text),), source="fallback")

    def _failed(self, result: RewriteResult, why: str) -> RewriteResult:
        with self._lock:
            self.counts = self.counts._replace(failed=self.counts.failed + 1)
        logger.warning("The fallback failed, so the model's answer stands. %s", why)
        return result

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._threads -= 1
                    return
                run = self._waiting.pop(answer := next(iter(self._waiting)))
            try:
                answer.set_result(run())
            except BaseException as error:  # the user's function may raise anything, SystemExit too
                answer.set_exception(error)


def _own_timeout(fallback: Fallback) -> float:
    return fallback.timeout if isinstance(fallback, ChatEndpoint) else DEFAULT_TIMEOUT
