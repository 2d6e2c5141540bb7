"""The "dialogue-rewriting" pipeline."""

from collections.abc import Iterable, Mapping
from typing import Any

from transformers import Pipeline

from .dialogue_rast import DialogueLike, builtin, is_one_dialogue
from .processing_rast import RastProcessor, Window
from .settings_rast import check_threshold


class RastPipeline(Pipeline):
    """Gives `RewriteResult.to_dict()` for a dialogue, and a list of them for several."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.rast_processor = RastProcessor(self.model.config, self.tokenizer)

    def __call__(
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        # The base class reads a list of strings as a batch and wraps messages, so it is bypassed. The model
        # makes its own batches, by length.
        options = {**self._postprocess_params, **self._sanitize_parameters(**kwargs)[2]}
        if isinstance(inputs := builtin(inputs), Iterable) and not isinstance(inputs, str | Mapping | tuple):
            inputs = list(inputs)
        single = is_one_dialogue(inputs)
        windows = [self.preprocess(dialogue) for dialogue in ([inputs] if single else inputs)]
        results = [self.postprocess(proposal, **options) for proposal in self._forward(windows)]
        return results[0] if single else results

    def _sanitize_parameters(self, threshold: float | None = None) -> tuple[dict, dict, dict]:
        return {}, {}, {} if threshold is None else {"threshold": check_threshold(threshold)}

    def preprocess(self, dialogue: DialogueLike) -> Window:
        return self.rast_processor.window(dialogue)

    def _forward(self, windows: list[Window]) -> list[Any]:
        return self.model.propose(windows, self.rast_processor)

    def postprocess(self, proposal: Any, threshold: float | None = None) -> dict[str, Any]:
        return proposal.under(self.model.config, threshold).to_dict()
