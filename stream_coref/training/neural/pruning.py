"""Narrows a trained encoder: fewer attention heads and feed-forward neurons in each layer.

They go one at a time, the one least missed first, and those that stay take over its work by least squares
(Optimal Brain Surgeon: Hassibi and Stork 1993).
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from stream_coref.training.neural.encoder import Encoder
from stream_coref.training.neural.examples import Example
from stream_coref.training.neural.packing import encode

_DAMPING = 0.01  # keeps units that the sample seldom woke from being leant on


@torch.no_grad()
def prune(encoder: Encoder, sample: Sequence[list[Example]], heads: int | None, neurons: int | None) -> None:
    """Keep that many heads and neurons in each layer, judged on the batches of `sample`."""
    inputs: dict[nn.Module, list[Tensor]] = {
        part: [] for layer in encoder.blocks for part in (layer.merge, layer.shrink)
    }

    def note(part: nn.Module, seen: tuple[Tensor]) -> None:
        inputs[part].append(seen[0].flatten(0, 1).half())

    hooks = [part.register_forward_pre_hook(note) for part in inputs]
    encoder.eval()
    for batch in sample:
        encode(encoder, batch)
    encoder.train()
    for hook in hooks:
        hook.remove()
    for layer in encoder.blocks:
        if heads:
            kept = _drop_inputs(layer.merge, torch.cat(inputs[layer.merge]), heads, layer.attention.head_size)
            _keep_outputs(layer.attention.project, kept.repeat(3))  # queries, keys and values
        if neurons:
            _keep_outputs(layer.expand, _drop_inputs(layer.shrink, torch.cat(inputs[layer.shrink]), neurons, 1))


def _drop_inputs(linear: nn.Linear, inputs: Tensor, units: int, size: int) -> Tensor:
    """Keep that many units, each a run of `size` inputs. Returns which inputs stay."""
    covariance, mean = inputs.float().T.cov().double(), inputs.float().mean(0)
    inverse = (covariance + _DAMPING * covariance.diag().mean() * torch.eye(len(mean))).inverse()
    weights = linear.weight.double()
    left = torch.arange(len(mean)).view(-1, size)
    while len(left) > units:
        own = weights.T[left]
        harm = (own * torch.linalg.solve(inverse[left[:, :, None], left[:, None]], own)).sum((1, 2))
        unit = left[harm.argmin()]
        takeover = torch.linalg.solve(inverse[unit[:, None], unit], inverse[unit])
        weights -= weights[:, unit] @ takeover
        inverse -= inverse[:, unit] @ takeover
        left = left[left[:, 0] != unit[0]]
    linear.bias.data += (linear.weight - weights.float()) @ mean
    linear.weight.data = weights[:, left.flatten()].float()
    return torch.isin(torch.arange(len(mean)), left)


def _keep_outputs(linear: nn.Linear, kept: Tensor) -> None:
    linear.weight.data, linear.bias.data = linear.weight[kept], linear.bias[kept]
