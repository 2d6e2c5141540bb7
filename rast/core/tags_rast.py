"""Tags as tensors, and the arithmetic that the heads share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

STOP, NOTHING = 0, -1
INVALID = -1e9  # finite, so that a fully masked row gives no NaN gradient
# tanh is bounded, so the attention vectors have to grow large; this gives them a head start.
SCALE = 5.0


class Layout(NamedTuple):
    """Which tags are valid. Each is [batch, tokens]."""

    slot_mask: Tensor  # the first token of each utterance unit, and the closing token
    end_mask: Tensor  # the last token of each context unit
    reach: Tensor  # at a context unit's first token, the last token that its span may cover; -1 elsewhere
    text_ids: Tensor  # at a context unit's first token, a number that equal units share; 0 elsewhere


class Tags(NamedTuple):
    """Pointers count `STOP`, then the connectives, then the tokens; `NOTHING` pads.

    The last axis lists places that hold the same text. Their probabilities are summed, and the first is rendered.
    """

    change: Tensor  # [batch]
    deletions: Tensor  # [batch, tokens]
    starts: Tensor  # [batch, tokens, max_spans, occurrences]
    ends: Tensor  # [batch, tokens, max_spans, occurrences]


class Tagged(NamedTuple):
    tags: Tags
    log_prob: Tensor  # [batch] of the tags
    change_logit: Tensor  # [batch] log-odds that the utterance needs a change
    tag_log_prob: Tensor  # [batch] `log_prob` without the change head's part


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def attend(vector: nn.Linear, query: Tensor, keys: Tensor) -> Tensor:
    """Additive attention logits: [slots, size] and [slots, pointers, size] to [slots, pointers].

    tanh(x) is 2 sigmoid(2x) - 1, which is several times faster on some CPUs, and a softmax ignores the constant.
    """
    return 2 * SCALE * vector((keys + query[:, None]).mul_(2).sigmoid_())[..., 0]


def log_sum(values: Tensor, counted: Tensor) -> Tensor:
    """`logsumexp` of the counted values on the last axis. Torch's own is slow on masked values, and does not export."""
    values = torch.where(counted, values, INVALID)
    top = values.argmax(-1, keepdim=True)
    return (values.gather(-1, top) - values.log_softmax(-1).gather(-1, top)).squeeze(-1)


def pick(values: Tensor, index: Tensor) -> Tensor:
    """One value of each row."""
    return values.gather(1, index[:, None])[:, 0]
