"""RaST: a BERT-like encoder under tagging heads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers.utils import ModelOutput

from .choosing_rast import Mode
from .configuration_rast import RastConfig
from .heads_rast import RastHeads
from .hints_rast import hint_shape

# Saving a model copies the files that this one imports, and the pipeline has to be among them.
from .pipeline_rast import RastPipeline  # noqa: F401
from .processing_rast import RastProcessor
from .proposals_rast import Proposal, Proposer, length_batches  # noqa: F401
from .tags_rast import Layout, Tagged, Tags
from .window_rast import Window


@dataclass
class RastOutput(ModelOutput):
    """`tags` are the labels if there are any; the other fields are [batch]. See `Tagged`."""

    loss: Tensor | None = None
    change_logit: Tensor | None = None
    log_prob: Tensor | None = None
    tag_log_prob: Tensor | None = None
    tags: Tags | None = None
    samples: Tagged | None = None  # [batch * num_samples], each row's samples side by side
    best: Tagged | None = None
    last_hidden_state: Tensor | None = None  # [batch, tokens, hidden]


class RastModel(PreTrainedModel, Proposer):
    config_class = RastConfig
    config: RastConfig
    _supports_sdpa = True

    def __init__(self, config: RastConfig, encoder: PreTrainedModel | None = None) -> None:
        """A pretrained `encoder` keeps its weights."""
        super().__init__(config)
        self.encoder = encoder or AutoModel.from_config(config.encoder_config)
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None
        # RoBERTa-like encoders spend their first positions on padding.
        reserved = getattr(getattr(self.encoder, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(config.encoder_config, "max_position_embeddings", None)
        if positions and config.window > positions - reserved:
            raise ValueError(f"window is {config.window}, but the encoder takes {positions - reserved} tokens.")
        width = self.encoder.get_input_embeddings().embedding_dim
        self.hints = nn.Embedding(hint_shape(config)[1], width) if config.hints else None
        hidden = config.encoder_config.hidden_size
        self.late_hints = nn.Embedding(hint_shape(config)[1], hidden) if config.late_hints else None
        self.heads = RastHeads(config)
        self.post_init()

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings()

    def narrow_encoder(self, dtype: torch.dtype) -> None:
        """For inference in half precision. The heads stay in fp32, as their masks lie outside fp16's range."""
        for part in filter(None, (self.encoder, self.hints, self.late_hints)):
            part.to(dtype)

    def encode(
        self, input_ids: Tensor, attention_mask: Tensor | None, token_type_ids: Tensor, hint_ids: Tensor | None
    ) -> Tensor:
        """Ids to hidden states, [batch, tokens, hidden] (Eq. 1)."""
        embeddings = self.get_input_embeddings()(input_ids)
        if self.hints is not None and hint_ids is not None:
            embeddings = embeddings + self.hints(hint_ids).sum(2)
        has_types = getattr(self.config.encoder_config, "type_vocab_size", 0) > 1
        types = {"token_type_ids": token_type_ids} if has_types else {}
        states = self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask, **types)[0]
        if self.late_hints is not None and hint_ids is not None:
            states = states + self.late_hints(hint_ids).sum(2)
        return states

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        hint_ids: Tensor | None = None,
        slot_mask: Tensor | None = None,
        end_mask: Tensor | None = None,
        reach: Tensor | None = None,
        text_ids: Tensor | None = None,
        labels: Sequence[Tensor] | None = None,
        mode: Mode = "best",
        num_samples: int = 0,
    ) -> RastOutput:
        """Take `RastProcessor.collate`'s output, or a tokenizer's for a (context, utterance) pair.

        With `num_samples`, the same pass of the encoder also gives the `samples` and the `best` tags that RL compares.
        """
        attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        token_type_ids = torch.zeros_like(input_ids) if token_type_ids is None else token_type_ids
        if slot_mask is None or end_mask is None or reach is None or text_ids is None:
            layout = _token_layout(input_ids, attention_mask.bool(), token_type_ids.bool())
        else:
            layout = Layout(slot_mask, end_mask, reach, text_ids)
        states = self.encode(input_ids, attention_mask, token_type_ids, hint_ids)
        with torch.autocast(states.device.type, enabled=False):
            states = states.to(next(self.heads.parameters()).dtype)
            given = None if labels is None else Tags(*labels)
            tagged = self.heads(states, layout, mode if given is None else "score", given)
            samples = best = None
            if num_samples:
                copies = [tensor.repeat_interleave(num_samples, 0) for tensor in (states, *layout)]
                samples = self.heads(copies[0], Layout(*copies[1:]), "sample")
                with torch.no_grad():
                    best = self.heads(states, layout, "best")
        loss = None if labels is None else -tagged.log_prob.mean()  # Eq. 11
        scores = tagged.change_logit, tagged.log_prob, tagged.tag_log_prob
        return RastOutput(loss, *scores, tagged.tags, samples, best, states)

    @torch.inference_mode()
    def best_tags(self, windows: Sequence[Window], processor: RastProcessor) -> Iterable[Sequence[Any]]:
        if self.training:
            self.eval()
        device = self.device
        output = self(**{name: tensor.to(device) for name, tensor in processor.collate(windows).items()})
        tensors = *output.tags[1:], output.change_logit.float(), output.tag_log_prob.float()
        return zip(*(tensor.cpu().numpy() for tensor in tensors), strict=True)


def _token_layout(input_ids: Tensor, real: Tensor, second: Tensor) -> Layout:
    """Treat each token as a unit. Without token types, any token is both a slot and context."""
    context = real & ~second
    slots = torch.where(second.any(1, keepdim=True), real & second, real)
    reach = torch.where(context, context.sum(1, keepdim=True) - 1, -1)
    return Layout(slots, context, reach, (input_ids + 1).square() * context)


RastModel.register_for_auto_class("AutoModel")
