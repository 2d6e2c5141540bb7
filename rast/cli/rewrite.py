"""`rast rewrite`."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ..core.dialogue_rast import DialogueLike
from ..core.edits_rast import RewriteResult
from ..data.output import json_text
from . import options

if TYPE_CHECKING:
    from ..inference.rewriter import Rewriter

logger = logging.getLogger(__name__)


def rewrite(
    turns: Annotated[list[str] | None, Argument(help="The turns of one dialogue, oldest first.")] = None,
    source: Annotated[str | None, Option("--input", help="JSON, CSV, TSV, xlsx or Parquet; - is stdin.")] = None,
    output: options.Output = None,
    model: options.Model = "auto",
    threshold: options.Threshold = None,
    fallback: options.Fallback = None,
    fallback_model: options.FallbackModel = None,
    min_confidence: options.MinConfidence = None,
    fallback_timeout: options.FallbackTimeout = None,
    device: options.Device = "cpu",
    backend: options.Backend = "auto",
    as_json: options.Json = False,
    column: options.Column = None,
    role: options.Role = None,
    encoding: options.Encoding = "utf-8",
    prefix: Annotated[str, Option(help="Put this before the names of the columns that we add.")] = "",
    on_error: Annotated[
        Literal["stop", "keep"], Option(help="keep passes a bad row on, with an error field.")
    ] = "stop",
) -> None:
    """Rewrite the last of the given turns, or each row of a file."""
    if bool(turns) == (source is not None):
        raise ValueError("Give either the turns of a dialogue or --input FILE.")
    if turns and output:
        raise ValueError("--output goes with --input.")
    unsure = options.fallback_arguments(fallback, fallback_model, min_confidence, fallback_timeout)

    # A fault in the file shows before the seconds that torch takes to load.
    @cache
    def rewriter() -> "Rewriter":
        from ..inference.rewriter import Rewriter

        return Rewriter.from_pretrained(model, threshold=threshold, device=device, backend=backend, **unsure)

    def rewrite_batch(dialogues: Sequence[DialogueLike]) -> list[RewriteResult]:
        return rewriter().rewrite_batch(dialogues)

    if source is None:
        (result,) = rewrite_batch([turns or []])
        print(json_text(result.to_dict()) if as_json else result.text)
        return

    from ..data.predicting import rewrite_file

    files = options.file_options(encoding, column, role)
    if errors := rewrite_file(rewrite_batch, source, output, files, prefix=prefix, keep_errors=on_error == "keep"):
        logger.warning("Bad rows passed through with an '%serror' field: %d.", prefix, errors)
    if unsure and rewriter.cache_info().currsize:
        logger.info("Turns sent to the fallback: %d. Of those, failed: %d.", *rewriter().fallback_counts)
