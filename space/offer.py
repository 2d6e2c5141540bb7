"""The models that visitors may choose from. They name a label, never a path or a Hub id."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from threading import Lock

from rast.core.dialogue_rast import Dialogue
from rast.core.processing_rast import RastProcessor
from rast.inference.loading import bundled_names, load_model
from rast.inference.rewriter import AUTO, Loaded, Rewriter
from rast.inference.routing import choose_language


class Offer:
    """`auto` shares its models with `zh` and `en`, so each is in memory once."""

    def __init__(self, models: Sequence[str]) -> None:
        bundled = [AUTO, *bundled_names()]
        self._sources: dict[str, str] = {}
        self._lock, self._load_once = Lock(), cache(_load)
        for model in dict.fromkeys([*models, *bundled]):
            label = Path(model).resolve().name if model not in bundled and Path(model).is_dir() else model
            while label in self._sources or (label in bundled and model not in bundled):
                label += "+"
            self._sources[label] = model
            if model not in bundled:
                self._loaded(model)  # a mistake shows at the start, and to the host

    @property
    def labels(self) -> list[str]:
        return list(self._sources)

    def rewriter(self, label: str, threshold: float | None = None) -> Rewriter:
        return Rewriter(self._source(label), self._loaded, threshold)

    def own_threshold(self, label: str, dialogue: Dialogue) -> float | None:
        """That of the model which gets this dialogue, if any does. It loads the model."""
        source = choose_language(dialogue) if self._source(label) == AUTO else self._source(label)
        return self._loaded(source)[0].config.threshold if source else None

    def _source(self, label: str) -> str:
        if not isinstance(label, str) or label not in self._sources:
            raise ValueError(f"Choose one of the offered models: {', '.join(self._sources)}.")
        return self._sources[label]

    def _loaded(self, source: str | Path) -> Loaded:
        with self._lock:
            return self._load_once(source)


def _load(source: str | Path) -> Loaded:
    model, tokenizer = load_model(source)
    return model, RastProcessor(model.config, tokenizer)
