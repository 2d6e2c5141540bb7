"""TRL's `SFTTrainer`, with our checkpoints and scores."""

from collections.abc import Sequence

import torch
from trl import SFTTrainer

from ..data.rows import Row
from .base_trainer import RowTrainer


class LanguageModelTrainer(RowTrainer, SFTTrainer):
    @torch.no_grad()
    def scores(self, rows: Sequence[Row]) -> dict[str, float]:
        self.model.eval()
        total = tokens = 0.0
        for start in range(0, len(rows), 32):
            batch = self._prepare_inputs(self.data_collator(rows[start : start + 32]))
            count = (batch["labels"][:, 1:] >= 0).sum().item()
            total, tokens = total + self.model(**batch).loss.item() * count, tokens + count
        return {"loss": total / tokens}

    def _send_telemetry(self) -> None:
        """TRL's only switch is an environment variable, which is read on import and holds for the whole process."""
