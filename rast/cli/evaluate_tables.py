"""Print what `rast evaluate` found."""

from typing import Any

from .tables import figure, print_table

_LABELS = {
    "rows": "Rows",
    "resolved": "Resolved",
    "harmful": "Harmful",
    "right": "Right or kept",
    "sure_share": "Sure share",
    "em": "EM",
    **{f"bleu{n}": f"BLEU-{n}" for n in "1234"},
    **{f"rouge{n}": f"ROUGE-{n}" for n in "12L"},
    **{f"restoration_{kind}{n}": f"Restoration {kind.upper()}-{n}" for n in "123" for kind in "prf"},
    "added_f1": "F1 of added words",
    "needless_edits": "Needless edits",
    "missed_edits": "Missed edits",
    "r_bleu4": "R-BLEU4",
}
_HEADLINES = (
    "rows",
    "resolved",
    "harmful",
    "em",
    "bleu4",
    "r_bleu4",
    "rougeL",
    "restoration_f1",
    "needless_edits",
    "missed_edits",
)

_RETRIEVAL = {"ndcg10": "nDCG@10", "recall5": "Recall@5", "mrr": "MRR"}


def print_report(report: dict[str, Any]) -> None:
    if "em" in report:
        _print_rewrites(report)
    if "retrieval" in report:
        _print_retrieval(**report["retrieval"])


def _print_retrieval(rows: int, queries: dict[str, Any]) -> None:
    def gain(part: dict[str, Any], name: str) -> str | None:
        found = part.get("gain", {}).get(name)
        return found and "{:+.1f} [{:.1f}, {:.1f}]".format(found["difference"], *found["interval"])

    print_table(
        [f"Query ({rows} rows)", *_RETRIEVAL.values(), *(f"Our gain, {label}" for label in _RETRIEVAL.values())],
        (
            [query, *(score_cell(part, name) for name in _RETRIEVAL), *(gain(part, name) for name in _RETRIEVAL)]
            for query, part in queries.items()
        ),
    )


def _print_rewrites(report: dict[str, Any]) -> None:
    parts = {"All rows": report, "Covered rows": report.get("covered"), "Uncovered rows": report.get("uncovered")}
    shown = {
        title: part for title, part in (parts | {"Copy, all rows": report["copy"]}).items() if part and part["rows"]
    }
    print_table(
        ["", *shown], ([label, *(score_cell(part, name) for part in shown.values())] for name, label in _LABELS.items())
    )
    for column, groups in report.get("by", {}).items():
        print_table(
            [column, *(_LABELS[name] for name in _HEADLINES), "Copy EM", "Copy BLEU-4"],
            (
                [value, *(part[name] for name in _HEADLINES), part["copy"]["em"], part["copy"]["bleu4"]]
                for value, part in groups.items()
            ),
        )
    if roles := report.get("roles"):
        print_table(["", "P", "R", "F"], [["Semantic roles", *roles.values()]])
    if comparison := report.get("comparison"):
        scores = {label: comparison["scores"][name] for name, label in _LABELS.items() if name in comparison["scores"]}
        print_table(
            [f"Against {comparison['with']}", "Difference", "From", "To", "p"],
            ([label, s["difference"], *s["interval"], f"{s['p']:.3f}"] for label, s in scores.items()),
        )
    if "intervals" in report:
        print("Brackets: 95% bootstrap intervals. Covered: expressible with one span per position and no connectives.")


def score_cell(part: dict[str, Any], name: str) -> str:
    interval = part.get("intervals", {}).get(name)
    return figure(part.get(name)) + (f" [{interval[0]:.1f}, {interval[1]:.1f}]" if interval else "")
