"""Rewrite an uploaded file."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from rast.core.dialogue_rast import Dialogue, parse_roles
from rast.core.edits_rast import RewriteResult
from rast.data.columns import parse_renames
from rast.data.files import FileOptions, Record, first_columns, read_records
from rast.data.predicting import rewrite_file
from rast.data.tables import format_of
from rast.metrics.rewrite_metric.scoring import score
from rast.ui.web import markup

from .inputs import BOXES, MAX_FILE_MB, MAX_ROWS, chosen_threshold, without_flags
from .offer import Offer
from .panel import ASKS, panel

_PREVIEW_ROWS, _PREVIEW_CHARACTERS, _STEP = 20, 300, 32
_SCORES = {"em": "EM", "bleu4": "BLEU-4", "needless_edits": "Needless edits", "missed_edits": "Missed edits"}
_KEPT_FORMATS = (".csv", ".tsv", ".json", ".xlsx", ".parquet")
# A result goes when an input changes, and so does that of a run which was under way. Gradio's `cancels` is racy.
_CLEARED = "['', {__type__: 'update', value: null, visible: false}]"
_ASKED = "() => { window.fileChanged = false; }"
_CHANGED = f"() => {{ window.fileChanged = true; return {_CLEARED}; }}"
_ENDED = f"() => window.fileChanged ? {_CLEARED} : [{{__type__: 'update'}}, {{__type__: 'update'}}]"


def file_tab(offer: Offer, model: gr.Dropdown, own: gr.Checkbox, threshold: gr.Slider) -> None:
    def run(
        path: str | None,
        encoding: str,
        renames: str,
        roles: str,
        prefix: str,
        label: str,
        use_own: bool,
        value: Any,
        progress: gr.Progress = gr.Progress(),  # noqa: B008
    ) -> Iterator[tuple[str, Any]]:
        results: list[RewriteResult] = []

        def rewrite(dialogues: Sequence[Dialogue]) -> list[RewriteResult]:
            for start in range(0, len(dialogues), _STEP):
                progress((len(results), len(records)), "Rewriting", unit="rows")
                results.extend(rewriter.rewrite_batch(dialogues[start : start + _STEP]))
            return results[-len(dialogues) :]

        hidden = gr.File(None, visible=False)
        if path is None:
            yield markup.refusal("Upload a file first."), hidden
            return
        yield "", hidden
        source = Path(path)
        # Gradio copies the output to its own cache during the yield.
        with TemporaryDirectory() as folder:
            try:
                suffix = format_of(source) if format_of(source) in _KEPT_FORMATS else ".jsonl"
                output = Path(folder, f"{source.stem[:50]}-rewritten{suffix}")
                options = FileOptions(encoding, parse_renames(_lines(renames)), parse_roles(_lines(roles)))
                records, chosen = _read(source, options), chosen_threshold(use_own, value)
                dialogues = [record.dialogue for record in records]
                if waiting := offer.waiting(label, dialogues):
                    yield markup.note(waiting), hidden
                settings, rewriter = offer.settings(label, dialogues, chosen), offer.rewriter(label, chosen)
                rewrite_file(rewrite, path, output, options, prefix=prefix or "", keep_errors=False)
            except (ValueError, OSError) as error:
                message = str(error).replace(path, source.name).replace(folder + os.sep, "")
                yield markup.refusal(without_flags(message)), hidden
            else:
                heading = markup.note(f"{source.name} · {settings}")
                yield heading + _summary(records, results), gr.File(str(output), visible=True)

    upload = gr.File(
        label=f"CSV, TSV, Excel, JSON or Parquet: at most {MAX_FILE_MB} MB and {MAX_ROWS:,} rows", height=170
    )
    gr.Markdown(
        "Columns: `context` and `utterance`, `context_1`, `context_2`, ..., `messages`, or a chat log's "
        "`conversation_id`, `role` and `text`. With gold text in `rewrite`, you get scores too."
    )
    with gr.Row():
        encodings = ["utf-8", "gbk", "utf-16", "cp1252"]
        encoding = gr.Dropdown(encodings, label=BOXES["encoding"], info="Of a text file.", allow_custom_value=True)
        renames = gr.Textbox(label=BOXES["column"], placeholder="utterance=question", info="One on each line.", lines=2)
        roles = gr.Textbox(label=BOXES["role"], placeholder="support=assistant", info="One on each line.", lines=2)
        prefix = gr.Textbox(label=BOXES["prefix"], info="Of the new columns' names.", max_length=40)
    button = gr.Button("Rewrite the file", variant="primary", elem_classes=ASKS)
    download = gr.File(label="Download", visible=False, interactive=False, elem_id="download")
    shown = panel("file-result", min_height=70)
    inputs, outputs = [upload, encoding, renames, roles, prefix, model, own, threshold], [shown, download]
    private: dict[str, Any] = {"api_visibility": "private", "trigger_mode": "always_last"}
    button.click(None, js=_ASKED, **private)
    button.click(run, inputs, outputs, show_progress_on=shown, **private).then(
        None, None, outputs, js=_ENDED, **private
    )
    gr.on([box.change for box in inputs], None, None, outputs, js=_CHANGED, **private)


def _lines(text: str | None) -> list[str]:
    return [line.strip() for line in (text or "").splitlines() if line.strip()]


def _read(path: Path, options: FileOptions) -> list[Record]:
    """Any fault of the file shows before the model runs."""
    required = ["rewrite"] if "rewrite" in first_columns(path, options) else []
    with options.open(path) as table:
        records = list(islice(read_records(table, options, required=required), MAX_ROWS + 1))
    if len(records) > MAX_ROWS:
        raise ValueError(f"{path} has more than {MAX_ROWS:,} rows. The command line takes a file of any size.")
    if not records:
        raise ValueError(f"{path} has no rows.")
    return records


def _summary(records: Sequence[Record], results: Sequence[RewriteResult]) -> str:
    pairs = [(record, result) for record, result in zip(records, results, strict=True) if record.is_user]
    html = markup.note(f"{sum(result.changed for _, result in pairs):,} of {len(pairs):,} utterances changed.")
    for why, count in Counter(markup.verdict(result) for _, result in pairs if result.reason).items():
        html += markup.note(f"{count:,} of them · {why}.")
    labelled = [(result.text, r.texts["rewrite"], r.dialogue.utterance) for r, result in pairs if r.texts]
    if labelled := [row for row in labelled if row[1].strip()]:
        predictions, gold, said = zip(*labelled, strict=True)
        scored = {"The model": score(predictions, gold, said), "Copying": score(said, gold, said)}
        rows = ([name, *("-" if s[key] is None else f"{s[key]:.1f}" for key in _SCORES)] for name, s in scored.items())
        html += markup.table([f"{len(labelled):,} labelled rows", *_SCORES.values()], rows)
    preview = (
        [record.line, _clipped(record.dialogue.utterance), _clipped(result.text), f"{result.confidence:.2f}"]
        for record, result in pairs[:_PREVIEW_ROWS]
    )
    html += markup.table(["Line", "Utterance", "Rewrite", "Confidence"], preview)
    return html + markup.note(f"These are the first {_PREVIEW_ROWS}.") * (len(pairs) > _PREVIEW_ROWS)


def _clipped(text: str) -> str:
    return text[:_PREVIEW_CHARACTERS] + "…" * (len(text) > _PREVIEW_CHARACTERS)
