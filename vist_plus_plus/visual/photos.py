"""Load photos as people have them: any format and colour mode, rotated, huge or cut short."""

import contextlib
import io
import math
import os
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from vist_plus_plus.errors import VistppError

WORKING_SIZE = 1024
TRUNCATED = "truncated; used as far as it decodes"
_JPEG_END = b"\xff\xd9"
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations

PhotoSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray


class PhotoError(VistppError):
    def __init__(self, path: Any, reason: str) -> None:
        super().__init__(path, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.args[0]}: {self.reason}"


@dataclass(frozen=True)
class Photo:
    image: Image.Image  # upright, RGB, and perhaps scaled down
    size: tuple[int, int]  # width and height of the upright original
    problem: str | None = None
    is_plain: bool = True  # whether a bare `Image.open` gives the same picture

    @property
    def scale(self) -> np.ndarray:
        """What to multiply a box in `image` by to have it in the original."""
        return np.tile(np.divide(self.size, self.image.size), 2)


def register_heif() -> None:
    with contextlib.suppress(ImportError):  # exported models run without it
        from pillow_heif import register_heif_opener

        register_heif_opener()


register_heif()


def load_photo(source: PhotoSource, longest: int | None = WORKING_SIZE) -> Photo:
    """Decode `source`, at most `longest` pixels a side."""
    if isinstance(source, np.ndarray):
        source = Image.fromarray(source)
    if isinstance(source, Image.Image):
        return _decode_opened(source, longest)
    if not isinstance(source, str | os.PathLike | bytes):
        raise PhotoError(type(source).__name__, "a photo must be a path, a PIL image or a NumPy array")
    name = "a stored photo" if isinstance(source, bytes) else source
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
            return _decode(file, longest)
    except FileNotFoundError:
        raise PhotoError(name, "no such file") from None
    except UnidentifiedImageError:
        raise PhotoError(name, "not a picture") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise PhotoError(name, f"unreadable ({getattr(error, 'strerror', None) or error})") from None


def _decode_opened(image: Image.Image, longest: int | None) -> Photo:
    path = getattr(image, "filename", None)
    if path and getattr(image, "tile", None) and not image.tell():  # opened but not yet decoded
        return load_photo(path, longest)
    return _upright(image, image.size, longest)


def _decode(file: BinaryIO, longest: int | None, problem: str | None = None) -> Photo:
    image = Image.open(file)
    size = image.size
    if longest:
        # JPEG decodes at 1/2, 1/4 or 1/8 for far less work, which is worth coming out a little under `longest`.
        share = 0.7 * longest / max(size)
        image.draft(None, (math.ceil(size[0] * share), math.ceil(size[1] * share)))
    if problem:
        image.im = Image.new(image.mode, image.size).im  # when it fails, Pillow discards a buffer of its own
    try:
        image.load()
    except OSError as error:
        # Pillow's own switch for this is global, and would not tell us which photo needed it.
        if "truncated" not in str(error).lower():
            raise
        if not problem:
            file.seek(0)
            end = _JPEG_END if image.format in ("JPEG", "MPO") else b""
            return _decode(io.BytesIO(file.read() + end), longest, TRUNCATED)
        image.tile = []
    return _upright(image, size, longest, problem)


def _upright(image: Image.Image, size: tuple[int, int], longest: int | None, problem: str | None = None) -> Photo:
    is_deep = image.mode.startswith(("I", "F"))
    is_plain = not (problem or is_deep or image.has_transparency_data or image.format == "HEIF")
    if image.format == "TIFF":  # Pillow turns these itself while it decodes
        size = image.size
    if image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
        size = size[::-1]
    image = ImageOps.exif_transpose(image)
    if is_deep:
        pixels = np.asarray(image)
        white = 65535 if pixels.max() > 255 else 255 if pixels.max() > 1 else 1
        image = Image.fromarray((pixels * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if image.has_transparency_data:
        see_through = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(see_through, mask=see_through)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if longest:
        image.thumbnail((longest, longest))
    image.info = {}  # no EXIF, comment or profile may reach what we write
    return Photo(image, size, problem, is_plain)


def jpeg_bytes(image: Image.Image, quality: int = 88) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()
