"""Crops of a figure, for an encoder or a chat model to look at."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

GREY = (128, 128, 128)
_UPPER_BODY = 1.5  # its height, in widths
_BUST = np.array([-3.2, -1.7, 3.2, 4.7])  # from the head's centre, in its radii
_HEAD_GRID = 100


class Crop(NamedTuple):
    image: Image.Image
    mask: Image.Image

    def cut_out(self) -> Image.Image:
        return Image.composite(self.image, Image.new("RGB", self.image.size, GREY), self.mask)


class Sighting(NamedTuple):
    """A figure in its photo."""

    image: Image.Image
    box: np.ndarray  # in whole pixels
    mask: np.ndarray

    def crop(self, box: Sequence[float] | np.ndarray) -> Crop:
        x0, y0, x1, y1 = map(int, box)
        corners = (x0, y0, max(x1, x0 + 1), max(y1, y0 + 1))
        return Crop(self.image.crop(corners), Image.fromarray(self.mask).crop(corners))

    def whole(self) -> Crop:
        return self.crop(self.box)

    def upper_body(self) -> Crop:
        x0, y0, x1, y1 = self.box
        return self.crop((x0, y0, x1, min(y1, y0 + _UPPER_BODY * (x1 - x0))))

    def bust(self) -> Crop:
        """Framed by the head, so that a close-up and a long shot come out alike."""
        x, y, radius = self.head()
        return self.crop((x, y, x, y) + radius * _BUST)

    def head(self) -> tuple[float, float, float]:
        """The centre and radius of the largest circle in the mask that comes near its top."""
        x0, y0, x1, y1 = self.box
        step = max(1, max(x1 - x0, y1 - y0) // _HEAD_GRID)
        mask = self.mask[y0:y1:step, x0:x1:step]
        if not mask.any():
            return (x0 + x1) / 2, y0 + (x1 - x0) / 4, (x1 - x0) / 4
        radii = ndimage.distance_transform_edt(np.pad(ndimage.binary_fill_holes(mask), 1))[1:-1, 1:-1]
        first_wide = np.argmax(radii.max(1) >= 0.35 * radii.max())  # a raised arm is too thin
        depth = np.arange(len(radii))[:, None] - first_wide + radii[first_wide].max()
        row, column = np.unravel_index(np.argmax(radii * (depth <= 1.35 * radii)), radii.shape)
        return x0 + column * step, y0 + row * step, max(radii[row, column] * step, 3)
