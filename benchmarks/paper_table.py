"""Train the systems of the RaST paper on Rewrite, on equal terms, and print its Table 3. Run it again to resume."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

from comparison import System, predictions, print_differences, train_once

from rast.data.corpora import Corpora
from rast.data.rows import Row
from rast.evaluation.report import build_report

TESTS = ("rewrite", "restoration")
CONTROL = "RaST + further steps (control)"
TRANS_PG, CSRL = "Trans-PG+BERT", "CSRL"


def systems(arguments: argparse.Namespace) -> Iterator[System]:
    """All learn from the same number of rows. The RL systems and their control get a quarter as many again."""
    steps = arguments.steps or (11_250 if arguments.full else 563)
    rate = 3e-5 if arguments.full else 2e-4
    shared = {
        "max_steps": steps,
        "eval_steps": max(1, steps // (20 if arguments.full else 3)),
        "encoder": arguments.encoder,
    }
    shared |= {"encoder_layers": None if arguments.full else arguments.layers, "head_learning_rate": 1e-3}
    pretrained = shared | {"learning_rate": rate}
    yield System("Copy", "copy")
    yield System("Concat", "concat")
    yield System("Seq2Seq", "seq2seq", "seq2seq", shared | {"head_learning_rate": 2e-3})
    yield System(TRANS_PG, "trans-pg", "trans-pg", pretrained)
    if not arguments.labeller:
        labelling = {name: shared[name] for name in ("encoder", "encoder_layers")} | {"max_steps": arguments.steps}
        yield System("", "csrl", "csrl", labelling | ({"learning_rate": 5e-5} if arguments.full else {}))
    labeller = arguments.labeller or str(arguments.output_dir / "csrl")
    yield System(CSRL, "trans-pg-csrl", "trans-pg-csrl", pretrained | {"labeller": labeller})
    yield System("RUN", "run", "run", pretrained | {"head_learning_rate": 3e-3})
    yield System("RaST", "paper", "paper", pretrained | ({"head_learning_rate": None} if arguments.full else {}))

    further = {"start_from": str(arguments.output_dir / "paper"), "lora": None, "complete_share": 0, "seed": 1}
    further |= {"uncovered": "drop", "occurrences": 1, "dropout": None, "learning_rate": rate / 4}
    further |= {"max_steps": max(1, steps // 4), "eval_steps": max(1, steps // 8)}
    yield System(CONTROL, "control", "rl-bleu", further | {"rl": None})
    yield System("RaST + RL-BLEU", "rl-bleu", "rl-bleu", further)
    if not arguments.language_model:
        yield System("", "zh-lm", "zh-lm", {"encoder": arguments.encoder, "max_steps": steps})
    language_model = arguments.language_model or str(arguments.output_dir / "zh-lm")
    yield System("RaST + RL-GPT2", "rl-gpt2", "rl-gpt2", further | {"rl.language_model": language_model})
    ours = {"model.max_spans": 3, "model.connectives": 32, "uncovered": "closest", "occurrences": 4}
    yield System("RaST, 3 spans and 32 connectives", "ours", "paper", pretrained | ours)


def chosen_systems(arguments: argparse.Namespace, corpora: Corpora) -> list[System]:
    """Those of `--only`, with what their settings name. Without it, all for which there is data."""
    every = list(systems(arguments))
    if not arguments.only:
        if arguments.labeller or (arguments.data_dir and corpora.builder("csrl").has_files()):
            return every
        logging.warning("CSRL is left out: it needs --labeller, or the csrl corpus in --data-dir.")
        return [system for system in every if "csrl" not in system.folder]
    folders = [system.folder for system in every]
    if unknown := sorted(set(arguments.only) - set(folders)):
        raise SystemExit(f"--only {', '.join(unknown)}: choose from {', '.join(folders)}.")
    named = [value for system in every if system.folder in arguments.only for value in system.settings.values()]
    return [s for s in every if s.folder in arguments.only or str(arguments.output_dir / s.folder) in named]


def print_table(test: str, rows: list[Row], results: dict[str, list[str]]) -> None:
    print(f"\n### Tested on {test}: {len(rows)} rows\n")
    columns = ["System", "EM", "BLEU-4", "BLEU-1", "BLEU-2", "ROUGE-1", "ROUGE-2", "ROUGE-L"]
    columns += ["Covered EM", "Uncovered BLEU-4", "Needless edits"]
    print("|", " | ".join(columns), "|")
    print("|---" * len(columns) + "|")
    for title, texts in results.items():
        report = build_report(rows, texts)
        cells = ["{:.1f} [{:.1f}, {:.1f}]".format(report[key], *report["intervals"][key]) for key in ("em", "bleu4")]
        rest = [report[key] for key in ("bleu1", "bleu2", "rouge1", "rouge2", "rougeL")]
        rest += [report["covered"]["em"], report["uncovered"]["bleu4"], report["needless_edits"]]
        print("|", " | ".join([title, *cells, *("-" if value is None else f"{value:.1f}" for value in rest)]), "|")
    print()
    for title in (title for title in results if "RL-" in title and CONTROL in results):
        print_differences(rows, results[title], results[CONTROL], f"{title} minus its control")
    if CSRL in results and TRANS_PG in results:
        print_differences(rows, results[CSRL], results[TRANS_PG], f"{CSRL} minus {TRANS_PG}")


def main(flags: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--output-dir", type=Path, default=Path("runs/table"))
    parser.add_argument("--full", action="store_true", help="The paper's size, for a GPU: 12 layers, 20 epochs, 3e-5.")
    parser.add_argument("--encoder", default="google-bert/bert-base-chinese")
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--steps", type=int, help="Steps of 32 rows for each system. Default: one epoch.")
    parser.add_argument("--language-model", help="For RL-GPT2. Default: train a small one.")
    parser.add_argument("--labeller", help="For CSRL: a folder that `rast train csrl` wrote. Default: train one.")
    parser.add_argument("--only", nargs="+", metavar="FOLDER", help="Only these systems, such as trans-pg-csrl.")
    parser.add_argument("--device", default="cpu", help="For testing; training takes a GPU if there is one.")
    arguments = parser.parse_args(flags)
    corpora = Corpora(arguments.data_dir)
    tests = {test: corpora.rows(test, "test") for test in TESTS}
    results: dict[str, dict[str, list[str]]] = {test: {} for test in TESTS}
    for system in chosen_systems(arguments, corpora):
        folder = arguments.output_dir / system.folder
        if system.recipe:
            train_once(system, folder, corpora)
        for test, rows in tests.items() if system.title else ():
            model = str(folder) if system.recipe else system.folder
            results[test][system.title] = predictions(model, rows, folder / f"{test}.jsonl", arguments.device)
    for test, rows in tests.items():
        print_table(test, rows, results[test])


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rast").setLevel(logging.INFO)
    main()
