"""The served models, and which of them a request gets."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..core.dialogue_rast import Dialogue
from ..inference.loading import bundled_names
from ..inference.rewriter import AUTO, Rewriter, language_of
from ..inference.routing import choose_language
from .errors import RequestError

_LANGUAGES = ("en", "zh")
_FIRST_DIALOGUE = ["What is a kite?", "A bird.", "Is it big?"]


class Catalogue:
    """Loads each of `models` and runs it once. `auto` among them stands for the bundled model of each language."""

    def __init__(self, models: Sequence[str], load: Callable[[str], Rewriter]) -> None:
        given = list(dict.fromkeys(name for model in models for name in (_LANGUAGES if model == AUTO else [model])))
        # Clients see a folder's name, and not where it lies.
        self._names = {
            model: model if model in bundled_names() or not Path(model).is_dir() else Path(model).resolve().name
            for model in given
        }
        self.names = [AUTO, *self._names.values()]
        if twice := next((name for name in self.names if self.names.count(name) > 1), None):
            raise ValueError(f"Two models would be served as '{twice}': rename a folder.")
        self.rewriters = {name: load(model) for model, name in self._names.items()}
        for rewriter in self.rewriters.values():
            rewriter.rewrite(_FIRST_DIALOGUE)
        self._default = self.names[1] if len(given) == 1 else AUTO
        self._languages = {name: language_of(model) for model, name in self._names.items()}

    def find(self, asked: str | None) -> str:
        """The served name that a request means."""
        name = self._default if asked is None else self._names.get(asked, asked)
        if name not in self.names:
            raise RequestError(404, "model_not_found", f"Unknown model '{name:.80}': use {', '.join(self.names)}.")
        return name

    def route(self, name: str, dialogue: Dialogue) -> str | None:
        """For `auto`, the first model that suits the dialogue's language, if any does. A user's own suits all."""
        if name != AUTO:
            return name
        language = choose_language(dialogue) if any(self._languages.values()) else None
        return next((served for served, own in self._languages.items() if own in (language, None)), None)
