"""The systems that `speed.py` times. Each takes labelled rows, and does all that it takes to answer them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from rast import Rewriter
from rast.baselines.generation import beam_search
from rast.baselines.modeling import BaselineConfig, BaselineModel
from rast.core.processing_rast import RastProcessor
from rast.core.proposals_rast import length_batches
from rast.data.rows import Row
from rast.inference.adapter import quiet_transformers
from rast.inference.loading import bundled_names, load_model

Run = Callable[[Sequence[Row]], Any]

FULL_ENCODER, GENERATOR = "google-bert/bert-base-chinese", "google/flan-t5-base"
BACKENDS = {"torch": "torch", "ONNX": "onnx", "int8": "onnx-int8"}
_GENERATOR_TOKENS = 256


class Contender(NamedTuple):
    """`model` and `backend` are set for ours. `published` is a peer's accuracy in the literature, when trained."""

    language: str
    load: Callable[[], Run]
    model: str = ""
    backend: str = ""
    published: float | None = None


def _ours(model: str, backend: str) -> Contender:
    def load() -> Run:
        threads = None if backend == "torch" else torch.get_num_threads()
        return Rewriter.from_pretrained(model, backend=backend, threads=threads).rewrite_batch

    return Contender(model.partition("-")[0], load, model, backend)


def _on_batches(processor: RastProcessor, step: Callable[[dict[str, torch.Tensor], list[Row]], Any]) -> Run:
    @torch.inference_mode()
    def run(rows: Sequence[Row]) -> None:
        windows = [processor.window(row) for row in rows]
        for indices in length_batches(windows):
            step(processor.collate([windows[index] for index in indices]), [rows[index] for index in indices])

    return run


def _bare(full: bool) -> Run:
    """The forward pass alone: a row's tensors are made once, in the warm-up."""
    model, tokenizer = load_model("zh")
    processor = RastProcessor(model.config, tokenizer)
    with quiet_transformers():
        encoder = AutoModel.from_pretrained(FULL_ENCODER, add_pooling_layer=False) if full else model.encoder
    made: dict[tuple[int, ...], list[dict[str, torch.Tensor]]] = {}

    @torch.inference_mode()
    def run(rows: Sequence[Row]) -> None:
        if (key := tuple(map(id, rows))) not in made:
            made[key] = []
            _on_batches(processor, lambda batch, _: made[key].append(batch))(rows)
        for batch in made[key]:
            encoder(batch["input_ids"], batch["attention_mask"], batch["token_type_ids"])

    return run


def _untrained(system: str) -> Run:
    """Trans-PG writes as many tokens as the gold rewrite has. RUN stops at its edit matrix."""
    config = BaselineConfig(system=system, encoder_config=AutoConfig.from_pretrained(FULL_ENCODER))
    model, processor = BaselineModel(config).eval(), config.processor(AutoTokenizer.from_pretrained(FULL_ENCODER))

    def step(batch: dict[str, torch.Tensor], rows: list[Row]) -> Any:
        states = model._encode(batch)
        if system == "run":
            return model.net(states, batch).argmax(1)
        lengths = torch.tensor([len(processor.token_ids(row["rewrite"])) for row in rows])
        # With the padding token as its closing one, an untrained model does not stop early.
        found = beam_search(model.net, model.net.start(states, batch), processor.tokenizer.cls_token_id, 0, lengths)
        return processor.tokenizer.batch_decode(found)

    return _on_batches(processor, step)


def _generator() -> Run:
    """Greedy, and as many tokens as the gold rewrite has. It reads the newest tokens, as many as our widest window."""
    tokenizer = AutoTokenizer.from_pretrained(GENERATOR, truncation_side="left")
    with quiet_transformers():
        model = AutoModelForSeq2SeqLM.from_pretrained(GENERATOR, dtype=torch.float32)

    @torch.inference_mode()
    def run(rows: Sequence[Row]) -> None:
        ordered = sorted(rows, key=lambda row: sum(map(len, row["context"])))
        for batch in (ordered[start : start + 8] for start in range(0, len(ordered), 8)):
            texts = [" ||| ".join([*row["context"], row["utterance"]]) for row in batch]
            count = max(len(tokenizer.encode(row["rewrite"])) for row in batch)
            inputs = tokenizer(texts, padding=True, truncation=True, max_length=_GENERATOR_TOKENS, return_tensors="pt")
            tokenizer.batch_decode(model.generate(**inputs, min_new_tokens=count, max_new_tokens=count))

    return run


CONTENDERS = {
    **{f"{model}, {label}": _ours(model, BACKENDS[label]) for model in bundled_names() for label in BACKENDS},
    "zh's encoder alone": Contender("zh", lambda: _bare(full=False)),
    "bert-base-chinese alone": Contender("zh", lambda: _bare(full=True)),
    "RUN": Contender("zh", lambda: _untrained("run"), published=65.1),
    "Trans-PG": Contender("zh", lambda: _untrained("trans-pg"), published=51.3),
    "T5-base": Contender("en", _generator, published=58.1),
}
