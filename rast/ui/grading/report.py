"""The first system's wins, ties and losses."""

from collections import Counter
from typing import Any

from scipy.stats import binomtest

from .grades import Grades

OUTCOMES = ("win", "tie", "loss")


def build_report(grades: Grades) -> dict[str, Any]:
    (first, second), differing = grades.systems, grades.differing
    outcomes = {(first,): "win", (second,): "loss"}
    given = filter(None, map(grades.answer, differing))
    counts = Counter(outcomes.get(tuple(grade["better"]), "tie") for grade in given)
    if differing and not counts:
        raise ValueError(f"There are no grades of these rewrites in {grades.path} yet.")
    equal, decided = len(grades.pairs) - len(differing), counts["win"] + counts["loss"]
    # Equal rewrites join in step with the grading, or they would swamp an unfinished sample with ties.
    ties = round(equal * counts.total() / len(differing)) if differing else equal
    return {
        "model": first,
        "compare": second,
        "rows": len(grades.pairs),
        "equal": equal,
        "left": len(differing) - counts.total(),
        "graded": _shares(counts) if counts else None,
        "all": _shares(counts + Counter(tie=ties)),
        "p": float(binomtest(counts["win"], decided).pvalue) if decided else 1.0,
    }


def _shares(counts: Counter[str]) -> dict[str, Any]:
    # Wilson's intervals, since a bootstrap of a few grades that agree has no width.
    total = counts.total()
    intervals = {name: binomtest(counts[name], total).proportion_ci(method="wilson") for name in OUTCOMES}
    return {
        "rows": total,
        **{name: 100 * counts[name] / total for name in OUTCOMES},
        "intervals": {name: [100 * float(end) for end in ends] for name, ends in intervals.items()},
    }
