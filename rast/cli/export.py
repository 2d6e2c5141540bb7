"""`rast export`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def export(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    model: Annotated[str | None, Option(help="A bundled name (such as en), a folder or a Hub id.")] = None,
    onnx: Annotated[
        bool | None,
        Option("--onnx/--no-onnx", help="With --model: add what runs it without torch. Default: if it converts."),
    ] = None,
    metric: Annotated[bool, Option("--metric", help="Export the evaluate metric.")] = False,
    sql_metric: Annotated[bool, Option("--sql-metric", help="Export the evaluate metric for SQL.")] = False,
    space: Annotated[bool, Option("--space", help="Export the demo, which also offers --model if given.")] = False,
    push: options.Push = None,
    public: options.Public = False,
) -> None:
    """Write a standalone model, the metric or the demo as a folder that is ready for the Hub."""
    if metric + sql_metric + (space or model is not None) != 1:
        raise ValueError("Say what to export: --model M, --metric, --sql-metric or --space.")
    if onnx and (space or model is None):
        raise ValueError("--onnx goes with --model alone.")
    from ..hub.folders import export_metric, export_model, export_space
    from ..hub.pushing import publish

    if model is not None and not space:
        print(publish(partial(export_model, model, folder, push, onnx), folder, push, "model", public))
    else:
        write = partial(export_space, folder, model) if space else partial(export_metric, folder, push, sql_metric)
        print(publish(write, folder, push, "space", public))
