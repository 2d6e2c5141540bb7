"""What the generating baselines share: targets, the loss (Eq. 6 of the RaST paper) and beam search."""

from collections.abc import Mapping, Sequence
from typing import Any

import regex
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..core.processing_rast import RastProcessor, Window

Batch = Mapping[str, Tensor]
# Tensors with a row for each hypothesis, and maybe a transformers cache.
State = dict[str, Any]

IGNORED = -100
_SPACE_BY_HAN = regex.compile(r" (?=[\p{Han}\p{InHalfwidthAndFullwidthForms}。])|(?<=[\p{Han}，。！？]) ")


class Generator(nn.Module):
    def __init__(self, beams: int) -> None:
        super().__init__()
        self.beams = beams

    def start(self, states: Tensor, batch: Batch) -> State:
        raise NotImplementedError

    def step(self, tokens: Tensor, state: State) -> Tensor:
        """Log-probabilities after each of `tokens`, [batch, length, vocabulary]. `state` moves on past them."""
        raise NotImplementedError

    @staticmethod
    def labels(windows: Sequence[Window], rewrites: Sequence[str], processor: RastProcessor) -> Tensor:
        """Each rewrite in the tokens that it would have as an input, between the opening and the closing one."""
        rows = [
            torch.tensor([window.input_ids[0], *processor.token_ids(rewrite), window.input_ids[-1]])
            for window, rewrite in zip(windows, rewrites, strict=True)
        ]
        return pad_sequence(rows, batch_first=True, padding_value=IGNORED)

    def loss(self, states: Tensor, batch: Batch, labels: Tensor) -> Tensor:
        log_probs = self.step(labels[:, :-1].clamp(min=0), self.start(states, batch))
        return nn.functional.nll_loss(log_probs.flatten(0, 1), labels[:, 1:].flatten(), ignore_index=IGNORED)

    def texts(self, states: Tensor, batch: Batch, windows: Sequence[Window], processor: RastProcessor) -> list[str]:
        ids = windows[0].input_ids
        longest = [min(len(window.input_ids), processor.config.window - 2) for window in windows]
        found = beam_search(self, self.start(states, batch), ids[0], ids[-1], batch["input_ids"].new_tensor(longest))
        texts = processor.tokenizer.batch_decode(found, skip_special_tokens=True)
        return [_SPACE_BY_HAN.sub("", text).strip() for text in texts]


def beam_search(net: Generator, state: State, opening: int, closing: int, longest: Tensor) -> list[list[int]]:
    """The hypothesis of each row with the best mean log-probability. A row has at most `longest` tokens."""
    beams, best = net.beams, [[closing]] * len(longest)
    rows = torch.arange(len(longest), device=longest.device)
    state = _select(state, rows.repeat_interleave(beams))
    tokens = rows.new_full((len(rows) * beams, 1), opening)
    scores = torch.full((len(rows), beams), -torch.inf, device=rows.device)
    scores[:, 0] = 0
    ended = torch.zeros_like(scores, dtype=torch.bool)
    while len(rows):
        log_probs = net.step(tokens[:, -1:], state)[:, 0].float().unflatten(0, (len(rows), beams))
        # A finished hypothesis stays in the beam at no cost.
        log_probs[ended] = -torch.inf
        log_probs[..., closing].masked_fill_(ended, 0)
        scores, chosen = (scores[..., None] + log_probs).flatten(1).topk(beams)
        parents = chosen // log_probs.shape[2] + beams * torch.arange(len(rows), device=rows.device)[:, None]
        latest = chosen % log_probs.shape[2]
        tokens, ended = torch.cat([tokens[parents], latest[..., None]], 2), latest == closing

        done = (ended | scores.isinf()).all(1) | (tokens.shape[2] > longest[rows])
        means = scores / (tokens != closing).sum(2)
        for index in done.nonzero()[:, 0].tolist():
            best[int(rows[index])] = tokens[index, means[index].argmax(), 1:].tolist()
        state = _select(state, parents[~done].flatten())
        rows, scores, ended, tokens = rows[~done], scores[~done], ended[~done], tokens[~done].flatten(0, 1)
    return [[token for token in row if token != closing] for row in best]


def _select(state: State, index: Tensor) -> State:
    if "cache" in state:
        state["cache"].reorder_cache(index)
    return {name: value if name == "cache" else value[index] for name, value in state.items()}
