"""`rast demo`."""

from typing import Annotated

from typer import Option

from ..support.extras import require
from . import options


def demo(
    model: Annotated[
        list[str] | None, Option(help="Also offer this folder or Hub id, and start with it. Repeatable.")
    ] = None,
    port: options.Port = None,
    host: options.Host = "127.0.0.1",
) -> None:
    """Try the models in a browser."""
    require("demo")
    from ..space.page import serve

    serve(model or [], host=host, port=port)
