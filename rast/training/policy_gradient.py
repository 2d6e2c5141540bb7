"""REINFORCE with a baseline (Eq. 12 of the RaST paper). Tensors are [rows, samples] unless noted."""

from torch import Tensor


def policy_loss(log_probs: Tensor, rewards: Tensor, greedy_rewards: Tensor | None, penalties: Tensor | float) -> Tensor:
    """A loss whose expected gradient is minus that of the expected reward less the penalty.

    The baseline is `greedy_rewards`, [rows], or without them the mean of a row's other samples. Neither depends on
    the sample that it is set against, so neither biases the gradient.
    """
    returns = rewards - penalties
    if greedy_rewards is None:
        baseline = (returns.sum(1, keepdim=True) - returns) / (returns.shape[1] - 1)
    else:
        baseline = greedy_rewards[:, None]
    return ((baseline - returns).detach() * log_probs).mean()
