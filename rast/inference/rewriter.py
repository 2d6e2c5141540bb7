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
from .routing import choose_language

if TYPE_CHECKING:
    import torch


class Rewriter:
    """Makes the last utterance of a dialogue stand alone. Stateless, and safe to share between threads.

    It pickles as its options, without weights, and loads its model again where it is next used.
    """

    def __init__(self, name: str | Path, load: Callable[[str | Path], Loaded], threshold: float | None) -> None:
        """Use `from_pretrained`."""
        self._name, self._load, self._threshold = name, load, threshold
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
        revision: str | None = None,
        token: str | bool | None = None,
        cache_dir: str | Path | None = None,
        local_files_only: bool = False,
    ) -> "Rewriter":
        """Load a bundled name, a folder or a Hub id. `"auto"` loads each bundled model when its language comes up.

        The `"auto"` backend is ONNX Runtime for a bundled name on the CPU, and otherwise torch, if that is installed.
        """
        if threshold is not None:
            check_threshold(threshold)
        load = Loader.checked(device, backend, threads, revision, token, cache_dir, local_files_only)
        return cls(model, load, threshold)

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
        parsed = [parse_dialogue(dialogue) for dialogue in dialogues]
        results = [_untouched(dialogue) for dialogue in parsed]
        groups: dict[str | Path, list[int]] = {}
        for index, dialogue in enumerate(parsed):
            if name := choose_language(dialogue) if self._name == AUTO else self._name:
                groups.setdefault(name, []).append(index)
        for name, indices in groups.items():
            model, processor = self._loaded(name)
            rewritten = model.rewrite([parsed[index] for index in indices], processor, threshold=threshold)
            for index, result in zip(indices, rewritten, strict=True):
                results[index] = result
        return results

    def _loaded(self, name: str | Path) -> Loaded:
        if name not in self._models:
            with self._lock:
                if name not in self._models:
                    self._models[name] = self._load(name)
        return self._models[name]


def _untouched(dialogue: Dialogue) -> RewriteResult:
    """The result where no model suits."""
    if has_text(dialogue.utterance) and any(map(has_text, dialogue.context)):
        return RewriteResult(dialogue.utterance, False, 0.0, False, reason="language")
    return RewriteResult(dialogue.utterance, False, 0.0, False, confidence=1.0, reason="no_context")
