"""Reinforcement learning for the tagger (section 5.2 of the RaST paper), in TRL's manner."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import gather_object, set_seed
from peft import PeftConfig, PeftModel
from torch import Tensor
from transformers import AutoTokenizer, TrainingArguments

from ..core.edits_rast import apply_edits
from ..core.processing_rast import RastProcessor, Window
from ..core.tags_rast import Layout, Tagged
from ..data.rows import Row
from ..inference.loading import load_model
from .batches import RastCollator, window_of
from .lora import with_peft
from .policy_gradient import policy_loss
from .rewards import RetrievalReward, RewardFunc
from .trainer import RastTrainer


@dataclass
class RastRLConfig(TrainingArguments):
    """`TrainingArguments` for `RastRLTrainer`. The defaults are the paper's.

    Args:
        rl_weight: λ of Eq. 13. The tagging loss gets the rest.
        num_generations: Samples for each row.
        baseline: `greedy`, or `leave_one_out`, the mean reward of the row's other samples.
        beta: The weight of the KL divergence from the model that training started with.
        reward_weights: One for each reward function; all 1 by default.
        num_completions_to_print: Sample rewrites in each log entry.
        disable_dropout: Without this, the policy differs from its reference and its greedy baseline by noise.
        conversational: Give the rewards their prompts and completions as messages, not as text.
    """

    learning_rate: float = 3e-5
    # A batch of complete rows leaves the span heads unused.
    ddp_find_unused_parameters: bool | None = True
    rl_weight: float = 0.5
    num_generations: int = 1
    baseline: str = "greedy"
    beta: float = 0.0
    reward_weights: list[float] | None = None
    num_completions_to_print: int = 2
    disable_dropout: bool = True
    conversational: bool = False

    def __post_init__(self) -> None:
        if self.baseline not in ("greedy", "leave_one_out"):
            raise ValueError(f"baseline must be greedy or leave_one_out, not {self.baseline}.")
        if self.num_generations < (least := 1 + (self.baseline == "leave_one_out")):
            raise ValueError(f"The {self.baseline} baseline needs num_generations of at least {least}.")
        if not 0 <= self.rl_weight <= 1 or self.beta < 0:
            raise ValueError("rl_weight must be between 0 and 1, and beta at least 0.")
        super().__post_init__()


class RastRLTrainer(RastTrainer):
    """Trains on rows of `context`, `utterance` and, where there is one, `rewrite`.

    Args:
        model: What `Rewriter.from_pretrained` takes, or a `RastModel`.
        reward_funcs: Each is called with `prompts` (the dialogues, as lists of turns), `completions` (the rewrites)
            and each column of the rows, all as lists. It returns a number for each, or None where it does not apply.
            TRL's `completion_ids`, `trainer_state`, `log_metric` and `log_extra` are passed too, and it may be async.
        processing_class: The tokenizer, if the model does not come from a folder.
        peft_config: Train only an adapter and the heads. `save_model` then writes the merged model.
    """

    args: RastRLConfig

    def __init__(
        self,
        model: Any,
        reward_funcs: RewardFunc | Sequence[RewardFunc],
        args: RastRLConfig | None = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        peft_config: PeftConfig | None = None,
        occurrences: int = 4,
        **kwargs: Any,
    ) -> None:
        # Supervised runs import this module too, and need no TRL.
        from trl.trainer import disable_dropout_in_model

        args = args or RastRLConfig()
        self.reward_funcs = [reward_funcs] if callable(reward_funcs) else list(reward_funcs)
        self.reward_weights = args.reward_weights or [1.0] * len(self.reward_funcs)
        if not self.reward_funcs or len(self.reward_weights) != len(self.reward_funcs):
            raise ValueError("Give at least one reward function, and as many reward_weights as functions.")
        if isinstance(model, str | Path):
            model, tokenizer = load_model(model)
            processing_class = processing_class or tokenizer
        processor = processing_class or AutoTokenizer.from_pretrained(model.name_or_path, trust_remote_code=False)
        if not isinstance(processor, RastProcessor):
            processor = RastProcessor(model.config, processor)
        # Copied before a checkpoint is loaded, so that a resumed run keeps its reference.
        self.ref_model = deepcopy(model).eval().requires_grad_(False).to(args.device)
        rows = [row for row in train_dataset or () if processor.window(row).sources]
        if not rows:
            raise ValueError("No row can be trained on: rows need a context, and an utterance that fits the window.")
        self._collate = RastCollator(processor, occurrences)
        super().__init__(
            with_peft(model, peft_config) if peft_config else model,
            args,
            data_collator=lambda batch: {"rows": _Rows(batch)},
            train_dataset=rows,
            eval_dataset=eval_dataset,
            processing_class=processor.tokenizer,
            processor=processor,
            **kwargs,
        )
        if args.disable_dropout:
            disable_dropout_in_model(self.model)
        self._extra: dict[str, list[Any]] = {}
        self._metrics: dict[str, list[float]] = defaultdict(list)
        self._shown: list[dict[str, Any]] = []
        # With one seed, all processes would explore alike.
        set_seed(args.seed, device_specific=True)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        rows, count = inputs["rows"].rows, self.args.num_generations
        windows, batch = [window_of(row, self.processor) for row in rows], self._prepare_inputs(self._collate(rows))
        output = model(**batch, num_samples=count)
        labelled = output.log_prob.new_tensor([bool(row.get("rewrite")) for row in rows])
        tagging = -(output.log_prob * labelled).sum() / labelled.sum().clamp(min=1)  # Eq. 11

        sampled = self._texts([window for window in windows for _ in range(count)], output.samples)
        greedy = self._greedy(windows, output.best) if self.args.baseline == "greedy" else []
        sampled_rows = [row for row in rows for _ in range(count)]
        rewards = self._rewards(sampled_rows + rows[: len(greedy)], sampled + greedy, len(sampled)).to(labelled.device)
        log_probs, penalties = output.samples.log_prob.view(-1, count), 0.0
        if self.args.beta or self._logs_next():
            log_ratios = log_probs.detach() - self._reference_log_probs(batch, output.samples).view(-1, count)
            self._metrics["kl"].append(log_ratios.mean().item())
            penalties = self.args.beta * log_ratios
        baseline = rewards[len(sampled) :] if greedy else None
        reinforce = policy_loss(log_probs, rewards[: len(sampled)].view(-1, count), baseline, penalties)

        self._metrics["tagging_loss"].append(tagging.item())
        self._shown = [
            {"utterance": sampled_rows[i]["utterance"], "sample": sampled[i], "reward": rewards[i].item()}
            | {name: str(values[i]) for name, values in self._extra.items() if len(values) == len(rewards)}
            for i in range(0, len(sampled), count)[: self.args.num_completions_to_print]
        ]
        loss = (1 - self.args.rl_weight) * tagging + self.args.rl_weight * reinforce  # Eq. 13
        return (loss, output) if return_outputs else loss

    def log(self, logs: dict[str, Any], start_time: float | None = None) -> None:
        if "loss" not in logs:
            super().log(logs, start_time)
            return
        means = {name: fmean(values) for name, values in self._metrics.items()}
        everyone = gather_object([means])
        names = dict.fromkeys(name for other in everyone for name in other)
        super().log(logs | {name: fmean(each[name] for each in everyone if name in each) for name in names}, start_time)
        # Experiment trackers take numbers only, so the samples go straight to the history.
        self.state.log_history[-1]["samples"] = self._shown
        if self._shown and self.is_world_process_zero():
            self._print_samples()
        self._metrics.clear()

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Checkpoints hold what is trained; a call of yours writes a folder that `Rewriter` loads."""
        if _internal_call or not isinstance(self.model, PeftModel):
            super().save_model(output_dir, _internal_call)
        elif self.args.should_save:
            deepcopy(self.model).merge_and_unload().save_pretrained(output_dir or self.args.output_dir)
            self.processor.tokenizer.save_pretrained(output_dir or self.args.output_dir)

    def _print_samples(self) -> None:
        from trl.trainer.utils import print_prompt_completions_sample

        columns = {name: [sample[name] for sample in self._shown] for name in self._shown[0]}
        said, texts, rewards = (columns.pop(name) for name in ("utterance", "sample", "reward"))
        print_prompt_completions_sample(said, texts, {"reward": rewards}, None, self.state.global_step, extra=columns)

    def _texts(self, windows: Sequence[Window], tagged: Tagged) -> list[str]:
        tags = zip(windows, *(tensor.cpu() for tensor in tagged.tags[1:]), strict=True)
        return [apply_edits(window.dialogue.utterance, self.processor.edits(window, *row)) for window, *row in tags]

    def _greedy(self, windows: Sequence[Window], best: Tagged) -> list[str]:
        """The best change where a change is more likely than none."""
        choices = zip(windows, self._texts(windows, best), best.change_logit.tolist(), strict=True)
        return [text if logit >= 0 else window.dialogue.utterance for window, text, logit in choices]

    def _rewards(self, rows: Sequence[Row], completions: list[str], logged: int) -> Tensor:
        """The weighted sum for each completion. The first `logged` are samples, whose means are reported."""
        from .reward_calls import call_reward, reward_inputs

        self._extra.clear()
        inputs = reward_inputs(rows, completions, self.processor.tokenizer, self.args.conversational) | {
            "trainer_state": self.state,
            "log_metric": lambda name, value: self._metrics[name].append(float(value)),
            "log_extra": lambda column, values: self._extra.update({column: values}),
        }
        total, applies = torch.zeros(len(rows)), False
        for function, weight in zip(self.reward_funcs, self.reward_weights, strict=True):
            name, values = call_reward(function, inputs)
            total += weight * values.nan_to_num()
            if not values[:logged].isnan().all():
                applies = True
                self._metrics[f"rewards/{name}/mean"].append(values[:logged].nanmean().item())
        if not applies and not self._can_learn():
            raise ValueError("No reward applies to these rows: without rewrites, use one that needs no reference.")
        self._metrics["reward"].append(total[:logged].mean().item())
        return total

    def _can_learn(self) -> bool:
        """Whether other rows can teach, after a batch to which no reward applied."""
        retrieves = any(isinstance(function, RetrievalReward) for function in self.reward_funcs)
        return any(row.get("rewrite") or (retrieves and row.get("relevant")) for row in self.train_dataset)

    @torch.no_grad()
    def _reference_log_probs(self, batch: dict[str, Any], samples: Tagged) -> Tensor:
        """One pass of the encoder serves all the samples of a row."""
        with self.accelerator.autocast():
            ids = (batch.get(name) for name in ("input_ids", "attention_mask", "token_type_ids", "hint_ids"))
            states = self.ref_model.encode(*ids).to(next(self.ref_model.heads.parameters()).dtype)
        shared = states, *(batch[name] for name in ("slot_mask", "end_mask", "reach", "text_ids"))
        states, *layout = (tensor.repeat_interleave(self.args.num_generations, 0) for tensor in shared)
        with torch.autocast(states.device.type, enabled=False):
            return self.ref_model.heads(states, Layout(*layout), "score", samples.tags).log_prob

    def _logs_next(self) -> bool:
        """Without a penalty, the KL divergence is worth a pass of the reference only where it is reported."""
        return (self.state.global_step + 1) % max(1, self.state.logging_steps) == 0


@dataclass
class _Rows:
    """Keeps the data loader from looking for tensors in the user's columns."""

    rows: list[Row]
