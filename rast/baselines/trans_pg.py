"""Trans-PG+BERT (section 3 of the RaST paper): a Transformer decoder with a copy mechanism."""

import torch
from torch import Tensor, nn
from transformers import BertConfig, BertModel, DynamicCache, EncoderDecoderCache

from .generation import Batch, Generator, State


class TransPG(Generator):
    def __init__(self, vocabulary: int, hidden: int, width: int, layers: int, positions: int, beams: int) -> None:
        super().__init__(beams)
        sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_attention_heads": max(1, width // 64)}
        config = BertConfig(vocab_size=vocabulary, num_hidden_layers=layers, max_position_embeddings=positions, **sizes)
        config.is_decoder = config.add_cross_attention = True
        self.decoder = BertModel(config, add_pooling_layer=False)
        self.memory = nn.Sequential(nn.Linear(hidden, width), nn.LayerNorm(width))
        self.read = nn.Linear(width, width, bias=False)
        self.query, self.key = nn.Linear(width, width), nn.Linear(2 * width, width, bias=False)
        self.gate = nn.Linear(width, 1)

    def start(self, states: Tensor, batch: Batch) -> State:
        memory = self.memory(states)
        return {
            "memory": memory,
            # A key also holds the token before it, so that going on with a span is easy to learn.
            "keys": self.key(torch.cat([memory, nn.functional.pad(memory, (0, 0, 1, -1))], -1)),
            "ids": batch["input_ids"],
            "mask": batch["attention_mask"].bool(),
            "cache": EncoderDecoderCache(DynamicCache(), DynamicCache()),
        }

    def step(self, tokens: Tensor, state: State) -> Tensor:
        memory, mask, table = state["memory"], state["mask"], self.decoder.get_input_embeddings()
        # The decoder's embeddings start from nothing, so a token brings along the encoder's view of it (CopyNet).
        places = ((tokens[..., None] == state["ids"][:, None]) & mask[:, None]).to(memory.dtype)
        inputs = table(tokens) + self.read(places @ memory / places.sum(-1, keepdim=True).clamp(min=1)) / 8
        outputs = self.decoder(
            inputs_embeds=inputs,
            encoder_hidden_states=memory,
            encoder_attention_mask=mask,
            cache=state["cache"],
            use_cache=True,
        )[0]
        logits = (self.query(outputs) @ state["keys"].mT).float() / memory.shape[-1] ** 0.5
        attention = logits.masked_fill(~mask[:, None], -torch.inf).softmax(-1)  # Eq. 3
        generated = (outputs @ table.weight.T).float().softmax(-1)  # Eq. 4
        gate = self.gate(attention @ memory.float()).float().sigmoid()  # Eq. 5
        ids = state["ids"][:, None].expand_as(attention)
        return ((gate * generated).scatter_add(2, ids, (1 - gate) * attention) + 1e-12).log()  # Eq. 2
