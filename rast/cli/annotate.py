"""`rast annotate`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ..support.extras import require
from . import options

logger = logging.getLogger(__name__)


def annotate(
    source: Annotated[Path, Argument(metavar="FILE", help="The dialogues, in any layout that rast rewrite reads.")],
    model: Annotated[str, Option(help="The rewriter that makes suggestions, or none.")] = "auto",
    uncertain_first: Annotated[
        bool, Option("--uncertain-first", help="Start with the rows whose score is nearest to one half.")
    ] = False,
    keyword: Annotated[list[str] | None, Option(help="Also offer this keyword. Repeatable.")] = None,
    answers: Annotated[Path | None, Option(help="Where answers are kept. Default: FILE.answers.jsonl.")] = None,
    export: Annotated[Path | None, Option(help="Write the labelled rows here, instead of serving the page.")] = None,
    form: Annotated[Literal["rows", "dir"], Option("--format", help="Of the export.")] = "rows",
    port: options.Port = None,
    host: options.Host = "127.0.0.1",
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    role: options.Role = None,
) -> None:
    """Label a file's dialogues in a browser, or export the labels."""
    from ..ui.annotation.export import export_answers
    from ..ui.annotation.store import Store

    store = Store(source, options.file_options(encoding, column, role), answers)
    store.warn()
    if export:
        logger.info(
            "Wrote %d labelled rows; %d are left.", export_answers(store, export, form), len(store.rows) - store.done
        )
        return
    if uncertain_first and model == "none":
        raise ValueError("--uncertain-first needs a --model.")
    require("demo")
    store.prepare()
    from ..ui.annotation.page import serve
    from ..ui.annotation.sitting import Sitting

    rewriter = None
    if model != "none":
        from ..inference.rewriter import Rewriter

        rewriter = Rewriter.from_pretrained(model)
    sitting = Sitting(store, rewriter, uncertain_first, keyword or ())
    sitting.next_open()  # a model that cannot load fails here, and not in the browser
    logger.info("Answers go to %s, which holds %d of %d.", store.path, store.done, len(store.rows))
    serve(sitting, host, port)
