"""The story page: one self-contained file in which mentions and people light each other up."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from skimage.measure import approximate_polygon, find_contours

from vist_plus_plus.colours import colour_of
from vist_plus_plus.markup import runs
from vist_plus_plus.record import Record
from vist_plus_plus.visual.marks import depth_map
from vist_plus_plus.visual.masks import region_of
from vist_plus_plus.visual.photos import Photo, jpeg_bytes, load_photo

PHOTO_SIZE = 800
_OUTLINE_SIZE = 400


def story_page(
    stories: Iterable[Record | tuple[Record, Sequence[Photo | None]]], links: Mapping[str, str] | None = None
) -> str:
    """HTML for records, each alone or with its photos loaded. `links` go at the top, by their text."""
    template = Environment(loader=PackageLoader("vist_plus_plus", "."), autoescape=True, trim_blocks=True).get_template(
        "page.html"
    )
    loaded = ((s, [load_photo(path, PHOTO_SIZE) for path in s.photos]) if isinstance(s, Record) else s for s in stories)
    return template.render(stories=[_story(*story) for story in loaded], links=links or {}, colour=_css_colour)


def _story(record: Record, photos: Sequence[Photo | None]) -> dict[str, Any]:
    texts = [list(runs(*part)) for part in zip(record.sentences, record.mentions(), strict=True)]
    parts = [
        {"runs": texts[index] if texts else [], "photo": _photo(record, index, photos[index]) if photos else None}
        for index in range(max(len(texts), len(photos)))
    ]
    return {"record": record, "parts": parts}


def _photo(record: Record, index: int, photo: Photo | None) -> dict[str, Any] | None:
    if photo is None:
        return None
    width, height = (max(1, round(side * _OUTLINE_SIZE / max(photo.size))) for side in photo.size)
    figures = []
    for character in record.cast:
        for appearance in (appearance for appearance in character.appearances if appearance.photo == index):
            region = region_of(appearance, photo.size, (width, height))
            rings = (
                approximate_polygon(ring, 0.8) - 0.5 for ring in find_contours(np.pad(region, 1), 0.5) if len(ring) > 20
            )
            outline = "".join("M" + "L".join(f"{x:g} {y:g}" for y, x in ring) + "Z" for ring in rings)
            y, x = np.unravel_index(depth_map(region).argmax(), region.shape)
            figures.append({"id": character.id, "outline": outline, "x": x, "y": y, "area": region.sum()})
    figures.sort(key=lambda figure: -figure["area"])  # the small ones on top, where they can be pointed at
    return {
        "jpeg": base64.b64encode(jpeg_bytes(photo.image, 82)).decode(),
        "width": width,
        "height": height,
        "figures": figures,
    }


def _css_colour(character_id: int) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour_of(character_id))
