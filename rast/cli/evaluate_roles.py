"""What `rast evaluate` does with a role labeller: score it, or score rewrites by it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..data.output import json_text
from ..data.rows import Row
from ..support.user_code import find_function
from .tables import print_table

_KINDS = {"all": "All", "intra_turn": "Intra-turn", "cross_turn": "Cross-turn"}


def role_scorer(name: str, device: str) -> Callable[[Sequence[str], Sequence[str]], dict[str, float]]:
    """`name` is a labeller's folder, or a function of the user's. The result takes predictions and references."""
    from ..evaluation.roles import role_scores

    if not Path(name).is_dir():
        if ":" not in name:
            raise ValueError(f"--roles {name}: give a folder that `rast train csrl` wrote, or file.py:function.")
        return partial(role_scores, labeller=find_function(name))

    from ..baselines.csrl.labeller import RoleLabeller

    labeller = RoleLabeller.from_pretrained(name, device)
    return lambda texts, references: role_scores(texts, references, labeller.triples([*texts, *references]).__getitem__)


def evaluate_labeller(folder: str, rows: Sequence[Row], device: str, as_json: bool) -> None:
    from ..baselines.csrl.frames import conversations
    from ..baselines.csrl.labeller import RoleLabeller
    from ..baselines.csrl.scoring import labeller_report

    gold = conversations(rows)
    report = labeller_report(RoleLabeller.from_pretrained(folder, device), gold)
    if as_json:
        print(json_text(report, indent=1))
        return
    lines = [["Predicates", *report["predicates"].values()]]
    for source in ("found", "gold"):
        scores = report[f"with_{source}_predicates"]
        lines += [[f"{label} arguments, {source} predicates", *scores[kind].values()] for kind, label in _KINDS.items()]
    print_table([f"{len(gold)} conversations", "Gold", "P", "R", "F1"], lines)
