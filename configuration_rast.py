"""The settings of a RaST model, as transformers stores them."""

from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, PreTrainedConfig

from .settings_rast import FORMAT_VERSION, Settings, check_threshold  # noqa: F401


class RastConfig(PreTrainedConfig, Settings):
    """`encoder_config` is the config of any BERT-like encoder. `Settings` has the other fields."""

    model_type = "rast"
    sub_configs = {"encoder_config": AutoConfig}
    has_no_defaults_at_init = True

    encoder_config: Any = None

    if TYPE_CHECKING:
        # transformers makes this class a dataclass, which a type checker cannot see.
        def __init__(self, **fields: Any) -> None: ...

    def __post_init__(self, **kwargs: Any) -> None:
        self.check()
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        self.connectives, self.calibration = list(self.connectives), list(self.calibration)
        kwargs["custom_pipelines"] = {
            "dialogue-rewriting": {"impl": "pipeline_rast.RastPipeline", "pt": ["AutoModel"], "type": "text"}
        }
        super().__post_init__(**kwargs)


RastConfig.register_for_auto_class()
