"""An encoder's wide layers in int8, for x86 CPUs."""

from collections.abc import Callable
from contextlib import ExitStack

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_WIDE = 512  # narrower layers gain little
_BLOCK = 32  # channels that are mixed; more would cost time, and gain little
_ZERO = 128  # oneDNN's quick kernels take unsigned inputs


@torch.no_grad()
def quantize_wide_layers(model: nn.Module, run_example: Callable[[], object] | None = None) -> None:
    """`run_example` calls the model once, to show what each layer's inputs have in common."""
    centres = _mean_inputs(model, run_example) if run_example else {}
    for parent in [module for module in model.modules() if any(map(_is_wide, module.children()))]:
        for name, layer in parent.named_children():
            if _is_wide(layer):
                setattr(parent, name, Int8Linear(layer, centres.pop(layer, None)))


def _is_wide(layer: nn.Module) -> bool:
    return type(layer) is nn.Linear and min(layer.weight.shape) >= _WIDE and layer.in_features % _BLOCK == 0


def _mean_inputs(model: nn.Module, run: Callable[[], object]) -> dict[nn.Module, Tensor]:
    means = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        means[layer] = inputs[0].flatten(0, -2).mean(0)

    with ExitStack() as hooks:
        for layer in filter(_is_wide, model.modules()):
            hooks.enter_context(layer.register_forward_pre_hook(note))
        run()
    return means


class Int8Linear(nn.Module):
    """A few huge channels, or one huge token, would blur all the others.

    So inputs and weights are both rotated, which spreads such channels out and leaves the product as it is, and each
    token is scaled alone. AVX2's 16-bit sums then seldom overflow, so inputs can use all 8 bits. None of those bits
    goes to `centre`, the usual input: its product is in the bias.
    """

    def __init__(self, layer: nn.Module, centre: Tensor | None = None) -> None:
        super().__init__()
        weight = layer.get_parameter("weight")
        signs = torch.randint(2, (_BLOCK, 1), generator=torch.Generator().manual_seed(0)) * 2 - 1
        self.rotation = (torch.tensor(hadamard(_BLOCK)) * signs).to(weight.dtype)
        self.centre, self.bias = centre, layer(torch.zeros_like(weight[0]) if centre is None else centre)
        levels, steps = self._levels(weight)
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self.steps = steps[:, 0].float() / _BLOCK  # the two rotations together stretch by this
        self.zeros = torch.zeros_like(self.steps, dtype=torch.long)

    def forward(self, states: Tensor) -> Tensor:
        levels, steps = self._levels(states if self.centre is None else states - self.centre)
        inputs, weights = (levels.view(torch.uint8).add_(_ZERO), 1.0, _ZERO), (self.packed, self.steps, self.zeros)
        product = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, None, 1.0, 0, states.dtype, "none", [], "")
        return torch.addcmul(self.bias, product, steps, out=product)

    def _levels(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The rotated rows in int8, and what 1 stands for in each row."""
        rows = (rows.detach().reshape(-1, _BLOCK) @ self.rotation).view(rows.shape)
        steps = rows.abs().amax(-1, keepdim=True).clamp_(min=1e-6) / 126.5  # room for bfloat16's own rounding
        return rows.div_(steps).round_().to(torch.int8), steps
