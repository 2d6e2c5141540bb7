"""Flags that several commands share."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from ..data.corpora import Corpora
    from ..data.files import FileOptions

Model = Annotated[str, Option(help="auto, a bundled name (zh, en), a folder or a Hub id.")]
Threshold = Annotated[
    float | None, Option(min=0, max=1, help="Change an utterance from this score on. Default: the model's.")
]
Device = Annotated[str, Option(help="A torch device, such as cuda.")]
Backend = Annotated[str, Option(help="auto, torch, onnx, or onnx-int8, which is faster and less exact.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
DataDir = Annotated[
    Path | None, Option(help="A local copy of the corpus, or a folder with one folder for each corpus.")
]
Encoding = Annotated[str, Option(help="Of a text file. Excel saves cp1252 in the West, gbk in China, or utf-16.")]
Column = Annotated[list[str] | None, Option(help="Map a column of yours, as in utterance=question. Repeatable.")]
Role = Annotated[
    list[str] | None, Option(help="Map a role of yours, as in support=assistant, =user or =ignore. Repeatable.")
]
Push = Annotated[str | None, Option(metavar="REPO", help="Also upload to this Hub repository, as in org/name.")]
Public = Annotated[bool, Option("--public", help="Let everyone see the repository. By default it is private.")]
Port = Annotated[int | None, Option(min=1, max=65535, help="Default: the first free one from 7860.")]
Output = Annotated[Path | None, Option(help="Write here: .csv, .tsv, .json, .xlsx, .parquet, or else JSON Lines.")]
Parser = Annotated[
    str | None,
    Option(help="A text-to-SQL model's Hub id or folder, file.py:function, or the model's name at --endpoint."),
]
Endpoint = Annotated[
    str | None, Option(help="An OpenAI-compatible base address. Its key, if any, is read from RAST_API_KEY.")
]
Timeout = Annotated[float, Option(min=0.01, max=86_400, help="Seconds to wait for the endpoint.")]
Cache = Annotated[Path, Option(help="Keep the parser's answers here, so that a run resumes.")]
PARSER_CACHE = Path("runs/parser-answers.jsonl")
Host = Annotated[str, Option(help="The address to listen on. The default is this machine alone.")]
Fallback = Annotated[
    str | None,
    Option(
        metavar="URL", help="Send unsure turns to this OpenAI-compatible address. Its key is read from RAST_API_KEY."
    ),
]
FallbackModel = Annotated[str | None, Option(metavar="NAME", help="The model to ask at --fallback.")]
MinConfidence = Annotated[
    float | None, Option(min=0, max=1, help="Below this confidence, a turn goes to --fallback. Default: the model's.")
]
FallbackTimeout = Annotated[
    float | None, Option(min=0.01, max=86_400, help="Seconds to wait for --fallback. Default: 10.")
]


def fallback_arguments(
    url: str | None, model: str | None, min_confidence: float | None, timeout: float | None = None
) -> dict[str, Any]:
    """The fallback's flags as arguments of `Rewriter.from_pretrained`. Without an address there are none."""
    if (url is None) != (model is None):
        raise ValueError("--fallback URL and --fallback-model NAME go together.")
    if url is None or model is None:
        if min_confidence is not None or timeout is not None:
            logging.getLogger(__name__).warning(
                "--min-confidence and --fallback-timeout do nothing without --fallback."
            )
        return {}
    from ..inference.llm_fallback import LlmFallback

    return {
        "fallback": LlmFallback(url, model, timeout=timeout or LlmFallback.timeout),
        "min_confidence": min_confidence,
    }


def file_options(encoding: str, column: list[str] | None, role: list[str] | None = None) -> "FileOptions":
    from ..core.dialogue_rast import parse_roles
    from ..data.columns import parse_renames
    from ..data.files import FileOptions

    return FileOptions(encoding, parse_renames(column or ()), parse_roles(role or ()))


def corpora(data_dir: Path | None, encoding: str, column: list[str] | None, role: list[str] | None = None) -> "Corpora":
    from ..data.corpora import Corpora

    return Corpora(data_dir, file_options(encoding, column, role))
