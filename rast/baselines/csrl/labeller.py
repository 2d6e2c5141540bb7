"""Load a role labeller, and run it on dialogues or on lone sentences."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm
from transformers import AutoTokenizer

from ...core.configuration_rast import RastConfig
from ...core.dialogue_rast import DialogueLike, parse_dialogue
from ...core.processing_rast import RastProcessor
from ...core.proposals_rast import group_by_length
from ...inference.stored import make_readable, reading_weights
from ..stored import load_whole
from . import is_labeller
from .decoding import find_arguments, find_predicates
from .frames import Conversation, Frame
from .layout import Layout, collate, layouts
from .modeling import LabellerModel


class RoleLabeller:
    def __init__(self, model: LabellerModel, tokenizer: Any) -> None:
        self.model = model
        self.processor = RastProcessor(
            RastConfig(window=model.config.window, lowercase=model.config.lowercase), tokenizer
        )

    @classmethod
    def from_pretrained(cls, folder: str | Path, device: str | torch.device = "cpu") -> "RoleLabeller":
        if not is_labeller(folder):
            raise ValueError(f"{folder} holds no role labeller: `rast train csrl` writes one.")
        with reading_weights(folder):
            model = load_whole(LabellerModel, folder)
        tokenizer = AutoTokenizer.from_pretrained(folder, config=model.config.encoder_config, trust_remote_code=False)
        return cls(model.to(device), tokenizer)

    def save_pretrained(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.processor.tokenizer.save_pretrained(folder)
        make_readable(folder)

    def label(self, dialogues: Iterable[DialogueLike]) -> list[list[Frame]]:
        """The predicates of each last utterance, with their arguments in any turn."""
        every = [(*context, utterance) for context, utterance in map(parse_dialogue, dialogues)]
        return self._frames(
            [next(layouts(turns, self.processor))._replace(first_labelled=len(turns) - 1) for turns in every]
        )

    def triples(self, sentences: Iterable[str]) -> dict[str, list[tuple[str, str, str]]]:
        """The (predicate, role, argument)s of each distinct sentence, read alone."""
        distinct = list(dict.fromkeys(sentences))
        found = self._frames([next(layouts([sentence], self.processor)) for sentence in distinct])
        return {
            sentence: [triple for frame in frames for triple in frame.triples()]
            for sentence, frames in zip(distinct, found, strict=True)
        }

    def label_turns(self, conversations: Sequence[Conversation], keep_predicates: bool = False) -> list[list[Frame]]:
        """What `label` would give for each turn. With `keep_predicates`, only the arguments are searched for."""
        parts = [(i, layout) for i, (turns, _) in enumerate(conversations) for layout in layouts(turns, self.processor)]
        given = [list(gold_frames(layout, conversations[i].frames)) for i, layout in parts] if keep_predicates else None
        frames: list[list[Frame]] = [[] for _ in conversations]
        for (i, _), found in zip(parts, self._frames([layout for _, layout in parts], given), strict=True):
            frames[i] += found
        return frames

    @torch.no_grad()
    def _frames(self, rows: Sequence[Layout], given: list[list[tuple[int, int]]] | None = None) -> list[list[Frame]]:
        model = self.model.eval()
        frames: list[list[Frame]] = [[] for _ in rows]
        groups = list(group_by_length({index: len(row.input_ids) for index, row in enumerate(rows)}))
        for indices in tqdm(groups, desc="Labelling roles", unit=" batches", delay=1):
            batch = {name: tensor.to(model.device) for name, tensor in collate([rows[i] for i in indices]).items()}
            states = model.encode(batch)
            tags = model.tags(states).argmax(-1).tolist()
            predicates = [
                (row, *places)
                for row, i in enumerate(indices)
                for places in (find_predicates(tags[row], rows[i]) if given is None else given[i])
            ]
            if predicates:
                logits = model.pointer_logits(states, batch, batch["input_ids"].new_tensor(predicates)).cpu()
                for (row, first, last), scores in zip(predicates, logits, strict=True):
                    i = indices[row]
                    frames[i].append(find_arguments(scores, (first, last), rows[i], model.config.roles))
        return frames


def gold_frames(layout: Layout, frames: Iterable[Frame]) -> dict[tuple[int, int], Frame]:
    """The frames that a layout labels, by the first and the last unit of their predicates."""
    ours = (frame for frame in frames if frame.predicate.turn >= layout.first_labelled)
    return {places: frame for frame in ours if (places := layout.places(frame.predicate))}
