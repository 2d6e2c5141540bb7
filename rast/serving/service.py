"""From dialogues to results, apart from HTTP: the models first, then the fallback."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..core.dialogue_rast import Dialogue, DialogueLike
from ..core.edits_rast import RewriteResult
from ..inference.fallback import Call, FallbackCaller
from ..inference.rewriter import untouched
from .batcher import Batcher, Job
from .catalogue import Catalogue
from .metrics import Metrics
from .training_log import TrainingLog


class Asked(NamedTuple):
    """`given` still has the roles, which the fallback is told."""

    given: DialogueLike
    dialogue: Dialogue


class Service:
    """The catalogue's rewriters have no fallback of their own, or a slow one would hold the models' thread."""

    def __init__(
        self,
        catalogue: Catalogue,
        max_queue: int,
        fallback: FallbackCaller | None = None,
        log: TrainingLog | None = None,
    ) -> None:
        self.catalogue, self._fallback, self._log = catalogue, fallback, log
        self._batcher = Batcher(max_queue)
        self.metrics = Metrics(self._batcher.__len__)
        if fallback:
            fallback.prepare()

    async def rewrite(self, asked: Sequence[Asked], model: str | None, threshold: float | None) -> list[RewriteResult]:
        name, rewriters = self.catalogue.find(model), self.catalogue.rewriters
        routes = [(item, self.catalogue.route(name, item.dialogue)) for item in asked]
        jobs = [Job(rewriters[served], threshold, item.dialogue) for item, served in routes if served]
        drafts = iter(await asyncio.gather(*self._batcher.submit(jobs)))
        results = [next(drafts) if served else untouched(item.dialogue) for item, served in routes]
        if self._fallback:
            pairs = zip(routes, results, strict=True)
            results = await asyncio.gather(*(self._improve(self._fallback, *route, draft) for route, draft in pairs))
        self.metrics.dialogues.inc(len(results))
        self.metrics.changed.inc(sum(result.changed for result in results))
        return results

    async def _improve(
        self, fallback: FallbackCaller, asked: Asked, served: str | None, draft: RewriteResult
    ) -> RewriteResult:
        rewriter = self.catalogue.rewriters[served] if served else None
        if not (rewriter.is_unsure(asked.dialogue, draft) if rewriter else draft.reason == "language"):
            return draft
        self.metrics.fallback.inc()
        call = fallback.start(asked.given)
        await _finished(call, fallback.timeout)
        result = fallback.finish(call, draft)
        if result.source != "fallback":
            self.metrics.fallback_failed.inc()
        elif self._log:
            await asyncio.to_thread(self._log.add, asked.dialogue, draft, result.text, served)
        return result


async def _finished(call: Call, timeout: float) -> None:
    """Unlike `asyncio.wrap_future`, this neither cancels the call nor reports its error, which may quote the user."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        # A call that was left behind may outlive the loop.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(done.set)

    call.answer.add_done_callback(wake)
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await done.wait()
