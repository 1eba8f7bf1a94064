"""Where, and at which precision, models run."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import nn

from vist_plus_plus.errors import VistppError

Model = TypeVar("Model", bound=nn.Module)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def dtype_for(precision: str = "auto") -> torch.dtype:
    """`auto` is half precision where the hardware computes in it. `int8` loads as float32, then see `place`."""
    if precision != "auto":
        return torch.float32 if precision == "int8" else getattr(torch, precision)
    device = best_device()
    if has_fast_bfloat16(device):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else torch.float32


def place(model: Model, precision: str = "auto") -> Model:
    """Make `model` ready for inference on the best device."""
    model = model.to(best_device(), dtype_for(precision)).eval().requires_grad_(False)
    if precision != "int8" or best_device().type != "cpu":
        return model
    with warnings.catch_warnings(action="ignore"):
        settings = {nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        return torch.ao.quantization.quantize_dynamic(model, settings, inplace=True)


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
