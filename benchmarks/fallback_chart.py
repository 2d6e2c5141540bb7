"""Draw the README's chart: `python benchmarks/fallback_chart.py --plot docs/images/fallback.png`."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from tradeoff import Tradeoff

from rast.data.corpora import Corpora

TARGETS = (90, 95, 98)


def plot(tradeoffs: Mapping[str, Tradeoff], title: str, path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, tradeoff in tradeoffs.items():
        (line,) = axes.plot(*zip(*tradeoff.curve(), strict=True), label=name)
        axes.scatter(*tradeoff.at(tradeoff.default), color=line.get_color(), zorder=3)
    name, first = next(iter(tradeoffs.items()))
    axes.plot([0, 100], [100 * first.is_right.mean(), 100], ":", color="grey", label=f"{name}, sending at random")
    axes.scatter([], [], color="grey", label="the default min_confidence")
    axes.set(xlabel="Turns sent to the LLM, %", ylabel="Turns that are right, %", xlim=(0, 100))
    axes.set_title(title, fontsize=9)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", help="Repeatable. Default: en and en-small.")
    parser.add_argument("--data", default="chat:en")
    parser.add_argument("--rows", type=int, help="Default: the whole test split.")
    parser.add_argument("--plot", type=Path, default=Path("fallback.png"))
    arguments = parser.parse_args()
    rows = Corpora().rows(arguments.data, "test")[: arguments.rows]
    tradeoffs = {name: Tradeoff(name, rows) for name in arguments.model or ("en", "en-small")}
    header = ["Model", "Right alone", "Default `min_confidence`", "Sent", "Right", *(f"Sent for {n}%" for n in TARGETS)]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for name, tradeoff in tradeoffs.items():
        shares = (*tradeoff.at(tradeoff.default), *map(tradeoff.sent_for, TARGETS))
        cells = [f"`{name}`", f"{100 * tradeoff.is_right.mean():.1f}", f"{tradeoff.default:g}"]
        print("|", " | ".join([*cells, *(f"{share:.1f}" for share in shares)]), "|")
    title = f"{len(rows):,} model-labelled chat test rows. A turn sent to the LLM counts as right."
    plot(tradeoffs, title, arguments.plot)


if __name__ == "__main__":
    main()
