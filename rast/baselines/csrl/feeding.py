"""Give a labeller's triples to a baseline, as further tokens after its window."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ...core.dialogue_rast import DialogueLike, parse_dialogue
from ...core.processing_rast import RastProcessor
from ...core.window_rast import Window
from .frames import Frame
from .labeller import RoleLabeller

# A `role_ids` of 0 marks the dialogue and the separators. The labeller's roles follow the predicate's.
_PREDICATE = 1


class RoleFeeder:
    """It remembers what it has labelled, so that a dialogue is labelled once, however many epochs see it."""

    def __init__(self, labeller: RoleLabeller) -> None:
        self.labeller = labeller
        self.roles = list(labeller.model.config.roles)
        self._frames: dict[tuple[str, ...], list[Frame]] = {}

    def prepare(self, dialogues: Iterable[DialogueLike]) -> None:
        """Label many at once, in batches of like length."""
        every = {(*parsed.context, parsed.utterance): parsed for parsed in map(parse_dialogue, dialogues)}
        if new := [turns for turns in every if turns not in self._frames]:
            self._frames.update(zip(new, self.labeller.label(every[turns] for turns in new), strict=True))

    def collate(self, windows: Sequence[Window], processor: RastProcessor, positions: int) -> dict[str, Tensor]:
        """A window, then `predicate argument ... [SEP]` for each frame that fits in `positions` tokens."""
        self.prepare(window.dialogue for window in windows)
        longer, role_ids = [], []
        for window in windows:
            ids, roles = list(window.input_ids), [0] * len(window.input_ids)
            for frame in self._frames[*window.dialogue.context, window.dialogue.utterance]:
                tokens = [*self._tokens(frame, processor), (window.input_ids[-1], 0)]
                if frame.arguments and len(ids) + len(tokens) <= positions:
                    ids += [token for token, _ in tokens]
                    roles += [role for _, role in tokens]
            hints = window.hint_ids + window.hint_ids[-1:] * (len(ids) - len(window.input_ids))
            longer.append(replace(window, input_ids=ids, hint_ids=hints))
            role_ids.append(torch.tensor(roles))
        return processor.collate(longer) | {"role_ids": torch.nn.utils.rnn.pad_sequence(role_ids, batch_first=True)}

    def _tokens(self, frame: Frame, processor: RastProcessor) -> list[tuple[int, int]]:
        spans = [(_PREDICATE, frame.predicate)]
        spans += [(_PREDICATE + 1 + self.roles.index(role), span) for role, span in frame.arguments]
        return [(token, role) for role, span in spans for token in processor.token_ids(span.text)]
