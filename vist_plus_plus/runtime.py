"""Where, and at which precision, models run."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import torch
from torch import nn

from vist_plus_plus.errors import VistppError
from vist_plus_plus.int8 import quantize_wide_layers

Model = TypeVar("Model", bound=nn.Module)
_FEW_TOKENS = 5  # for so few, reading the weights costs more than the arithmetic

# On a CPU torch keeps kernels for its last 1,024 shapes. Each photo brings new ones, so most only take memory.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()


def dtype_for(precision: str = "auto") -> torch.dtype:
    """`auto` is half precision where the hardware computes in it. `int8` loads as float32, then see `place_encoder`."""
    if precision != "auto":
        return torch.float32 if precision == "int8" else getattr(torch, precision)
    device = best_device()
    if has_fast_bfloat16(device):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else torch.float32


def place(model: Model, precision: str = "auto") -> Model:
    """Make `model` ready for inference on the best device."""
    return model.to(best_device(), dtype_for(precision)).eval()


def uses_int8(precision: str = "auto", prefers_half: bool = False) -> bool:
    """Whether an encoder's wide layers run in int8. Language models do not bear that."""
    # With AMX, products in bfloat16 are too cheap to repay the rounding of their inputs.
    stays_half = has_fast_bfloat16(torch.device("cpu")) and (prefers_half or torch.cpu._is_amx_tile_supported())
    is_wanted = precision == "int8" or (precision == "auto" and not stays_half)
    return is_wanted and best_device().type == "cpu" and "x86" in torch.backends.quantized.supported_engines


def place_encoder(
    model: Model, precision: str = "auto", run_example: Callable[[], object] | None = None, prefers_half: bool = False
) -> Model:
    """As `place`, but in int8 on an x86 CPU: see `quantize_wide_layers`."""
    place(model, precision)
    if not uses_int8(precision, prefers_half):
        return model
    quantize_wide_layers(model, run_example)
    return unmapped(model)


def unmapped(model: Model) -> Model:
    """Copy what is left of a file's weights once most were replaced, or the whole file stays in memory."""
    for tensor in (*model.parameters(), *model.buffers()):
        tensor.data = tensor.data.clone()
    return model


def decoder_precision(precision: str = "auto") -> str:
    """What to load a language model in, for `place_decoder`."""
    return "bfloat16" if precision == "auto" and best_device().type == "cpu" else precision


def place_decoder(model: Model, precision: str = "auto") -> Model:
    """As `place`, but a CPU without half precision still stores the weights so: less memory, and faster tokens."""
    if precision != "auto" or dtype_for() != torch.float32:
        return place(model, precision)
    for layer in model.modules():
        if type(layer) in (nn.Linear, nn.Embedding):
            weight = layer.get_parameter("weight").detach().bfloat16()
            del layer.weight
            layer.weight = weight  # no longer a parameter, so `float` passes it by
            layer.forward = partial(_with_half_weight, layer)
    return model.float().eval()


def _with_half_weight(layer: Any, inputs: torch.Tensor) -> torch.Tensor:
    if isinstance(layer, nn.Embedding):
        return layer.weight[inputs].float()
    dtype = torch.bfloat16 if inputs.shape[:-1].numel() <= _FEW_TOKENS else torch.float32
    product = nn.functional.linear(inputs.to(dtype), layer.weight.to(dtype)).float()
    return product if layer.bias is None else product.add_(layer.bias)


@contextmanager
def loading(name: Any) -> Iterator[None]:
    """Turn the failure to find a model, or the package that runs it, into one line."""
    handlers = logging.getLogger("transformers").handlers
    for handler in handlers:
        handler.addFilter(_is_worth_showing)
    try:
        yield
    except VistppError:
        raise
    except (OSError, ValueError, ImportError) as error:
        reason = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise VistppError(f"cannot load the model {name}: {reason}") from error
    finally:
        for handler in handlers:
            handler.removeFilter(_is_worth_showing)


def _is_worth_showing(record: logging.LogRecord) -> bool:
    """We leave out heads and towers on purpose. Weights that are missing still get their warning."""
    return record.levelno >= logging.ERROR or "MISSING" in record.getMessage()
