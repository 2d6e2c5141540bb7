"""Seq2Seq (section 5.1 of the DIR paper): an LSTM encoder, a GRU decoder and attention, with no pretraining."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .generation import Batch, Generator, State


class Seq2Seq(Generator):
    """It has no copy mechanism. But the attended embeddings reach the output layer, which is tied to them (Nguyen and
    Chiang 2018), so that it learns to repeat a word from thousands of rows instead of millions."""

    def __init__(self, vocabulary: int, width: int, beams: int) -> None:
        super().__init__(beams)
        self.embeddings, self.segments = nn.Embedding(vocabulary, width), nn.Embedding(2, width)
        self.reader = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.writer = nn.GRU(width, width, batch_first=True)
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(0.1)
        self.query, self.key = nn.Linear(2 * width, width), nn.Linear(width, width, bias=False)
        self.output = nn.Linear(2 * width, width + 1)

    def encode(self, batch: Batch) -> Tensor:
        inputs = self.norm(self.embeddings(batch["input_ids"]) + self.segments(batch["token_type_ids"]))
        lengths = batch["attention_mask"].sum(1).cpu()
        packed = pack_padded_sequence(self.dropout(inputs), lengths, batch_first=True, enforce_sorted=False)
        with torch.autocast(inputs.device.type, enabled=False):
            return pad_packed_sequence(self.reader(packed)[0], batch_first=True, total_length=inputs.shape[1])[0]

    def start(self, states: Tensor, batch: Batch) -> State:
        words, mask = self.norm(self.embeddings(batch["input_ids"])), batch["attention_mask"].bool()
        utterance = batch["token_type_ids"][..., None]
        hidden = (states * utterance).sum(1) / utterance.sum(1)
        # A key also holds the word before it, which is what the decoder has just written if it is repeating.
        keys = torch.cat([self.key(states), nn.functional.pad(words, (0, 0, 1, -1))], -1)
        return {"memory": states, "keys": keys, "words": words, "mask": mask, "hidden": hidden}

    def step(self, tokens: Tensor, state: State) -> Tensor:
        words, width = self.norm(self.embeddings(tokens)), self.embeddings.embedding_dim
        with torch.autocast(words.device.type, enabled=False):
            outputs, hidden = self.writer(self.dropout(words), state["hidden"][None].float().contiguous())
        state["hidden"] = hidden[0]
        queries = torch.cat([self.query(torch.cat([outputs, words], -1)), words / 4], -1)
        logits = queries @ state["keys"].mT / width**0.5
        attention = logits.masked_fill(~state["mask"][:, None], -torch.inf).softmax(-1)
        mixed = self.output(self.dropout(torch.cat([outputs, attention @ state["memory"]], -1)))
        features = mixed[..., 1:] + 2 * mixed[..., :1].sigmoid() * (attention @ state["words"])
        return (features @ self.norm(self.embeddings.weight).T / width**0.5).float().log_softmax(-1)
