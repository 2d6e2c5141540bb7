"""Measure the figures of docs/speed.md: `python benchmarks/speed.py --data-dir DATA`. Run nothing beside it."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from contenders import CONTENDERS, Run
from matplotlib.figure import Figure
from timing import cold_start, latencies, seconds, shares

from rast.data.corpora import Corpora
from rast.data.rows import Row
from rast.metrics.rewrite_metric.scoring import score

TESTS = {"zh": ("rewrite", "em", "Rewrite test, EM"), "en": ("canard", "bleu4", "CANARD test, BLEU-4")}
HISTORIES = (2, 20, 200, 2000)
RATIOS = [
    ("T5-base", "en, torch"),
    ("T5-base", "en, ONNX"),
    ("zh, torch", "zh's encoder alone"),
    ("zh's encoder alone", "zh, ONNX"),
    ("bert-base-chinese alone", "zh, ONNX"),
    ("bert-base-chinese alone", "zh-small, ONNX"),
]


class Point(NamedTuple):
    milliseconds: float
    accuracy: float | None


def print_table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    print()
    for row in (line for part in ([header, ["---"] * len(header)], rows) for line in part):
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)


def measure(language: str, test: list[Row], arguments: argparse.Namespace) -> dict[str, Point]:
    shuffled = Random(0).sample(test, len(test))
    rows, scored = shuffled[: arguments.rows], shuffled[: arguments.scored_rows]
    runs = {name: contender.load() for name, contender in CONTENDERS.items() if contender.language == language}
    ours = {name: run for name, run in runs.items() if CONTENDERS[name].backend}
    for run in (run for name, run in runs.items() if name.endswith("alone")):
        for batch in (rows, *([row] for row in rows)):
            run(batch)
    times, (_, metric, title) = latencies(runs, rows), TESTS[language]
    points, lines = {}, []
    for name, run in runs.items():
        accuracy = _accuracy(run, scored, metric) if name in ours else CONTENDERS[name].published
        median, slow = np.percentile(times[name], [50, 95])
        start, memory = cold_start(name, rows[0], arguments.threads)
        points[name] = Point(median, accuracy)
        shown = accuracy if name in ours else f"{accuracy} (published)" if accuracy else "-"
        lines.append([name, median, slow, len(rows) / seconds(partial(run, rows)), round(memory), start, shown])
    print_table(["System", "Median ms", "95% ms", "Batch, rows/s", "Peak MB", "Cold start, s", title], lines)

    by_length = [latencies(ours, [_lengthened(row, test, turns) for row in rows[:10]]) for turns in HISTORIES]
    lines = []
    for name in ours:
        medians = [np.median(times[name]) for times in by_length]
        parts = shares(CONTENDERS[name].model, CONTENDERS[name].backend, rows)
        lines.append([name, *medians, f"{medians[-1] / medians[-2]:.2f}", *(f"{part:.0%}" for part in parts)])
    header = ["System", *(f"{turns} turns, ms" for turns in HISTORIES), "2000 / 200"]
    print_table([*header, "Encoder", "Its matrix products", "Heads"], lines)
    return points


def _accuracy(run: Run, rows: Sequence[Row], metric: str) -> float | None:
    texts = [result.text for result in run(rows)]
    return score(texts, [row["rewrite"] for row in rows], [row["utterance"] for row in rows])[metric]


def _lengthened(row: Row, test: Sequence[Row], turns: int) -> Row:
    others = islice(cycle(turn for other in test for turn in other["context"] if turn), turns)
    return {**row, "context": [*others, *row["context"]][-turns:]}


def plot(points: Mapping[str, Point], path: Path) -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for axes, (language, (_, _, title)) in zip(figure.subplots(1, 2), TESTS.items(), strict=True):
        shown = {name: (x, y) for name, (x, y) in points.items() if y and CONTENDERS[name].language == language}
        for name, (x, y) in shown.items():
            axes.scatter(x, y, edgecolors="C0", facecolors="C0" if CONTENDERS[name].backend else "none")
            crowded_above = any(x / 3 < other_x < x * 3 and y < other_y < y + 6 for other_x, other_y in shown.values())
            axes.annotate(name, (x, y), (0, -14 if crowded_above else 7), textcoords="offset points", ha="center")
        axes.set(xscale="log", xlabel="Median milliseconds for one dialogue", ylabel=title)
        axes.margins(0.25)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
    figure.suptitle("Hollow: our timing, with the accuracy that its paper reports", fontsize=9)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rows", type=int, default=100, help="Test dialogues to time.")
    parser.add_argument("--scored-rows", type=int, help="Test dialogues for our accuracy. Default: all.")
    parser.add_argument("--plot", type=Path, default=Path("speed.png"))
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    cpu = torch.cpu.get_capabilities()
    has_vnni = any(cpu.get(name) for name in ("avx512_vnni", "avx_vnni"))
    print(f"{cpu['cpu_name']}, {'with' if has_vnni else 'without'} VNNI, {arguments.threads} threads.")
    points: dict[str, Point] = {}
    for language, (corpus, _, _) in TESTS.items():
        points |= measure(language, Corpora(arguments.data_dir).rows(corpus, "test"), arguments)
    ratios = ([f"{a} / {b}", f"{points[a].milliseconds / points[b].milliseconds:.2f}"] for a, b in RATIOS)
    print_table(["Median times", "Ratio"], ratios)
    plot(points, arguments.plot)


if __name__ == "__main__":
    main()
