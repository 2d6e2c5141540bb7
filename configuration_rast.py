"""The settings of a RaST model."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

FORMAT_VERSION = 1


class RastConfig(PreTrainedConfig):
    """The defaults are the paper's model; every extension is a setting.

    Args:
        encoder_config: The config of any BERT-like encoder.
        max_spans: How many pieces may be inserted at one position.
        connectives: Function words that may be inserted though the context lacks them.
        max_span_units: The longest span, in units.
        head_size: The width of the additive attention.
        hints: Add each token's turn distance, repetition and shape to its embedding.
        change_head: Decide once per utterance whether it needs a change, and tag given that it does.
        lowercase: Lower-case text for the tokenizer. Output keeps its case either way.
        window: The most tokens that the encoder sees.
        turn_share: The share of the window that one context turn may take.
        threshold: The score from which an utterance is changed.
        confidence_weight: How far doubt about the best tags lowers the change head's score.
        insert_from: The probability from which decoding inserts a piece at a position.
        length_bonus: What decoding adds to a span's log-probability for each token. Spans tend to come out too short.
        allow_repeats: Keep an insertion whose words another edit of the rewrite already brings in.
    """

    model_type = "rast"
    sub_configs = {"encoder_config": AutoConfig}
    has_no_defaults_at_init = True

    encoder_config: Any = None
    max_spans: int = 1
    connectives: list[str] | tuple[str, ...] = ()
    max_span_units: int = 40
    head_size: int = 256
    hints: bool = False
    change_head: bool = False
    lowercase: bool = False
    window: int = 256
    turn_share: float = 0.3
    threshold: float = 0.5
    confidence_weight: float = 0.0
    insert_from: float = 0.5
    length_bonus: float = 0.0
    allow_repeats: bool = True
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"This model has format version {self.format_version}: upgrade rast to read it.")
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        self.connectives = list(self.connectives)
        if min(self.max_spans, self.max_span_units, self.head_size) < 1 or self.window < 8:
            raise ValueError("max_spans, max_span_units and head_size must be at least 1, and window at least 8.")
        if not 0 < self.turn_share <= 1:
            raise ValueError(f"turn_share must be above 0 and at most 1, not {self.turn_share}.")
        check_threshold(self.threshold)
        kwargs["custom_pipelines"] = {
            "dialogue-rewriting": {"impl": "pipeline_rast.RastPipeline", "pt": ["AutoModel"], "type": "text"}
        }
        super().__post_init__(**kwargs)


def check_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise ValueError(f"The threshold must be between 0 and 1, not {threshold}.")
    return threshold


RastConfig.register_for_auto_class()
