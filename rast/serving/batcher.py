"""One thread runs the models. Dialogues that arrive while it is busy go through together."""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ..core.dialogue_rast import Dialogue
from ..core.edits_rast import RewriteResult
from ..inference.rewriter import Rewriter
from .errors import RequestError

_BATCH = 32


class Job(NamedTuple):
    rewriter: Rewriter
    threshold: float | None
    dialogue: Dialogue


class Batcher:
    """Use it from one event loop. Nothing waits for a batch to fill, so a lone request loses no time."""

    def __init__(self, max_queue: int) -> None:
        self._max_queue = max_queue
        self._queue: deque[tuple[Job, asyncio.Future[RewriteResult]]] = deque()
        self._thread = ThreadPoolExecutor(1, "rast-model")
        self._worker: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._queue)

    def submit(self, jobs: Sequence[Job]) -> list[asyncio.Future[RewriteResult]]:
        """Take all of the jobs or none. An empty queue takes any number, or a large batch could never be served."""
        if jobs and self._queue and len(self._queue) + len(jobs) > self._max_queue:
            raise RequestError(429, "queue_full", f"The queue of {self._max_queue} dialogues is full: try again.")
        loop = asyncio.get_running_loop()
        futures = [loop.create_future() for _ in jobs]
        self._queue.extend(zip(jobs, futures, strict=True))
        if self._worker is None or self._worker.done():
            self._worker = loop.create_task(self._work())
        return futures

    async def _work(self) -> None:
        while self._queue:
            jobs, futures = zip(*(self._queue.popleft() for _ in range(min(_BATCH, len(self._queue)))), strict=True)
            outcomes = await asyncio.get_running_loop().run_in_executor(self._thread, _run, jobs)
            for future, outcome in zip(futures, outcomes, strict=True):
                if future.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)


def _run(jobs: Sequence[Job]) -> list[RewriteResult | Exception]:
    groups: dict[tuple[Rewriter, float | None], list[Dialogue]] = {}
    for rewriter, threshold, dialogue in jobs:
        groups.setdefault((rewriter, threshold), []).append(dialogue)
    outcomes = {key: iter(_rewrite(*key, dialogues)) for key, dialogues in groups.items()}
    return [next(outcomes[job.rewriter, job.threshold]) for job in jobs]


def _rewrite(rewriter: Rewriter, threshold: float | None, dialogues: list[Dialogue]) -> list[RewriteResult | Exception]:
    try:
        return [*rewriter.rewrite_batch(dialogues, threshold=threshold)]
    except Exception as error:  # whatever one dialogue raises must not spoil its neighbours
        if len(dialogues) == 1:
            return [error]
        return [outcome for dialogue in dialogues for outcome in _rewrite(rewriter, threshold, [dialogue])]
