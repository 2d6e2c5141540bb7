"""`rast export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    model: Annotated[str, Option(help="A bundled name (zh, en), a folder or a Hub id.")],
) -> None:
    """Write a standalone model folder, which transformers loads without rast."""
    from ..exporting import export_model

    export_model(model, folder)
    print(folder)
