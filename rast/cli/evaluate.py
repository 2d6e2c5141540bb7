"""`rast evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..baselines import concat
from ..baselines.csrl import is_labeller
from ..data.columns import plain_name
from ..data.files import read_rows
from ..data.output import json_text, write_rows
from ..data.rows import Row
from . import options
from .evaluate_roles import evaluate_labeller, role_scorer
from .evaluate_tables import print_report


def evaluate(
    data: Annotated[str | None, Option(help="A corpus, an exported folder, or a labelled file.")] = None,
    predictions: Annotated[str | None, Option(help="Score this file's prediction column instead of a model.")] = None,
    model: Annotated[str, Option(help="As for rewrite, or copy, concat, a baseline or a role labeller.")] = "auto",
    split: Annotated[str | None, Option(help="Default: test, or else the corpus's last split.")] = None,
    data_dir: options.DataDir = None,
    threshold: options.Threshold = None,
    device: options.Device = "cpu",
    backend: options.Backend = "auto",
    fallback: options.Fallback = None,
    fallback_model: options.FallbackModel = None,
    min_confidence: options.MinConfidence = None,
    fallback_timeout: options.FallbackTimeout = None,
    by: Annotated[list[str] | None, Option(help="Also score by a column, category, accumulation_rate or turn.")] = None,
    compare: Annotated[str | None, Option(help="A second model or predictions file, for a paired bootstrap.")] = None,
    roles: Annotated[
        str | None, Option(help="Score semantic roles with this labeller: a folder or file.py:function.")
    ] = None,
    corpus: Annotated[str | None, Option(help="Also score retrieval on this file's passages: id, text, title.")] = None,
    retriever: Annotated[str, Option(help="bm25, an embedding model's Hub id, or file.py:function.")] = "bm25",
    query_column: Annotated[list[str] | None, Option(help="Also retrieve with this column. Repeatable.")] = None,
    where: Annotated[list[str] | None, Option(help="Score only the rows with COLUMN=VALUE. Repeatable.")] = None,
    errors: Annotated[Path | None, Option(help="Write the rows that are no exact match to this file.")] = None,
    bootstrap: Annotated[int, Option(min=0, help="Samples for the 95% intervals; 0 for none.")] = 1000,
    limit: Annotated[int | None, Option(min=1, help="Score only the first rows.")] = None,
    as_json: options.Json = False,
    column: options.Column = None,
    role: options.Role = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Score a model on labelled rows, or score a file of predictions."""
    if (data is None) == (predictions is None):
        raise ValueError(
            "Give either --data, to run a model, or --predictions FILE with prediction and rewrite columns."
        )
    if not corpus and (query_column or retriever != "bm25"):
        raise ValueError("--retriever and --query-column need the passages: give --corpus.")
    from ..baselines.systems import Outputs, run_system, system_outputs
    from ..evaluation.bootstrap import paired_bootstrap
    from ..evaluation.report import build_report, error_rows, group_rows
    from ..evaluation.retrieval import relevant_ids, retrieval_report, score_queries
    from ..evaluation.retrievers import named_retriever, read_passages

    scores_labeller = data is not None and is_labeller(model)
    if scores_labeller and (by or compare or roles or corpus or errors or fallback or threshold is not None):
        raise ValueError(
            f"{model} is a role labeller, which takes no --by, --compare, --roles, --corpus, --errors, "
            "--fallback or --threshold."
        )
    files, score_roles = options.file_options(encoding, column, role), role_scorer(roles, device) if roles else None
    # Retrieval needs no gold rewrites.
    required = () if scores_labeller or (corpus and not (by or roles or errors)) else ("rewrite",)

    def predicted(path: str) -> list[Row]:
        rows = read_rows(path, files, required=(*required, "prediction"), needs_context=False)
        return _matching(list(rows), where or ())[:limit]

    if data is None:
        rows = predicted(str(predictions))
    else:
        corpora = options.corpora(data_dir, encoding, column, role)
        rows = _matching(corpora.rows(data, split or corpora.splits(data)[-1], required), where or ())[:limit]
    if scores_labeller:
        evaluate_labeller(model, rows, device, as_json)
        return
    # Mistakes show before the model runs.
    for name in by or ():
        group_rows(rows[:100], name)
    if corpus:
        passages = read_passages(corpus, encoding)
        relevant, search = relevant_ids(rows, passages), named_retriever(retriever, passages, device)
        queries = {"utterance": [row["utterance"] for row in rows]}
        queries["concat"] = [concat(row["context"], row["utterance"]) for row in rows]
        queries |= {
            f"column {name}": [str(cell or "") for cell in column_cells(rows, name)] for name in query_column or ()
        }

    if data is None:
        texts, confidences = Outputs([row["prediction"] for row in rows], _confidences(rows))
    else:
        llm = options.fallback_arguments(fallback, fallback_model, min_confidence, fallback_timeout)
        texts, confidences = system_outputs(model, rows, threshold=threshold, device=device, backend=backend, **llm)
    if compare and Path(compare).is_file():
        others = _same_rows(predicted(compare), rows, compare)
    elif compare:
        others = run_system(compare, rows, device=device)

    report: dict[str, Any] = {"rows": len(rows)}
    if required or all(row.get("rewrite") for row in rows):
        report = build_report(rows, texts, samples=bootstrap, by=by or (), confidences=confidences)
        if score_roles:
            report["roles"] = score_roles(texts, [row["rewrite"] for row in rows])
        if compare:
            report["comparison"] = {"with": compare, "scores": paired_bootstrap(rows, texts, others, bootstrap)}
    if corpus:
        queries |= {f"compare {compare}": others} if compare else {}
        scored = {name: score_queries(asked, relevant, search) for name, asked in queries.items()}
        report |= retrieval_report(score_queries(texts, relevant, search), scored, bootstrap)
    if as_json:
        print(json_text(report, indent=1))
    else:
        print_report(report)
    if errors:
        write_rows(error_rows(rows, texts), errors)


def column_cells(rows: list[Row], column: str) -> list[Any]:
    names = {plain_name(name): name for row in rows for name in row}
    if plain_name(column) not in names:
        raise ValueError(f"There is no column '{column}'. Choose from {', '.join(names.values())}.")
    return [row.get(names[plain_name(column)]) for row in rows]


def _matching(rows: list[Row], conditions: Sequence[str]) -> list[Row]:
    for condition in conditions:
        column, _, value = condition.partition("=")
        rows = [row for row, cell in zip(rows, column_cells(rows, column), strict=True) if str(cell) == value]
        if not rows:
            raise ValueError(f"--where {condition}: no row matches. Write COLUMN=VALUE.")
    return rows


def _confidences(rows: list[Row]) -> list[float] | None:
    """A file of predictions may have none, or a column of that name that holds something else."""
    try:
        return [float(row["confidence"]) for row in rows]
    except (KeyError, TypeError, ValueError):
        return None


def _same_rows(others: list[Row], rows: list[Row], path: str) -> list[str]:
    if [row["utterance"] for row in others] != [row["utterance"] for row in rows]:
        raise ValueError(f"--compare {path}: a paired bootstrap needs the same utterances in the same order.")
    return [row["prediction"] for row in others]
