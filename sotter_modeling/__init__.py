"""The storytellers: `sotter`, the paper's Otter model, and `sotter-small`, which runs out of the box."""

from importlib import import_module
from typing import Any

# Imported on first use, as each brings torch with it.
_HOMES = {
    "SotterConfig": "configuration_sotter",
    "SotterModel": "modeling_sotter",
    "SotterProcessor": "processing_sotter",
    "SotterSmallConfig": "configuration_sotter_small",
    "SotterSmallModel": "modeling_sotter_small",
    "SotterSmallProcessor": "processing_sotter_small",
    "Storyteller": "telling",
    "assemble": "assembly",
    "export_model": "export",
    "load_otter": "otter_checkpoint",
    "tell": "telling",
    "train": "training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
