"""Call reward functions as TRL's trainers do."""

import asyncio
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import torch
from trl.trainer.utils import get_callable_name, start_event_loop_in_daemon

from ..data.rows import Row
from .rewards import RewardFunc


def reward_inputs(rows: Sequence[Row], texts: list[str], tokenizer: Any, conversational: bool) -> dict[str, Any]:
    names = {name for row in rows for name in row} | {"rewrite"}
    prompts: list[Any] = [[*row["context"], row["utterance"]] for row in rows]
    return {name: [row.get(name) for row in rows] for name in names} | {
        "prompts": [_messages(turns) for turns in prompts] if conversational else prompts,
        "completions": [[{"role": "assistant", "content": text}] for text in texts] if conversational else texts,
        "completion_ids": tokenizer(texts, add_special_tokens=False)["input_ids"],
    }


def call_reward(function: RewardFunc, inputs: Mapping[str, Any]) -> tuple[str, torch.Tensor]:
    """The function's name, and its reward for each completion, with NaN where it does not apply."""
    name = get_callable_name(function)
    values: Any = function(**_accepted(function, inputs))
    if inspect.iscoroutine(values):
        values = asyncio.run_coroutine_threadsafe(values, _event_loop()).result()
    rewards = torch.tensor([torch.nan if value is None else float(value) for value in values])
    if len(rewards) != len(inputs["completions"]) or rewards.isinf().any():
        raise ValueError(f"The reward {name} must return a finite number or None for each completion.")
    return name, rewards


def _messages(turns: Sequence[str]) -> list[dict[str, str]]:
    """Rows hold no roles, so they alternate back from the user's utterance."""
    return [{"role": ("assistant", "user")[(len(turns) - i) % 2], "content": turn} for i, turn in enumerate(turns)]


def _accepted(function: Callable[..., Any], inputs: Mapping[str, Any]) -> Mapping[str, Any]:
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {name: value for name, value in inputs.items() if takes_all or name in parameters}


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for all calls, as an async client is bound to its loop."""
    return start_event_loop_in_daemon("rast-rewards")[1]
