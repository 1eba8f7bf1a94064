"""Masks as COCO run-length encodings at the photo's full size, to and from arrays at any size."""

import warnings

import numpy as np
from pycocotools import mask as coco
from scipy import ndimage

from vist_plus_plus.errors import VistppError
from vist_plus_plus.record import Appearance, Mask

warnings.filterwarnings("ignore", "__array__ implementation", DeprecationWarning, "pycocotools")


def encode_mask(mask: np.ndarray, size: tuple[int, int]) -> Mask:
    """Encode a boolean [height, width] array, scaled to `size` (width, height) without building the large array."""
    width, height = size
    columns = mask.T[_nearest(width, mask.shape[1])]  # [width, small height]
    column, row = np.nonzero(np.diff(columns, axis=1, prepend=False, append=False))
    edges, repeats = np.unique(column * height + np.rint(row * height / mask.shape[0]).astype(int), return_counts=True)
    edges = edges[(repeats % 2 == 1) & (edges < width * height)]
    runs = np.diff(edges, prepend=0, append=width * height)
    encoded = coco.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)
    return Mask(size=(height, width), counts=encoded["counts"].decode("ascii"))


def decode_mask(mask: Mask, size: tuple[int, int] | None = None) -> np.ndarray:
    """A boolean [height, width] array, at the mask's own size or at `size` (width, height)."""
    try:
        full = coco.decode({"size": list(mask.size), "counts": mask.counts.encode("ascii")}).view(bool)
    except ValueError as error:
        raise VistppError(f"a mask is not a COCO run-length encoding of its size: {error}") from None
    if size is None:
        return full
    return full.T[_nearest(size[0], mask.size[1])].T[_nearest(size[1], mask.size[0])]  # it lies column by column


def region_of(appearance: Appearance, photo_size: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    """What to outline, at `size`: the mask without its specks and pinholes, or the box where there is no mask."""
    if appearance.mask and (mask := decode_mask(appearance.mask, size)).any():
        least = mask.sum() / 30
        return ~_without_specks(~_without_specks(mask, least), least)
    x0, y0, x1, y1 = np.multiply(appearance.box, np.tile(np.divide(size, photo_size), 2)).clip(0).astype(int)
    region = np.zeros(size[::-1], bool)
    region[y0 : y1 + 1, x0 : x1 + 1] = True
    return region


def _without_specks(mask: np.ndarray, least: float) -> np.ndarray:
    pieces, count = ndimage.label(mask)
    if count < 2:
        return mask
    sizes = np.bincount(pieces[mask], minlength=1)
    return mask & (sizes >= min(least, sizes.max())).take(pieces)


def _nearest(wanted: int, present: int) -> np.ndarray:
    return ((np.arange(wanted) + 0.5) * present / wanted).astype(int)
