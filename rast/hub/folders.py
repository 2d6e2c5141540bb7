"""Write a model, the metric or the demo as a folder that runs as it stands."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import METRIC_PATH, SQL_METRIC_PATH
from ..inference.adapter import quiet_transformers
from ..inference.loading import bundled_names, find_model, load_model
from ..inference.rewriter import AUTO
from .model_card import model_card

_PACKAGE = Path(__file__).parents[1]
_LITTER = shutil.ignore_patterns("__pycache__", ".*", "*.lock")
_MODEL_REQUIREMENTS = "transformers>=5.27,<6\nregex\n"


def export_model(name: str, folder: Path, repo: str | None = None, onnx: bool = False) -> None:
    """The folder holds merged weights, tokenizer and code: transformers loads it with no rast and no download."""
    if name == AUTO:
        raise ValueError(f"'auto' is several models: export one of {', '.join(bundled_names())}, or a folder.")
    with _filling(folder) as draft:
        source = find_model(name)
        model, tokenizer = load_model(source)
        model.config.encoder_config.name_or_path = ""  # it may be a local path
        with quiet_transformers():
            model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        if onnx:
            from ..inference.onnx_backend.store import name_graphs

            name_graphs(draft).write_missing(model)
        model_card(source, model.config, repo or folder.resolve().name).save(draft / "README.md")
        shutil.copyfile(_PACKAGE / "hub" / "handler.py", draft / "handler.py")
        (draft / "requirements.txt").write_text(_MODEL_REQUIREMENTS, encoding="utf-8")


def export_metric(folder: Path, repo: str | None = None, sql: bool = False) -> None:
    """`evaluate.load` looks for a script that has the name of the folder, or of the repository."""
    source = Path(SQL_METRIC_PATH if sql else METRIC_PATH)
    script = source / f"{source.name}.py"
    with _filling(folder) as draft:
        for file in source.glob("[!_.]*"):
            if file != script and file.suffix != ".lock":
                shutil.copyfile(file, draft / file.name)
        for name in {folder.resolve().name, Path(repo or folder.resolve()).name}:
            if (draft / f"{name}.py").exists():
                raise ValueError(f"The metric has a file {name}.py of its own: choose another name than '{name}'.")
            shutil.copyfile(script, draft / f"{name}.py")


def export_space(folder: Path, model: str | None = None) -> None:
    """The folder carries the package, which is not on PyPI. It offers `model` before the bundled ones."""
    with _filling(folder) as draft:
        shutil.copytree(_PACKAGE, draft / "rast", ignore=_LITTER)
        for name in ("README.md", "requirements.txt", "app.py"):
            shutil.copyfile(_PACKAGE / "space" / name, draft / name)
        if model and model not in (AUTO, *bundled_names()):
            export_model(model, draft / "models" / Path(model).resolve().name)


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """A failure leaves the folder as it was, so that the command can be repeated."""
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise FileExistsError(f"{folder} is not an empty folder: export into a new or empty one.")
    with TemporaryDirectory() as draft:
        yield Path(draft)
        folder.mkdir(parents=True, exist_ok=True)
        for path in Path(draft).iterdir():
            # Weights are saved for their owner alone, and a container's user is often someone else.
            for file in (file for file in (path, *path.rglob("*")) if file.is_file()):
                file.chmod(0o644)
            shutil.move(path, folder / path.name)
