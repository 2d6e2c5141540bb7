"""Write a model as a standalone folder."""

import shutil
from pathlib import Path

from .loading import bundled_names, find_model, load_model
from .rewriter import AUTO


def export_model(name: str, folder: Path) -> None:
    """The folder holds merged weights, tokenizer and code: transformers loads it with no rast and no download."""
    if name == AUTO:
        raise ValueError(f"'auto' is several models: export one of {', '.join(bundled_names())}, or a folder.")
    if folder.exists() and any(folder.glob("[!.]*")):
        raise FileExistsError(f"{folder} is not empty: export into a new or empty folder.")
    source = find_model(name)
    model, tokenizer = load_model(source)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if (source / "README.md").is_file():
        shutil.copyfile(source / "README.md", folder / "README.md")
