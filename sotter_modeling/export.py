"""Write a model as a Hub folder that loads with `trust_remote_code` where this project is not installed."""

import json
import shutil
from pathlib import Path
from typing import Any

from sotter_modeling.checkpoints import FORMAT_VERSION, SMALL, load_checkpoint
from vist_plus_plus.cards import write_card
from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import new_folder
from vist_plus_plus.flatten import flatten, source_file, write_requirements
from vist_plus_plus.visual.learned import linker_settings


def export_model(path: str | Path, model: str | Path = SMALL) -> None:
    """`model` is `sotter-small`, a folder that `vistpp train` wrote, or an upstream Otter checkpoint."""
    with new_folder(path) as folder:
        loaded = load_checkpoint(model)
        if loaded is None:
            raise VistppError(f"{model} is neither one of our models nor an Otter checkpoint")
        trained = Path(model, "training.json")
        save_model(
            *loaded,
            folder,
            json.loads(trained.read_text("utf-8")) if trained.exists() else None,
            is_shipped=model == SMALL,
        )


def save_model(
    model: Any,
    processor: Any,
    folder: Path,
    training: dict[str, Any] | None = None,
    is_shipped: bool = False,
    **options: Any,
) -> None:
    """Weights, code and card. `training` says how a user trained it; `options` go to `save_pretrained`."""
    classes = {"AutoConfig": type(model.config), "AutoModel": type(model), "AutoProcessor": type(processor)}
    places = {auto: f"{one.__module__.rpartition('.')[2]}.{one.__name__}" for auto, one in classes.items()}
    model.config.auto_map, model.config.format_version = places, FORMAT_VERSION
    processor.auto_map, processor.linker = {"AutoProcessor": places["AutoProcessor"]}, linker_settings(processor.linker)
    model.save_pretrained(folder, **options)
    for weights in folder.glob("*.safetensors"):  # safetensors lets only their owner read them
        shutil.copymode(folder / "config.json", weights)
    processor.save_pretrained(folder)
    for one in classes.values():
        flatten(source_file(one.__module__), folder)
    write_requirements(folder, also=("accelerate", "timm", "torchvision"))
    if training:
        (folder / "training.json").write_text(json.dumps(training, indent=2), "utf-8")
    write_card(model.config.model_type, folder, training=training, is_shipped=is_shipped, processor=processor)
