"""Does RL improve a bundled model on dev? Go on from it with each reward and with none. Run it again to resume."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

from comparison import System, predictions, print_differences, train_once

from rast.data.corpora import Corpora
from rast.data.rows import Row
from rast.evaluation.report import build_report
from rast.training.mixing import Mix
from rast.training.recipe import load_recipe

RECIPES = {"zh": "zh", "en": "en-stage2"}
LANGUAGE_MODELS = {"zh": "runs/zh-lm", "en": "openai-community/gpt2"}
START, CONTROL = "The start", "Further steps (control)"


def systems(arguments: argparse.Namespace) -> Iterator[System]:
    """Each takes the same rows of the bundled model's own recipe, at the learning rate of the RL recipes."""
    recipe, language_model = RECIPES[arguments.language], LANGUAGE_MODELS[arguments.language]
    further = {"start_from": arguments.language, "max_steps": arguments.steps, "seed": 2}
    further |= {"batch_size": 32, "learning_rate": 1e-4, "head_learning_rate": None}
    fluency = {"rewards": ["fluency"], "language_model": arguments.language_model or language_model}
    yield System(START, "start")
    yield System(CONTROL, "control", recipe, further)
    yield System("RL-BLEU", "rl-bleu", recipe, further | {"rl": {"rewards": ["bleu"]}})
    yield System("RL-GPT2", "rl-gpt2", recipe, further | {"rl": fluency})


def print_table(rows: list[Row], results: dict[str, list[str]]) -> None:
    print(f"\n### {len(rows)} dev rows\n")
    print("| System | EM | BLEU-4 | Needless edits |\n|---|---|---|---|")
    for title, texts in results.items():
        report = build_report(rows, texts)
        print(f"| {title} |", " | ".join(f"{report[key]:.1f}" for key in ("em", "bleu4", "needless_edits")), "|")
    print()
    for title in (title for title in results if "RL-" in title):
        print_differences(rows, results[title], results[CONTROL], f"{title} minus its control")
        print_differences(rows, results[title], results[START], f"{title} minus the start")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=RECIPES)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--output-dir", type=Path, default=Path("runs/rl-gain"))
    parser.add_argument("--steps", type=int, default=100, help="Steps of 32 rows for each system.")
    parser.add_argument("--language-model", help="For RL-GPT2. Default: gpt2, or what `rast train zh-lm` wrote.")
    arguments = parser.parse_args()
    corpora = Corpora(arguments.data_dir)
    rows, results = Mix(load_recipe(RECIPES[arguments.language]), corpora).dev(), {}
    for system in systems(arguments):
        folder = arguments.output_dir / arguments.language / system.folder
        if system.recipe:
            train_once(system, folder, corpora)
        model = str(folder) if system.recipe else arguments.language
        results[system.title] = predictions(model, rows, folder / "dev.jsonl", "cpu")
    print_table(rows, results)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rast").setLevel(logging.INFO)
    main()
