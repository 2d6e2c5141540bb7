"""Compare first stages in front of one parser."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..evaluation.bootstrap import draws, interval
from ..metrics.sql_metric.matching import Matcher, summarise
from .answers import Question
from .conversation import FirstStage, Turn
from .interactions import Interaction
from .schema import Schema

Row = dict[str, Any]

_LAST_TURN = 4
_MATCHES = ("exact_match", "execution_match")


def run_stages(
    interactions: Sequence[Interaction],
    stages: Sequence[str],
    matcher: Matcher,
    answer: Callable[[Iterable[Question]], Mapping[Question, str]],
) -> list[Row]:
    """A row for each stage and question, with the parser's SQL and its verdicts."""
    schemas = {item.db_id: Schema.from_spider(matcher.tables(item.db_id)) for item in interactions}
    rows: list[Row] = []
    for name in stages:
        stage = FirstStage(name)
        for number, (db_id, questions) in enumerate(interactions):
            history: list[Turn] = []
            for utterance, gold, rewrite in questions:
                history.append(Turn(utterance, stage(history, utterance, rewrite)))
                place = {"stage": name, "interaction": number, "turn": len(history), "db_id": db_id}
                rows.append({**place, "utterance": utterance, "question": history[-1].question, "gold": gold})
    answers = answer((row["question"], schemas[row["db_id"]]) for row in rows)
    for row in rows:
        row["predicted"] = answers[row["question"], schemas[row["db_id"]]]
        pair = row["predicted"], row["gold"], row["db_id"]
        row |= {"exact_match": matcher.exact(*pair), "execution_match": matcher.execution(*pair)}
    return rows


def build_report(rows: Sequence[Row], samples: int = 1000) -> dict[str, Any]:
    """Each stage's scores, overall and by turn, with 95% intervals, and its difference from the first stage.

    The bootstrap draws whole interactions, the same ones for each stage.
    """
    report: dict[str, Any] = {}
    baseline = None
    for name in dict.fromkeys(row["stage"] for row in rows):
        own = [row for row in rows if row["stage"] == name]
        scores, drawn = _scores(own), _drawn_scores(own, samples)
        baseline = baseline or (scores, drawn)
        turns = sorted({min(row["turn"], _LAST_TURN) for row in own})
        by_turn = {
            f"{turn}{'+' * (turn == _LAST_TURN)}": [row for row in own if min(row["turn"], _LAST_TURN) == turn]
            for turn in turns
        }
        report[name] = {
            "questions": len(own),
            "interactions": len({row["interaction"] for row in own}),
            "executed": sum(row["execution_match"] is not None for row in own),
            **scores,
            "intervals": {key: _finite_interval(values) for key, values in drawn.items()},
            "differences": {
                key: {
                    "difference": scores[key] - baseline[0][key],
                    "interval": _finite_interval(drawn[key] - baseline[1][key]),
                }
                for key in _MATCHES
                if scores[key] is not None
            },
            "by_turn": {
                turn: {"questions": len(part), **{key: _scores(part)[key] for key in _MATCHES}}
                for turn, part in by_turn.items()
            },
        }
    return report


def _scores(rows: Sequence[Row]) -> dict[str, Any]:
    return summarise(*([row[key] for row in rows] for key in (*_MATCHES, "interaction")))  # type: ignore[arg-type]


def _drawn_scores(rows: Sequence[Row], samples: int) -> dict[str, np.ndarray]:
    groups: dict[int, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["interaction"], []).append(row)
    weights, scores = np.array(list(draws(len(groups), samples))), [_scores(group) for group in groups.values()]
    drawn = {}
    for key in scores[0]:
        # A score is a mean over questions, or over interactions, so each interaction has that many votes.
        votes = np.array(
            [
                sum(row[key] is not None for row in group) if key in _MATCHES else score[key] is not None
                for group, score in zip(groups.values(), scores, strict=True)
            ]
        )
        with np.errstate(invalid="ignore"):
            drawn[key] = weights @ (votes * np.array([score[key] or 0 for score in scores])) / (weights @ votes)
    return drawn


def _finite_interval(values: np.ndarray) -> list[float] | None:
    return interval(values[np.isfinite(values)].tolist()) if np.isfinite(values).any() else None
