"""The labeller's network: it tags predicates, and for each predicate and role points at the two ends of a span."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel

from ..generation import IGNORED, Batch
from . import MODEL_TYPE

FORMAT_VERSION = 1
OUTSIDE, BEGINS, INSIDE = range(3)
# Distances beyond these, in units and in turns, look alike.
_FAR_UNITS, _FAR_TURNS = 16, 4


class LabellerConfig(PreTrainedConfig):
    model_type = MODEL_TYPE
    sub_configs = {"encoder_config": AutoConfig}
    has_no_defaults_at_init = True

    encoder_config: Any = None
    roles: list[str] | tuple[str, ...] = ()
    width: int = 256
    window: int = 256
    lowercase: bool = False
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"This labeller has format version {self.format_version}: upgrade rast to read it.")
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        super().__post_init__(**kwargs)


class LabellerModel(PreTrainedModel):
    """`predicates` is [predicates, 3] throughout: a row of the batch, a first unit and a last unit."""

    config_class = LabellerConfig
    config: LabellerConfig
    _supports_sdpa = True

    def __init__(self, config: LabellerConfig, encoder: PreTrainedModel | None = None) -> None:
        """A pretrained `encoder` keeps its weights."""
        super().__init__(config)
        self.encoder = encoder or AutoModel.from_config(config.encoder_config)
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None
        hidden, width = config.encoder_config.hidden_size, config.width
        self.tags = nn.Sequential(nn.Linear(hidden, width), nn.GELU(), nn.Linear(width, 3))
        self.predicate, self.unit = nn.Linear(2 * hidden, 2 * width), nn.Linear(hidden, 2 * width)
        self.offsets, self.distances = nn.Embedding(2 * _FAR_UNITS + 1, width), nn.Embedding(_FAR_TURNS + 2, width)
        self.pointers = nn.Sequential(nn.GELU(), nn.Linear(width, 2 * len(config.roles)))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """Torch's own stay: with BERT's tiny ones, distances would count for nothing in a short run."""

    def forward(self, labels: Tensor, predicates: Tensor, pointers: Tensor, **batch: Tensor) -> dict[str, Tensor]:
        """`labels` tags the units, and `pointers` is [predicates, roles, 2]. Both losses are per predicate."""
        states = self.encode(batch)
        tags, ends = self.tags(states).float().movedim(-1, 1), self.pointer_logits(states, batch, predicates)
        loss = functional.cross_entropy(tags, labels, ignore_index=IGNORED, reduction="sum")
        loss = loss + functional.cross_entropy(ends.flatten(0, 2), pointers.flatten(), reduction="sum") / 2
        return {"loss": loss / max(1, len(predicates))}

    def encode(self, batch: Batch) -> Tensor:
        """The state of each unit, [batch, units, hidden]."""
        turns = batch["token_turns"]
        # Padding sees only padding, so that no row of the mask is empty.
        seen = (turns[:, None] <= turns[..., None]) & ((turns[:, None] >= 0) | (turns[..., None] < 0))
        mask = torch.zeros_like(seen, dtype=self.dtype).masked_fill(~seen, -torch.inf)
        inputs = {"input_ids": batch["input_ids"], "attention_mask": mask[:, None]}
        if getattr(self.config.encoder_config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = (turns - turns[:, :1]) % 2
        states = self.encoder(**inputs)[0]
        return states.gather(1, batch["unit_tokens"][..., None].expand(-1, -1, states.shape[2]))

    def pointer_logits(self, states: Tensor, batch: Batch, predicates: Tensor) -> Tensor:
        """[predicates, roles, 2, units], for an argument's first and last unit. Unit 0 stands for no argument."""
        rows, first, last = predicates.unbind(1)
        added, gate = self.predicate(torch.cat([states[rows, first], states[rows, last]], -1))[:, None].chunk(2, -1)
        alone, gated = self.unit(states)[rows].chunk(2, -1)
        places, turns = torch.arange(states.shape[1], device=states.device), batch["unit_turns"][rows]
        offsets = (places - last[:, None]).clamp(min=0) + (places - first[:, None]).clamp(max=0)
        distances = turns.gather(1, first[:, None]) - turns
        is_none = places == 0
        features = added + alone + gate * gated
        features = features + self.offsets(offsets.clamp(-_FAR_UNITS, _FAR_UNITS).masked_fill(is_none, 0) + _FAR_UNITS)
        features = features + self.distances(distances.clamp(0, _FAR_TURNS).masked_fill(is_none, _FAR_TURNS + 1))
        allowed = is_none | ((turns >= 0) & (distances >= 0))
        logits = self.pointers(features).float().masked_fill(~allowed[..., None], -torch.inf)
        return logits.mT.unflatten(1, (len(self.config.roles), 2))
