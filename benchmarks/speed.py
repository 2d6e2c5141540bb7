"""Measure the figures of docs/speed.md: `python benchmarks/speed.py --data-dir DATA`. Run nothing beside it."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from contenders import BACKENDS, CONTENDERS, Run
from matplotlib.figure import Figure
from timing import cold_start, latencies, megabytes, new_process, seconds, shares, slim_install

from rast import Rewriter
from rast.data.corpora import Corpora
from rast.data.rows import Row
from rast.inference.loading import BUNDLED, bundled_names
from rast.inference.stored import ADAPTER_FILE
from rast.metrics.rewrite_metric.scoring import score

TESTS = {"zh": ("rewrite", "em", "Rewrite test, EM"), "en": ("canard", "bleu4", "CANARD test, BLEU-4")}
HISTORIES = (2, 20, 200, 2000)
RATIOS = [
    *(("T5-base", f"{model}, {backend}") for model in ("en", "en-small") for backend in BACKENDS),
    ("zh, torch", "zh's encoder alone"),
    ("zh's encoder alone", "zh, ONNX"),
    ("zh's encoder alone", "zh, int8"),
    ("bert-base-chinese alone", "zh-small, ONNX"),
]
PARTS = ("runtime", "en", "zh")
LONG_ANSWER_WORDS = 60


class Point(NamedTuple):
    milliseconds: float
    accuracy: float | None


def print_table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    print()
    for row in (line for part in ([header, ["---"] * len(header)], rows) for line in part):
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)


def measure_runtime(chats: list[Row], long_chats: list[Row], arguments: argparse.Namespace) -> None:
    """The slim install: its size, starts and memory; then how far the back ends agree, and bulk speed."""
    row, names = long_chats[0], arguments.models or bundled_names()
    with TemporaryDirectory() as scratch:
        python = slim_install(Path(scratch, "venv"))
        print(f"\nThe slim environment, with the server and the models: {megabytes(Path(scratch, 'venv')):.0f} MB.")
        imports = np.median([new_process("from transformers import BertModel")[0] for _ in range(arguments.starts)])
        lines = []
        for name in names:
            start = partial(cold_start, f"{name}, ONNX", row, python=python, HF_ASSETS_CACHE=f"{scratch}/cache")
            is_adapter = (BUNDLED / name / ADAPTER_FILE).is_file()
            start(HF_ASSETS_CACHE=f"{scratch}/warm-up")  # it downloads the encoder, if need be
            first, (later, memory) = start()[0], np.median([start() for _ in range(arguments.starts)], 0)
            lines.append([name, first if is_adapter else "-", f"{later:.2f}", f"{later / imports:.2f}", round(memory)])
    print_table(
        ["Model", "First use, s", "Later start, s", f"Against BertModel's import, {imports:.1f} s", "Peak MB"], lines
    )

    lines, bulk = [], long_chats[: arguments.rows]
    for name in (name for name in names if name.startswith("en")):
        exact = Rewriter.from_pretrained(name, backend="torch").rewrite_batch(chats)
        for backend in ("onnx", "onnx-int8"):
            one, many = (Rewriter.from_pretrained(name, backend=backend, threads=n) for n in (1, arguments.threads))
            pairs = list(zip(exact, many.rewrite_batch(chats), strict=True))
            same, moved = np.mean([a.text == b.text for a, b in pairs]), max(abs(a.score - b.score) for a, b in pairs)
            # Each runs twice, and the faster counts: the first time fills the tokenizer's cache.
            rates = [len(bulk) / min(seconds(partial(r.rewrite_batch, bulk)) for _ in range(2)) for r in (one, many)]
            lines.append([name, backend, f"{same:.1%}", f"{moved:.4f}", *rates, f"{rates[1] / rates[0]:.2f}"])
    header = ["Model", "Back end", f"Same text as torch, {len(chats)} rows", "Largest change of score"]
    print_table([*header, "Bulk rows/s, 1 thread", f"{arguments.threads} threads", "Gain"], lines)


def measure(language: str, timed: list[Row], test: list[Row], arguments: argparse.Namespace) -> dict[str, Point]:
    rows, scored = timed[: arguments.rows], test[: arguments.scored_rows]
    runs = {
        name: contender.load()
        for name, contender in CONTENDERS.items()
        if contender.language == language and (not arguments.models or contender.model in ("", *arguments.models))
    }
    ours = {name: run for name, run in runs.items() if CONTENDERS[name].backend}
    for run in (run for name, run in runs.items() if name.endswith("alone")):
        for batch in (rows, *([row] for row in rows)):
            run(batch)
    times, (_, metric, title) = latencies(runs, rows), TESTS[language]
    points, lines = {}, []
    for name, run in runs.items():
        accuracy = _accuracy(run, scored, metric) if name in ours else CONTENDERS[name].published
        median, slow = np.percentile(times[name], [50, 95])
        start, memory = cold_start(name, rows[0])
        points[name] = Point(median, accuracy)
        shown = accuracy if name in ours else f"{accuracy} (published)" if accuracy else "-"
        lines.append([name, median, slow, len(rows) / seconds(partial(run, rows)), round(memory), start, shown])
    print_table(["System", "Median ms", "95% ms", "Batch, rows/s", "Peak MB", "Cold start, s", title], lines)

    by_length = [latencies(ours, [_lengthened(row, timed, turns) for row in rows[:10]]) for turns in HISTORIES]
    lines = []
    for name in ours:
        medians = [np.median(times[name]) for times in by_length]
        parts = shares(CONTENDERS[name].model, CONTENDERS[name].backend, rows)
        lines.append([name, *medians, f"{medians[-1] / medians[-2]:.2f}", *(f"{part:.0%}" for part in parts)])
    header = ["System", *(f"{turns} turns, ms" for turns in HISTORIES), "2000 / 200"]
    print_table([*header, "Encoder", "Its matrix products", "Heads"], lines)
    return points


def _shuffled(rows: Sequence[Row]) -> list[Row]:
    return Random(0).sample(rows, len(rows))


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
        shown = {name: point for name, point in shown.items() if CONTENDERS[name].backend in ("", "onnx")}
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
    parser.add_argument("--scored-rows", type=int, help="Dialogues for accuracy and agreement. Default: all.")
    parser.add_argument("--starts", type=int, default=5, help="New processes for each median start.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--models", nargs="+", choices=bundled_names(), help="Default: all.")
    parser.add_argument("--plot", type=Path, default=Path("speed.png"))
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    cpu = torch.cpu.get_capabilities()
    has_vnni = any(cpu.get(name) for name in ("avx512_vnni", "avx_vnni"))
    print(f"{cpu['cpu_name']}, {'with' if has_vnni else 'without'} VNNI, {arguments.threads} threads.")
    corpora, points = Corpora(arguments.data_dir), {}
    chats = _shuffled(corpora.rows("chat:en", "test"))
    long_chats = [row for row in chats if any(len(turn.split()) >= LONG_ANSWER_WORDS for turn in row["context"])]
    if "runtime" in arguments.parts:
        measure_runtime(chats[: arguments.scored_rows], long_chats, arguments)
    for language in (language for language in TESTS if language in arguments.parts):
        test = _shuffled(corpora.rows(TESTS[language][0], "test"))
        points |= measure(language, long_chats if language == "en" else test, test, arguments)
    if points:
        pairs = [(a, b) for a, b in RATIOS if a in points and b in points]
        ratios = ([f"{a} / {b}", f"{points[a].milliseconds / points[b].milliseconds:.2f}"] for a, b in pairs)
        print_table(["Median times", "Ratio"], ratios)
        plot(points, arguments.plot)


if __name__ == "__main__":
    main()
