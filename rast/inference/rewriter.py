"""The front door: load a model and rewrite dialogues."""

import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.dialogue_rast import Dialogue, DialogueLike, parse_dialogue
from ..core.edits_rast import RewriteResult
from ..core.settings_rast import check_threshold
from ..core.units_rast import has_text
from .backends import AUTO, Loaded, Loader
from .fallback import Fallback, FallbackCaller, FallbackCounts
from .loading import bundled_names
from .routing import choose_language

if TYPE_CHECKING:
    import torch


class Rewriter:
    """Makes the last utterance of a dialogue stand alone. Stateless, and safe to share between threads.

    It pickles as its options, without weights, and loads its model again where it is next used.
    """

    def __init__(
        self,
        name: str | Path,
        load: Callable[[str | Path], Loaded],
        threshold: float | None,
        fallback: FallbackCaller | None = None,
        min_confidence: float | None = None,
    ) -> None:
        """Use `from_pretrained`."""
        self._name, self._load, self._threshold = name, load, threshold
        self._fallback, self._min_confidence, self._language = fallback, min_confidence, language_of(name)
        self._models: dict[str | Path, Loaded] = {}
        self._lock = threading.Lock()
        if name != AUTO:
            self._loaded(name)

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path = AUTO,
        *,
        device: "str | int | torch.device" = "cpu",
        backend: str = AUTO,
        threads: int | None = None,
        threshold: float | None = None,
        fallback: Fallback | None = None,
        min_confidence: float | None = None,
        fallback_timeout: float | None = None,
        revision: str | None = None,
        token: str | bool | None = None,
        cache_dir: str | Path | None = None,
        local_files_only: bool = False,
    ) -> "Rewriter":
        """Load a bundled name, a folder or a Hub id. `"auto"` loads each bundled model when its language comes up.

        The `"auto"` backend is ONNX Runtime for a bundled name on the CPU, and otherwise torch, if that is installed.

        A turn below `min_confidence`, or in a language without a model, goes to `fallback`: a function from
        OpenAI-style messages to text. If that fails, or takes over `fallback_timeout` seconds, our own answer stands.
        """
        if threshold is not None:
            check_threshold(threshold)
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise ValueError(f"min_confidence must be between 0 and 1, not {min_confidence}.")
        caller = None if fallback is None else FallbackCaller(fallback, fallback_timeout)
        load = Loader.checked(device, backend, threads, revision, token, cache_dir, local_files_only)
        return cls(model, load, threshold, caller, min_confidence)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in ("_models", "_lock")}
        if isinstance(self._load, Loader):
            state["_name"], state["_load"] = self._load.for_another_process(self._name)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _models={}, _lock=threading.Lock())

    @property
    def threshold(self) -> float | None:
        """The default threshold. None for `"auto"` unless one was given, as each of its models has its own."""
        if self._threshold is None and self._name != AUTO:
            return self._loaded(self._name)[0].config.threshold
        return self._threshold

    @property
    def min_confidence(self) -> float | None:
        """Below it, a turn goes to the fallback. As with `threshold`, None means each model's own."""
        if self._min_confidence is None and self._name != AUTO:
            return self._loaded(self._name)[0].config.min_confidence
        return self._min_confidence

    @property
    def fallback_counts(self) -> FallbackCounts:
        """How many turns this object has sent to its fallback, and how many of those failed."""
        return self._fallback.counts if self._fallback else FallbackCounts()

    def is_unsure(self, dialogue: DialogueLike, result: RewriteResult) -> bool:
        """Whether the model's result for this dialogue is one for a fallback."""
        if result.reason in ("no_context", "language"):
            return result.reason == "language"
        name = self._name
        if name == AUTO or self._language:
            language = choose_language(parse_dialogue(dialogue))
            # A model's confidence means nothing in a language that it never saw.
            if not language or self._language not in (None, language):
                return True
            name = language if name == AUTO else name
        least = self._loaded(name)[0].config.min_confidence if self._min_confidence is None else self._min_confidence
        return result.confidence < least

    def rewrite(self, dialogue: DialogueLike, *, threshold: float | None = None) -> RewriteResult:
        """Rewrite a list of strings, a row with `context` and `utterance`, or OpenAI-style messages."""
        return self.rewrite_batch([dialogue], threshold=threshold)[0]

    def rewrite_batch(
        self, dialogues: Iterable[DialogueLike], *, threshold: float | None = None
    ) -> list[RewriteResult]:
        """Rewrite several dialogues, and return their results in order."""
        if isinstance(dialogues, str | Mapping):
            raise ValueError("rewrite_batch takes a list of dialogues; use rewrite for a single one.")
        threshold = self._threshold if threshold is None else check_threshold(threshold)
        given = list(dialogues)
        parsed = [parse_dialogue(dialogue) for dialogue in given]
        results = [untouched(dialogue) for dialogue in parsed]
        groups: dict[str | Path, list[int]] = {}
        for index, dialogue in enumerate(parsed):
            if name := choose_language(dialogue) if self._name == AUTO else self._name:
                groups.setdefault(name, []).append(index)
        for name, indices in groups.items():
            model, processor = self._loaded(name)
            rewritten = model.rewrite([parsed[index] for index in indices], processor, threshold=threshold)
            for index, result in zip(indices, rewritten, strict=True):
                results[index] = result
        if self._fallback:
            unsure = {i: given[i] for i, result in enumerate(results) if self.is_unsure(parsed[i], result)}
            improved = self._fallback.improve([*unsure.values()], [results[index] for index in unsure])
            for index, result in zip(unsure, improved, strict=True):
                results[index] = result
        return results

    def _loaded(self, name: str | Path) -> Loaded:
        if name not in self._models:
            with self._lock:
                if name not in self._models:
                    self._models[name] = self._load(name)
        return self._models[name]


def language_of(name: str | Path) -> str | None:
    """Only a bundled name tells a model's language."""
    return str(name).partition("-")[0] if name in bundled_names() else None


def untouched(dialogue: Dialogue) -> RewriteResult:
    """The result where no model suits."""
    if has_text(dialogue.utterance) and any(map(has_text, dialogue.context)):
        return RewriteResult(dialogue.utterance, False, 0.0, False, reason="language")
    return RewriteResult(dialogue.utterance, False, 0.0, False, confidence=1.0, reason="no_context")
