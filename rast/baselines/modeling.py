"""One `PreTrainedModel` for the learned baselines. They see the same window of tokens as the tagger."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig, PreTrainedModel

from ..core.configuration_rast import RastConfig
from ..core.dialogue_rast import DialogueLike
from ..core.modeling_rast import length_batches
from ..core.processing_rast import RastProcessor
from ..core.window_rast import Window
from . import MODEL_TYPE
from .stored import load_whole

if TYPE_CHECKING:
    from .csrl.feeding import RoleFeeder

FORMAT_VERSION = 2
LABELLER_FOLDER = "labeller"


class BaselineConfig(PreTrainedConfig):
    """`system` is `seq2seq`, `trans-pg` or `run`. Of `encoder_config`, Seq2Seq uses only the vocabulary's size.

    Only RUN uses `connectives` and `batch_norm`, without which its U-Net has layer norms and learns far more slowly.
    With `roles`, the encoder also reads the triples of a labeller, which is saved in a folder inside the model's.
    """

    model_type = MODEL_TYPE
    sub_configs = {"encoder_config": AutoConfig}
    has_no_defaults_at_init = True

    system: str = "run"
    encoder_config: Any = None
    width: int = 256
    decoder_layers: int = 2
    beams: int = 4
    window: int = 256
    lowercase: bool = False
    connectives: list[str] | tuple[str, ...] = ()
    batch_norm: bool = False
    roles: list[str] | tuple[str, ...] = ()
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"This baseline has format version {self.format_version}: upgrade rast to read it.")
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        super().__post_init__(**kwargs)

    def processor(self, tokenizer: Any) -> RastProcessor:
        config = RastConfig(window=self.window, lowercase=self.lowercase, max_spans=3, connectives=self.connectives)
        return RastProcessor(config, tokenizer)


class BaselineModel(PreTrainedModel):
    config_class = BaselineConfig
    config: BaselineConfig
    _supports_sdpa = True

    def __init__(self, config: BaselineConfig, encoder: PreTrainedModel | None = None) -> None:
        """A pretrained `encoder` keeps its weights."""
        super().__init__(config)
        self.encoder = None if config.system == "seq2seq" else encoder or AutoModel.from_config(config.encoder_config)
        if self.encoder is not None and hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None
        self.net = _network(config)
        self.feeder: RoleFeeder | None = None
        if config.roles:
            # Two more, for the dialogue itself and for predicates. From zero, the encoder starts as it was trained.
            self.role_embeddings = torch.nn.Embedding(len(config.roles) + 2, config.encoder_config.hidden_size, 0)
            torch.nn.init.zeros_(self.role_embeddings.weight)
        self.post_init()

    def _init_weights(self, module: torch.nn.Module) -> None:
        """BERT's tiny weights would starve the recurrent and convolutional layers, so torch's own stay."""

    def forward(self, labels: Tensor, **batch: Tensor) -> dict[str, Tensor]:
        return {"loss": self.net.loss(self._encode(batch), batch, labels)}

    def collate(self, windows: Sequence[Window], processor: RastProcessor) -> dict[str, Tensor]:
        if not self.config.roles:
            return processor.collate(windows)
        if self.feeder is None:
            raise ValueError("This baseline needs its labeller: load it with rast.baselines.modeling.load_baseline.")
        return self.feeder.collate(windows, processor, self.config.encoder_config.max_position_embeddings - 2)

    @torch.no_grad()
    def rewrite(self, dialogues: Iterable[DialogueLike], tokenizer: Any) -> list[str]:
        processor = self.config.processor(tokenizer)
        windows = [processor.window(dialogue) for dialogue in dialogues]
        texts = [window.dialogue.utterance for window in windows]
        self.eval()
        for indices in length_batches(windows):
            chosen = [windows[index] for index in indices]
            batch = {name: tensor.to(self.device) for name, tensor in self.collate(chosen, processor).items()}
            for index, text in zip(indices, self.net.texts(self._encode(batch), batch, chosen, processor), strict=True):
                texts[index] = text
        return texts

    def _encode(self, batch: dict[str, Tensor]) -> Tensor:
        if self.encoder is None:
            return self.net.encode(batch)
        has_types = getattr(self.config.encoder_config, "type_vocab_size", 0) > 1
        names = ["input_ids", "attention_mask", *["token_type_ids"] * has_types]
        inputs = {name: batch[name] for name in names}
        if self.config.roles:
            words = self.encoder.get_input_embeddings()(inputs.pop("input_ids"))
            inputs["inputs_embeds"] = words + self.role_embeddings(batch["role_ids"])
        return self.encoder(**inputs)[0]


def _network(config: BaselineConfig) -> Any:
    # Imported here, as this file is loaded whenever transformers is, to register its classes.
    from .run import Run
    from .seq2seq import Seq2Seq
    from .trans_pg import TransPG

    vocabulary, hidden = config.encoder_config.vocab_size, config.encoder_config.hidden_size
    if config.system == "seq2seq":
        return Seq2Seq(vocabulary, config.width, config.beams)
    if config.system == "trans-pg":
        return TransPG(vocabulary, hidden, config.width, config.decoder_layers, config.window + 2, config.beams)
    return Run(hidden, config.width, len(config.connectives), config.batch_norm)


def load_baseline(folder: Path, device: str = "cpu") -> tuple[BaselineModel, Any]:
    model = load_whole(BaselineModel, folder)
    if model.config.roles:
        from .csrl.feeding import RoleFeeder
        from .csrl.labeller import RoleLabeller

        model.feeder = RoleFeeder(RoleLabeller.from_pretrained(folder / LABELLER_FOLDER, device))
        if model.feeder.roles != list(model.config.roles):
            raise ValueError(f"{folder / LABELLER_FOLDER} has other roles than the baseline was trained with.")
    return model.to(device), AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
