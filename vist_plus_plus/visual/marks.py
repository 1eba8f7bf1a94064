"""Draw the marks: each mask's outline in its character's colour, and the id inside it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from vist_plus_plus.colours import colour_of
from vist_plus_plus.record import Character
from vist_plus_plus.visual.masks import region_of
from vist_plus_plus.visual.photos import Photo

_DIGIT_HEIGHT = 0.085  # of the longer side: 19 pixels at 224, more than a patch
_OUTLINE_WIDTH = 0.008


def draw_marks(photo: Photo, index: int, cast: Sequence[Character], size: tuple[int, int] | None = None) -> Image.Image:
    """Photo number `index` with its marks, drawn after scaling to `size` so that they stay sharp."""
    size = size or photo.image.size
    pixels, labels = np.array(photo.image.resize(size, Image.Resampling.BICUBIC)), []
    for character in cast:
        for appearance in (a for a in character.appearances if a.photo == index):
            depth = depth_map(region_of(appearance, photo.size, size))
            pixels[(depth > 0) & (depth <= max(2, _OUTLINE_WIDTH * max(size)))] = colour_of(character.id)
            if depth.any():
                labels.append((character.id, depth))
    marked = Image.fromarray(pixels)
    pen, font = ImageDraw.Draw(marked), ImageFont.load_default(max(10, _DIGIT_HEIGHT * max(size)))
    free = np.ones(size[::-1], bool)
    for character_id, depth in sorted(labels, key=lambda label: label[1].max()):  # the narrowest has the least choice
        text = str(character_id)
        half = np.add(pen.textbbox((0, 0), text, font, anchor="lt")[2:], 5) // 2
        deepest = np.unravel_index(np.argmax(depth * (free + 0.001)), depth.shape)[::-1]
        centre = np.clip(deepest, half, np.maximum(np.subtract(size, half + 1), half))
        pen.rectangle([*(centre - half), *(centre + half)], colour_of(character_id), "black")
        pen.text(tuple(centre), text, "black", font, anchor="mm", stroke_width=0.4)
        (x0, y0), (x1, y1) = (centre - 2 * half).clip(0).astype(int), (centre + 2 * half).astype(int)
        free[y0:y1, x0:x1] = False
    return marked


def depth_map(region: np.ndarray) -> np.ndarray:
    """How far inside `region` each pixel lies."""
    depth = np.zeros(region.shape)
    for window in ndimage.find_objects(region.astype(np.uint8)):
        depth[window] = ndimage.distance_transform_edt(np.pad(region[window], 1))[1:-1, 1:-1]
    return depth
