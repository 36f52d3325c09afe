"""Narrows a trained encoder's feed-forward layers, which hold two thirds of the weights that it multiplies by.

Neurons go one at a time, the one least missed first, and those that stay take over its work by least squares
(Optimal Brain Surgeon: Hassibi and Stork 1993).
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from stream_coref.training.neural.encoder import Encoder, Layer
from stream_coref.training.neural.examples import Example
from stream_coref.training.neural.packing import encode

_DAMPING = 0.01  # keeps neurons that the sample seldom woke from being leant on


@torch.no_grad()
def prune(encoder: Encoder, sample: Sequence[list[Example]], neurons: int) -> None:
    """Keep that many neurons in each layer, judged on the batches of `sample`."""
    activations: dict[nn.Module, list[Tensor]] = {layer.shrink: [] for layer in encoder.blocks}
    hooks = [
        shrink.register_forward_pre_hook(lambda module, inputs: activations[module].append(inputs[0].half()))
        for shrink in activations
    ]
    encoder.eval()
    for batch in sample:
        encode(encoder, batch)
    encoder.train()
    for hook, layer in zip(hooks, encoder.blocks, strict=True):
        hook.remove()
        _prune_layer(layer, torch.cat(activations.pop(layer.shrink)).float(), neurons)


def _prune_layer(layer: Layer, activations: Tensor, neurons: int) -> None:
    covariance, mean = activations.T.cov().double(), activations.mean(0)
    inverse = (covariance + _DAMPING * covariance.diag().mean() * torch.eye(len(mean))).inverse()
    weights = layer.shrink.weight.double()
    kept = torch.ones(len(mean), dtype=torch.bool)
    for _ in range(len(mean) - neurons):
        harm = weights.square().sum(0) / inverse.diag()
        neuron = int(harm.masked_fill(~kept, torch.inf).argmin())
        takeover = inverse[neuron] / inverse[neuron, neuron]
        weights.addr_(weights[:, neuron].clone(), takeover, alpha=-1)
        inverse.addr_(inverse[neuron].clone(), takeover, alpha=-1)
        kept[neuron] = False
    layer.shrink.bias += (layer.shrink.weight - weights.float()) @ mean
    layer.shrink.weight.data = weights[:, kept].float()
    layer.expand.weight.data, layer.expand.bias.data = layer.expand.weight[kept], layer.expand.bias[kept]
