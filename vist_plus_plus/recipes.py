"""A recipe names one choice for each stage. Models are Hub ids or folders."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from vist_plus_plus.errors import VistppError

FAST_ENCODER = "google/siglip2-base-patch16-224"


class Recipe(BaseModel):
    """The defaults are the `fast` recipe. docs/annotation.md explains each setting."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    precision: Literal["auto", "float32", "bfloat16", "float16", "int8"] = "auto"
    photo_size: PositiveInt = 1024

    detector: str = "facebook/detr-resnet-50"
    detector_size: int = Field(default=640, ge=32)
    min_score: float = 0.8
    min_area: float = 0.012
    min_area_of_largest: float = 0.03
    max_overlap: float = 0.7
    max_limb: float = 0.975
    max_people: PositiveInt = 20

    segmenter: str = "facebook/sam-vit-base"
    segmenter_size: int = Field(default=448, ge=32, multiple_of=16)

    matcher: Literal["learned", "cosine", "vlm"] = "learned"
    encoder: str = FAST_ENCODER
    vlm: str = "llava-hf/llava-1.5-13b-hf"
    linking: Literal["album", "incremental"] = "album"
    link_threshold: float | None = None  # None: the matcher's own

    textual: Literal["resolver", "llm"] = "resolver"
    resolver: str | None = None  # None: the one that we ship
    spacy: str = "en_core_web_sm"
    llm: str = "meta-llama/Meta-Llama-3-70B-Instruct"

    aligner: Literal["learned", "dot"] = "learned"


RECIPES = {
    "fast": Recipe(),
    "paper": Recipe(
        precision="float32",
        photo_size=2048,
        detector_size=800,
        min_score=0.9,
        min_area=0.1,
        min_area_of_largest=0,
        max_overlap=1,
        max_people=100,
        segmenter="facebook/sam-vit-huge",
        segmenter_size=1024,
        matcher="vlm",
        encoder="open_clip:ViT-bigG-14:laion2b_s39b_b160k",
        linking="incremental",
        textual="llm",
        aligner="dot",
    ),
}


def get_recipe(recipe: str | Recipe = "fast", **settings: Any) -> Recipe:
    """A recipe by name, with some of its settings changed."""
    if isinstance(recipe, str) and recipe not in RECIPES:
        raise VistppError(f"no recipe is called {recipe!r}: choose {' or '.join(RECIPES)}")
    chosen = (RECIPES[recipe] if isinstance(recipe, str) else recipe).model_dump() | settings
    if unknown := sorted(set(settings) - set(Recipe.model_fields)):
        raise VistppError(f"a recipe has no setting {unknown[0]!r}; it has {', '.join(Recipe.model_fields)}")
    if chosen["matcher"] == "learned" and chosen["encoder"] != FAST_ENCODER and "matcher" not in settings:
        chosen["matcher"] = "cosine"  # the learned matcher was fitted to its encoder's vectors
    try:
        return Recipe(**chosen)
    except ValidationError as error:
        first = error.errors()[0]
        raise VistppError(f"recipe setting {first['loc'][0]}: {first['msg']}") from None
