"""Name each stage's settings and models exactly, so that stored work is never stale."""

import contextlib
from pathlib import Path

from huggingface_hub import hf_hub_download

from vist_plus_plus.recipes import Recipe
from vist_plus_plus.shipped import WEIGHTS
from vist_plus_plus.store import Store, key_of

# Raise when a change to the code changes what a stage gives.
STAGE_VERSION = 2
_TEXTUAL = {"textual", "resolver", "spacy", "llm"}
_LATER_THAN_FIGURES = {"linking", "link_threshold", "aligner"}


def model_fingerprint(name: str | Path, store: Store) -> str:
    """The content of a file or folder, the commit of a Hub model, or failing those the name."""
    path = Path(name)
    if path.exists():
        files = sorted(file for file in [path, *path.glob("*")] if file.is_file() and file.suffix != ".md")
        return key_of([store.file_digest(file) for file in files])
    for config in ("config.json", "adapter_config.json"):
        with contextlib.suppress(OSError, ValueError):  # loading the model will say what is wrong
            return f"{name}@{Path(hf_hub_download(str(name), config)).parent.name}"
    return str(name)


def visual_fingerprint(recipe: Recipe, store: Store) -> str:
    matching = {"learned": [recipe.encoder, WEIGHTS / "linker"], "cosine": [recipe.encoder], "vlm": [recipe.vlm]}
    models = [recipe.detector, recipe.segmenter, *matching[recipe.matcher]]  # type: ignore[misc]
    settings = recipe.model_dump(exclude=_TEXTUAL | _LATER_THAN_FIGURES)
    return key_of(STAGE_VERSION, settings, [model_fingerprint(model, store) for model in models])


def textual_fingerprint(recipe: Recipe, store: Store) -> str:
    model = recipe.llm if recipe.textual == "llm" else recipe.resolver or WEIGHTS / "resolver"
    return key_of(STAGE_VERSION, recipe.model_dump(include=_TEXTUAL | {"precision"}), model_fingerprint(model, store))
