"""`rast export`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def export(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    model: Annotated[str | None, Option(help="A bundled name (zh, en), a folder or a Hub id.")] = None,
    metric: Annotated[bool, Option("--metric", help="Export the evaluate metric.")] = False,
    space: Annotated[bool, Option("--space", help="Export the demo, which also offers --model if given.")] = False,
    push: options.Push = None,
    public: options.Public = False,
) -> None:
    """Write a standalone model, the metric or the demo as a folder that is ready for the Hub."""
    if metric == (space or model is not None):
        raise ValueError("Say what to export: --model M, --metric or --space.")
    from ..hub.folders import export_metric, export_model, export_space
    from ..hub.pushing import publish

    if model is not None and not space:
        print(publish(partial(export_model, model, folder, push), folder, push, "model", public))
    else:
        write = partial(export_space, folder, model) if space else partial(export_metric, folder, push)
        print(publish(write, folder, push, "space", public))
