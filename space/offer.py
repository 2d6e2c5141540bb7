"""The models that visitors may choose from. They name a label, never a path or a Hub id."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from threading import Lock

from rast.core.dialogue_rast import Dialogue
from rast.inference.backends import Loader
from rast.inference.loading import bundled_names
from rast.inference.rewriter import AUTO, Loaded, Rewriter
from rast.inference.routing import choose_language


class Offer:
    """`auto` shares its models with `zh` and `en`, so each is in memory once. Loading one holds up no other."""

    def __init__(self, models: Sequence[str]) -> None:
        bundled = [AUTO, *bundled_names()]
        self._sources: dict[str, str] = {}
        self._models: dict[str | Path, Loaded] = {}
        self._locks: dict[str | Path, Lock] = {model: Lock() for model in (*models, *bundled)}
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
        labels = self._chosen(label, [dialogue])
        return self._loaded(self._sources[labels[0]])[0].config.threshold if labels else None

    def settings(self, label: str, dialogues: Iterable[Dialogue], threshold: float | None) -> str:
        """Name the models that get these dialogues, and the threshold of each."""
        named = []
        for own in self._chosen(label, dialogues):
            used = self._loaded(self._sources[own])[0].config.threshold if threshold is None else threshold
            named.append(f"model {own}, threshold {used:.3g}")
        return " · ".join(named) or f"model {label}"

    def waiting(self, label: str, dialogues: Iterable[Dialogue]) -> str:
        """What to tell a visitor whose dialogues need a model that has yet to load, if they do."""
        labels = [own for own in self._chosen(label, dialogues) if self._sources[own] not in self._models]
        return f"Loading {' and '.join(labels)}. Its first use may need a download of some minutes." * bool(labels)

    def _chosen(self, label: str, dialogues: Iterable[Dialogue]) -> list[str]:
        return sorted(filter(None, set(map(choose_language, dialogues)))) if self._source(label) == AUTO else [label]

    def _source(self, label: str) -> str:
        if not isinstance(label, str) or label not in self._sources:
            raise ValueError(f"Choose one of the offered models: {', '.join(self._sources)}.")
        return self._sources[label]

    def _loaded(self, source: str | Path) -> Loaded:
        with self._locks[source]:
            if source not in self._models:
                self._models[source] = _load(source)
            return self._models[source]


def _load(source: str | Path) -> Loaded:
    return Loader()(source)
