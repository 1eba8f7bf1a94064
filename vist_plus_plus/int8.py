"""An encoder's wide layers in int8, for x86 CPUs without half precision."""

import warnings

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_WIDE = 512  # narrower layers gain little
_BLOCK = 32  # channels that are mixed; more would cost time, and gain little


def quantize_wide_layers(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and min(layer.weight.shape) >= _WIDE and layer.in_features % _BLOCK == 0:
                setattr(parent, name, Int8Linear(layer))


class Int8Linear(nn.Module):
    """A few huge channels, or one huge token, would blur all the others.

    So inputs and weights are both rotated, which spreads such channels out and leaves the product as it is, and each
    token is scaled alone. AVX2's 16-bit sums then seldom overflow, so inputs can use all 8 bits.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        signs = torch.randint(2, (_BLOCK, 1), generator=torch.Generator().manual_seed(0)) * 2 - 1
        self.rotation = torch.tensor(hadamard(_BLOCK)) * signs / _BLOCK**0.5
        weight = self._rotated(layer.weight.detach().float())
        steps = _largest(weight)[:, 0] / 127
        with warnings.catch_warnings(action="ignore"):
            quantized = torch.quantize_per_channel(weight, steps, torch.zeros_like(steps).long(), 0, torch.qint8)
        self.packed, self.bias = torch.ops.quantized.linear_prepack(quantized), layer.bias

    def forward(self, states: Tensor) -> Tensor:
        states = self._rotated(states)
        scale = _largest(states)
        product: Tensor = torch.ops.quantized.linear_dynamic(states.div_(scale), self.packed).mul_(scale)
        return product if self.bias is None else product.add_(self.bias)

    def _rotated(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, _BLOCK) @ self.rotation).view(rows.shape)


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp(min=1e-6)
