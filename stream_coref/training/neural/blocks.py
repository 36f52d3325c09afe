"""Stand-ins for two of torch's parts that are slow on a CPU, in training and once exported."""

from functools import cache
from typing import Any, cast

import torch
from torch import Tensor, nn

HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
_POOL = 1 << 21


@cache
def _mask_pool(rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(2 * _POOL, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


class Dropout(nn.Module):
    """Cuts its masks from one long random one, as drawing a number for each value costs more than the layer."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or values.numel() > _POOL:
            return nn.functional.dropout(values, self.rate, self.training)
        start = int(torch.randint(_POOL, ()))
        return values * _mask_pool(self.rate, values.dtype)[start : start + values.numel()].view(values.shape)


def in_low_precision() -> torch.autocast:
    """bfloat16, where the processor has it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16)


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    """Scaled dot-product attention over [rows, places, width]. An exported graph has one row, and no mask."""
    if torch.onnx.is_in_onnx_export():
        return cast("Tensor", _FusedAttention.apply(queries, keys, values, heads))
    queries, keys, values = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in (queries, keys, values))
    scores = (queries * queries.shape[3] ** -0.5) @ keys.transpose(2, 3)
    mixed = (scores if mask is None else scores + mask.to(scores.dtype)).softmax(3) @ values
    return mixed.transpose(1, 2).flatten(2)


class _FusedAttention(torch.autograd.Function):
    """Stands for ONNX Runtime's own attention in an exported graph: one node in place of ten."""

    @staticmethod
    def forward(_: Any, queries: Tensor, *__: Any) -> Tensor:
        return queries.clone()  # the export needs only its shape

    @staticmethod
    def symbolic(graph: Any, queries: Any, keys: Any, values: Any, heads: int) -> Any:
        node = graph.op("com.microsoft::MultiHeadAttention", queries, keys, values, num_heads_i=heads)
        return node.setType(queries.type())
