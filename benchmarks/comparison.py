"""What the comparisons of trained systems share. Whatever is already on disk is kept, so that they resume."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from rast.baselines.systems import run_system, train_system
from rast.data.corpora import Corpora
from rast.data.output import write_rows
from rast.data.rows import Row
from rast.evaluation.bootstrap import paired_bootstrap
from rast.training.recipe import Recipe, load_recipe


class System(NamedTuple):
    title: str
    folder: str
    recipe: str | None = None
    settings: dict[str, Any] = {}


def train_once(system: System, folder: Path, corpora: Corpora) -> None:
    recipe = load_recipe(str(system.recipe), **system.settings, output_dir=str(folder))
    if not (folder / "training.json").exists() or (folder / "checkpoints").exists():
        train_system(recipe, corpora)
    elif Recipe(**json.loads((folder / "training.json").read_bytes())["recipe"], output_dir=str(folder)) != recipe:
        raise SystemExit(f"{folder} was trained with other settings: choose another --output-dir.")


def predictions(model: str, rows: list[Row], path: Path, device: str) -> list[str]:
    if not path.exists():
        texts = run_system(model, rows, device=device)
        write_rows(({**row, "prediction": text} for row, text in zip(rows, texts, strict=True)), path)
    with path.open(encoding="utf-8") as file:
        return [json.loads(line)["prediction"] for line in file]


def print_differences(rows: list[Row], texts: list[str], others: list[str], title: str) -> None:
    paired = paired_bootstrap(rows, texts, others)
    for key in ("em", "bleu4"):
        difference, (low, high), p = paired[key].values()
        print(f"- {title}, {key}: {difference:+.1f} [{low:+.1f}, {high:+.1f}], p = {p:.3f}")
