"""Everything once, on an album made from public-domain and CC0 pictures that scikit-image ships."""

from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageOps
from skimage import data

from builder_scripts.registry import register
from sotter_modeling.telling import Storyteller
from vist_plus_plus.annotate import Annotator
from vist_plus_plus.build import build
from vist_plus_plus.builder import NAME, cache_root, published
from vist_plus_plus.files import replacing
from vist_plus_plus.page import story_page
from vist_plus_plus.record import Record

LABEL = "demo-"
SENTENCES = [
    "The astronaut smiled for her portrait.",
    "Outside, a photographer set up his camera.",
    "She asked him to come to the launch, and they drove there together.",
    "The rocket waited on the pad.",
    "He took one last picture of her.",
]


class Demo(NamedTuple):
    story: Record
    page: Path
    is_published: bool  # False where the user's own dataset was left in place


def demo(page: str | Path | None = None) -> Demo:
    """Annotate a written story as the split `demo`, tell a new one, write its page, and register the metrics."""
    folder = cache_root() / f"{NAME}_demo"
    album = Record(story_id="demo", split="demo", photos=demo_album(folder), sentences=SENTENCES)
    annotator, work = Annotator(), folder / "work"
    is_ours = all(path.name.startswith(LABEL) for path in published(cache_root()))
    if is_ours:
        build([album], recipe=annotator, work=work, label=LABEL)
    (annotated,) = annotator([album], work)
    story = Storyteller().tell(annotated)
    page = Path(page or folder / "story.html")
    with replacing(page) as partial:
        partial.write_text(story_page([story]), "utf-8")
    register()
    return Demo(story, page, is_ours)


def demo_album(folder: Path) -> list[str]:
    """Five photos in which two people recur."""
    astronaut, photographer, rocket = (
        Image.fromarray(load()).convert("RGB") for load in (data.astronaut, data.camera, data.rocket)
    )
    photos = [
        astronaut,
        photographer,
        _side_by_side(photographer.crop((0, 30, 420, 512)), astronaut.crop((0, 0, 400, 512))),
        rocket,
        _side_by_side(astronaut.crop((20, 0, 400, 420)), ImageOps.mirror(photographer.crop((0, 40, 400, 440)))),
    ]
    paths = [folder / f"{number}.jpg" for number in range(1, len(photos) + 1)]
    for photo, path in zip(photos, paths, strict=True):
        if not path.exists():
            with replacing(path) as partial:
                photo.save(partial, quality=92)
    return list(map(str, paths))


def _side_by_side(left: Image.Image, right: Image.Image) -> Image.Image:
    both = Image.new("RGB", (800, 480))
    for x, half in ((0, left), (400, right)):
        both.paste(ImageOps.fit(half, (400, 480)), (x, 0))
    return both
