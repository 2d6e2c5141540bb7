"""Rewrite an uploaded file."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from rast.core.dialogue_rast import Dialogue
from rast.core.edits_rast import RewriteResult
from rast.data.columns import parse_renames
from rast.data.files import FileOptions, Record, first_columns, read_records
from rast.data.predicting import rewrite_file
from rast.data.tables import open_table
from rast.metrics.rewrite_metric.scoring import score
from rast.ui.web import markup

from .inputs import MAX_FILE_MB, MAX_ROWS
from .offer import Offer

_PREVIEW_ROWS, _PREVIEW_CHARACTERS, _STEP = 20, 300, 32
_SCORES = {"em": "EM", "bleu4": "BLEU-4", "needless_edits": "Needless edits", "missed_edits": "Missed edits"}


def file_tab(offer: Offer, model: gr.Dropdown, own: gr.Checkbox, threshold: gr.Slider) -> None:
    def run(
        path: str | None,
        encoding: str,
        renames: str,
        prefix: str,
        label: str,
        use_own: bool,
        chosen: float,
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
        source = Path(path)
        # Gradio copies the output to its own cache during the yield.
        with TemporaryDirectory() as folder:
            suffix = source.suffix.lower() if source.suffix.lower() in (".csv", ".tsv") else ".jsonl"
            output = Path(folder, f"{source.stem[:50]}-rewritten{suffix}")
            try:
                options = FileOptions(encoding, parse_renames(filter(str.strip, (renames or "").splitlines())))
                records, rewriter = _read(source, options), offer.rewriter(label, None if use_own else chosen)
                rewrite_file(rewrite, path, output, options, prefix=prefix or "", keep_errors=False)
            except (ValueError, OSError) as error:
                yield markup.refusal(str(error).replace(path, source.name)), hidden
            else:
                yield _summary(records, results), gr.File(str(output), visible=True)

    upload = gr.File(label=f"JSON Lines, CSV or TSV: at most {MAX_FILE_MB} MB and {MAX_ROWS:,} rows", height=170)
    gr.Markdown(
        "Columns: `context` and `utterance`, `context_1`, `context_2`, ..., `messages`, or a chat log's "
        "`conversation_id`, `role` and `text`. With gold text in `rewrite`, you get scores too."
    )
    with gr.Accordion("File options", open=False), gr.Row():
        encoding = gr.Dropdown(["utf-8", "gbk", "utf-16", "cp1252"], label="--encoding")
        renames = gr.Textbox(label="--column", placeholder="utterance=question", info="One on each line.", lines=2)
        prefix = gr.Textbox(label="--prefix", info="Goes before the names of the new columns.", max_length=40)
    button = gr.Button("Rewrite the file", variant="primary")
    download = gr.File(label="Download", visible=False, interactive=False, elem_id="download")
    shown = gr.HTML(elem_id="file-result", elem_classes="panel", min_height=70)
    inputs = [upload, encoding, renames, prefix, model, own, threshold]
    button.click(run, inputs, [shown, download], api_visibility="private", show_progress_on=shown)


def _read(path: Path, options: FileOptions) -> list[Record]:
    """Any fault of the file shows before the model runs."""
    required = ["rewrite"] if "rewrite" in first_columns(path, options) else []
    with open_table(path, options.encoding) as table:
        records = list(islice(read_records(table, options, required=required), MAX_ROWS + 1))
    if len(records) > MAX_ROWS:
        raise ValueError(f"{path} has more than {MAX_ROWS:,} rows. `rast rewrite --input` takes a file of any size.")
    if not records:
        raise ValueError(f"{path} has no rows.")
    return records


def _summary(records: Sequence[Record], results: Sequence[RewriteResult]) -> str:
    pairs = [(record, result) for record, result in zip(records, results, strict=True) if record.is_user]
    html = markup.note(f"{sum(result.changed for _, result in pairs):,} of {len(pairs):,} utterances changed.")
    labelled = [(result.text, r.texts["rewrite"], r.dialogue.utterance) for r, result in pairs if r.texts]
    if labelled := [row for row in labelled if row[1].strip()]:
        predictions, gold, said = zip(*labelled, strict=True)
        scored = {"The model": score(predictions, gold, said), "Copying": score(said, gold, said)}
        rows = ([name, *("-" if s[key] is None else f"{s[key]:.1f}" for key in _SCORES)] for name, s in scored.items())
        html += markup.table([f"{len(labelled):,} labelled rows", *_SCORES.values()], rows)
    preview = (
        [record.line, _clipped(record.dialogue.utterance), _clipped(result.text), f"{result.score:.2f}"]
        for record, result in pairs[:_PREVIEW_ROWS]
    )
    html += markup.table(["Line", "Utterance", "Rewrite", "Score"], preview)
    return html + markup.note(f"These are the first {_PREVIEW_ROWS}.") * (len(pairs) > _PREVIEW_ROWS)


def _clipped(text: str) -> str:
    return text[:_PREVIEW_CHARACTERS] + "…" * (len(text) > _PREVIEW_CHARACTERS)
