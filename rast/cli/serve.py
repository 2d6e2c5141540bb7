"""`rast serve`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options

_GRACE_SECONDS = 30


def serve(
    model: Annotated[
        list[str] | None, Option(help="auto (the default), a bundled name, a folder or a Hub id. Repeatable.")
    ] = None,
    host: options.Host = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    threshold: options.Threshold = None,
    fallback: options.Fallback = None,
    fallback_model: options.FallbackModel = None,
    min_confidence: options.MinConfidence = None,
    fallback_timeout: options.FallbackTimeout = None,
    log: Annotated[
        Path | None, Option(help="Add each answer of the fallback, with its dialogue, to this file of training rows.")
    ] = None,
    max_queue: Annotated[int, Option(min=1, help="Answer 429 when this many dialogues wait.")] = 512,
    device: options.Device = "cpu",
    backend: options.Backend = "auto",
    threads: Annotated[int | None, Option(min=1, help="Threads of the onnx backend. Default: one a core.")] = None,
) -> None:
    """Serve the models over HTTP. Clients need the key in RAST_SERVE_KEY, if that is set."""
    given = options.fallback_arguments(fallback, fallback_model, min_confidence, fallback_timeout)
    if log and not given:
        raise ValueError("--log keeps the fallback's answers, so it needs --fallback.")

    from ..inference.fallback import FallbackCaller
    from ..inference.rewriter import AUTO, Rewriter
    from ..serving import server
    from ..serving.catalogue import Catalogue
    from ..serving.service import Service
    from ..serving.training_log import TrainingLog

    caller = FallbackCaller(given["fallback"]) if given else None
    load = partial(
        Rewriter.from_pretrained,
        threshold=threshold,
        min_confidence=min_confidence,
        device=device,
        backend=backend,
        threads=threads,
    )

    def start() -> Service:
        rows = TrainingLog(log) if log else None
        return Service(Catalogue(model or [AUTO], load), max_queue, caller, rows)

    server.serve(start, host, port, _GRACE_SECONDS + (caller.timeout if caller else 0))
