"""Does a retriever as the reward beat the same steps without it, on MTRAG's test rows? Run it again to resume."""

import argparse
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from comparison import System, predictions, train_once

from rast.data.corpora import Corpora
from rast.data.files import FileOptions, read_rows
from rast.data.output import write_rows
from rast.data.rows import Row
from rast.evaluation.bootstrap import draws, interval
from rast.evaluation.retrieval import SCORES, relevant_ids, score_queries
from rast.evaluation.retrievers import named_retriever, read_passages
from rast.evaluation.verdicts import summarise_verdicts, verdict_counts
from rast.inference.loading import find_model
from rast.training.mixing import Mix
from rast.training.recipe import Recipe, load_recipe

RECIPE = "rl-retrieval"
START, CONTROL, REWARD = "start", "control", "reward"
MTRAG, CHAT = (*SCORES, "added words"), ("harmful", "resolved")
# The same rows, samples and KL penalty. BLEU stands in at no weight, which spares the control an index.
NO_REWARD = {"rl.rewards": ["bleu"], "rl.reward_weights": [0], "rl.corpus": None, "rl.retriever": None}

Tables = dict[str, np.ndarray]  # for each system, [seeds, rows, counts]
Summary = Callable[[np.ndarray], dict[str, Any]]  # from the mean of some rows' counts to their scores


def pooled_corpus(folder: Path, path: Path) -> Path:
    """A run takes one corpus, and the synthetic rows' own passages are too few to be hard to search."""
    if not path.exists():
        corpora = (read_passages(str(file)) for file in sorted(folder.glob("corpus_*.jsonl.gz")))
        write_rows(({"id": name, "text": text} for passages in corpora for name, text in passages.items()), path)
    return path


def systems(recipe: Recipe, settings: dict[str, Any], folder: Path, seeds: Sequence[int]) -> Iterator[System]:
    logs = [{"data": str(folder / f"{split}.jsonl.gz"), "unlabelled": True} for split in ("dev", "synthetic")]
    for seed in seeds:
        shared = settings | {"train": [*recipe.train, *logs], "seed": seed}
        yield System(CONTROL, f"{CONTROL}-{seed}", RECIPE, shared | NO_REWARD)
        yield System(REWARD, f"{REWARD}-{seed}", RECIPE, shared)


def retrieval_tables(rows: list[Row], queries: dict[str, list[list[str]]], folder: Path, retriever: str) -> Tables:
    """Each row is searched in its own domain, which is indexed once for all systems."""
    tables = {name: np.zeros((len(runs), len(rows), len(MTRAG))) for name, runs in queries.items()}
    for domain in sorted({row["domain"] for row in rows}):
        passages = read_passages(str(folder / f"corpus_{domain}.jsonl.gz"))
        own = [index for index, row in enumerate(rows) if row["domain"] == domain]
        relevant, search = relevant_ids([rows[i] for i in own], passages), named_retriever(retriever, passages)
        for name, runs in queries.items():
            for table, texts in zip(tables[name], runs, strict=True):
                table[own, :-1] = score_queries([texts[i] for i in own], relevant, search)
                table[own, -1] = [len(texts[i].split()) - len(rows[i]["utterance"].split()) for i in own]
    return tables


def print_table(title: str, names: Sequence[str], tables: Tables, summary: Summary, dialogues: Sequence[str]) -> None:
    """Seeds are pooled. Whole dialogues are drawn, as their turns share a topic, and all systems get the same draws."""
    known, places = np.unique(dialogues, return_inverse=True)
    weights = [np.ones(len(places)), *(drawn[places] for drawn in draws(len(known), 1000))]

    def scores(table: np.ndarray, each: np.ndarray = weights[0]) -> np.ndarray:
        found = summary(np.average(table.mean(0), 0, each))
        return np.array([found[name] or 0 for name in names])

    def line(label: str, cells: Sequence[str]) -> None:
        print(f"| {label} |", " | ".join(cells), "|")

    print(f"\n### {title}: {len(places)} rows of {len(known)} dialogues\n")
    line("System", names)
    line("---", ["---"] * len(names))
    for name, table in tables.items():
        line(name, [f"{value:.1f}" for value in scores(table)])
    for other in (name for name in tables if name != REWARD):
        gains = np.array([scores(tables[REWARD], each) - scores(tables[other], each) for each in weights])
        cells = ["{:+.1f} [{:+.1f}, {:+.1f}]".format(gain[0], *interval(gain[1:])) for gain in gains.T]
        line(f"{REWARD} minus {other}", cells)
    by_seed = [
        scores(ours[None]) - scores(its[None]) for ours, its in zip(tables[REWARD], tables[CONTROL], strict=True)
    ]
    line(f"{REWARD} minus {CONTROL}, by seed", [" / ".join(f"{x:+.1f}" for x in gain) for gain in np.array(by_seed).T])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="It holds mtrag/.")
    parser.add_argument("--output-dir", type=Path, default=Path("runs/retrieval-reward"))
    parser.add_argument("--steps", type=int, default=150, help="Steps of 16 rows for each run. 150 is about an epoch.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="Each trains both systems.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="A recipe key, for both.")
    arguments = parser.parse_args()
    folder, output, corpora = arguments.data_dir / "mtrag", arguments.output_dir, Corpora(arguments.data_dir)
    rows = list(read_rows(folder / "test.jsonl.gz", FileOptions()))
    output.mkdir(parents=True, exist_ok=True)
    settings = {"max_steps": arguments.steps, "rl.corpus": str(pooled_corpus(folder, output / "passages.jsonl"))}
    settings |= {key: yaml.safe_load(value) for key, value in (pair.split("=", 1) for pair in arguments.set)}
    recipe = load_recipe(RECIPE, **settings)
    chats = Mix(recipe, corpora).dev()

    def rewrites(model: Path, place: Path) -> list[str]:
        place.mkdir(exist_ok=True)
        return predictions(str(model), rows + chats, place / "predictions.jsonl", "cpu")

    # By its folder, so that it runs on torch like the others.
    texts = {START: [rewrites(find_model(str(recipe.start_from)), output / START)], CONTROL: [], REWARD: []}
    for system in systems(recipe, settings, folder, arguments.seeds):
        train_once(system, place := output / system.folder, corpora)
        texts[system.title].append(rewrites(place, place))

    queries = {"utterance": [[row["utterance"] for row in rows]], "LLM": [[row["llm_rewrite"] for row in rows]]}
    queries |= {name: [run[: len(rows)] for run in runs] for name, runs in texts.items()}
    found = retrieval_tables(rows, queries, folder, (recipe.rl and recipe.rl.retriever) or "bm25")
    conversations = [row["conversation_id"] for row in rows]
    print_table("MTRAG test", MTRAG, found, lambda means: dict(zip(MTRAG, means, strict=True)), conversations)
    verdicts = {name: np.array([verdict_counts(chats, run[len(rows) :]) for run in texts[name]]) for name in texts}
    print_table("Chat dev", CHAT, verdicts, summarise_verdicts, [row["dialogue_id"] for row in chats])


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rast").setLevel(logging.INFO)
    main()
