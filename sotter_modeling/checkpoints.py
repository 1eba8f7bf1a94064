"""Tell what a model's name stands for, and load ours without running any code that came with it."""

from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig

from sotter_modeling.assembly import from_otter
from sotter_modeling.modeling_sotter import SotterModel
from sotter_modeling.modeling_sotter_small import SotterSmallModel
from sotter_modeling.processing_sotter import SotterProcessor
from sotter_modeling.processing_sotter_small import SotterSmallProcessor
from sotter_modeling.small.loading import load_small
from vist_plus_plus.errors import VistppError
from vist_plus_plus.runtime import dtype_for, loading
from vist_plus_plus.web import is_url

SMALL = "sotter-small"
FORMAT_VERSION = 1
_CLASSES: dict[str, Any] = {
    "sotter": (SotterModel, SotterProcessor),
    "sotter_small": (SotterSmallModel, SotterSmallProcessor),
}


def load_checkpoint(name: str | Path = SMALL, precision: str = "auto") -> tuple[Any, Any] | None:
    """The model and processor; None if `name` is some other model, or an endpoint."""
    if name == SMALL:
        return load_small(precision=precision)
    if name == "sotter":
        raise VistppError(
            "no trained weights for `sotter` are public: train it with `vistpp train`, and name that folder"
        )
    if is_url(str(name)):
        return None
    with loading(name):
        settings = PreTrainedConfig.get_config_dict(name)[0]
        if settings.get("model_type") in ("otter", "flamingo"):
            return from_otter(name, dtype=dtype_for(precision))
        if settings.get("model_type") not in _CLASSES:
            return None
        if settings.get("format_version", 0) > FORMAT_VERSION:
            raise VistppError(f"{name} was written by a later release: upgrade vist-plus-plus")
        model, processor = _CLASSES[settings["model_type"]]
        return model.from_pretrained(name, dtype=dtype_for(precision)), processor.from_pretrained(
            name, trust_remote_code=False
        )
