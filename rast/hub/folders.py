"""Write a model, the metric or the demo as a folder that runs as it stands."""

import html
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import SpaceCard

from .. import METRIC_PATH, SQL_METRIC_PATH
from ..inference.loading import bundled_names, find_model, load_model
from ..inference.rewriter import AUTO
from .handler import RUNTIME

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]
_LITTER = shutil.ignore_patterns("__pycache__", ".*", "*.lock")
_TORCH_REQUIREMENTS = "transformers>=5.27,<6\nregex\n"
# Inference Endpoints installs these over its own libraries, so they must not force a newer tokenizers or Hub client.
_RUNTIME_REQUIREMENTS = "numpy>=1.26\nonnxruntime>=1.32\nregex>=2023.12.25\nsafetensors>=0.4.3\ntokenizers>=0.20,<1\n"
_PAGE = '<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n<pre>{text}</pre>\n'


def export_model(name: str, folder: Path, repo: str | None = None, onnx: bool | None = False) -> None:
    """The folder holds merged weights, tokenizer and code: transformers loads it with no rast and no download.

    With `onnx` it also runs without torch. None asks for that if the model can be converted.
    """
    if name == AUTO:
        raise ValueError(f"'auto' is several models: export one of {', '.join(bundled_names())}, or a folder.")
    source = find_model(name)
    with _filling(folder) as draft:
        model, tokenizer = load_model(source)
        from ..inference.adapter import quiet_transformers
        from .model_card import model_card

        model.config.encoder_config.name_or_path = ""  # it may be a local path
        with quiet_transformers():
            model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        has_runtime = onnx is not False and _add_runtime(draft, required=bool(onnx))
        model_card(source, model.config, repo or folder.resolve().name).save(draft / "README.md")
        shutil.copyfile(_PACKAGE / "hub" / "handler.py", draft / "handler.py")
        requirements = _RUNTIME_REQUIREMENTS if has_runtime else _TORCH_REQUIREMENTS
        (draft / "requirements.txt").write_text(requirements, encoding="utf-8")


def _add_runtime(folder: Path, required: bool) -> bool:
    """The graphs, and the rooms that run them, as rast is not on PyPI."""
    try:
        from ..inference.onnx_backend.store import BUNDLED_GRAPHS, add_graphs

        add_graphs(folder)
    except Exception as error:  # the exporter's errors share no base
        if required:
            raise
        logger.warning("The folder has no ONNX graphs, so it needs torch: %.200s", " ".join(str(error).split()))
        return False
    for room in ("core", "inference", "support"):
        left_out = shutil.ignore_patterns("__pycache__", ".*", BUNDLED_GRAPHS.name)
        shutil.copytree(_PACKAGE / room, folder / RUNTIME / room, ignore=left_out)
    (folder / RUNTIME / "__init__.py").write_text('"""What `handler.py` needs of rast."""\n', encoding="utf-8")
    return True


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
        _make_static(draft)


def _make_static(folder: Path) -> None:
    """`evaluate.load` only reads a Space's files. A static Space is free, where a Gradio one needs a paid account."""
    card = SpaceCard.load(folder / "README.md")
    card.data["sdk"], card.data["app_file"] = "static", "index.html"
    card.data["sdk_version"] = card.data["python_version"] = None
    card.save(folder / "README.md")
    page = _PAGE.format(title=html.escape(card.data["title"]), text=html.escape(card.text.strip()))
    (folder / "index.html").write_text(page, encoding="utf-8")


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
