"""A folder of photos, or a folder of such folders."""

import logging
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted, ns
from PIL import Image

from vist_plus_plus.record import Record, as_record
from vist_plus_plus.sources.photo_folder import picture_suffixes

logger = logging.getLogger(__name__)


def read(folder: Path) -> Iterator[Record]:
    """An album for `folder`, and for each folder below it, that holds photos."""
    for album in _folders_in(folder):
        if photos := photos_in(album, keep_broken=True):
            name = album.relative_to(folder).as_posix() if album != folder else folder.resolve().name
            yield as_record({"story_id": name, "album_id": name, "photos": photos}, str(album))


def photos_in(folder: Path, keep_broken: bool = False) -> list[str]:
    """The pictures in `folder`, known by their content, in natural order: 2.jpg before 10.jpg."""
    photos, suffixes = [], picture_suffixes()
    for path in (path for path in _entries(folder) if path.is_file()):
        try:
            Image.open(path).close()
        except Image.DecompressionBombError:
            pass  # a picture, though too large: loading it will say so
        except (OSError, ValueError):
            if path.suffix.lower() not in suffixes:
                continue
            if not keep_broken:
                logger.warning("%s: not a picture, so left out", path)
                continue
        photos.append(str(path.absolute()))
    return photos


def _entries(folder: Path) -> list[Path]:
    return natsorted((path for path in folder.iterdir() if not path.name.startswith(".")), alg=ns.PATH | ns.IGNORECASE)


def _folders_in(folder: Path) -> Iterator[Path]:
    yield folder
    for path in _entries(folder):
        if path.is_dir() and path.resolve() not in (folder.resolve(), *folder.resolve().parents):
            yield from _folders_in(path)
