"""Find photos by path or by id under one folder."""

import hashlib
import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from PIL import Image

from vist_plus_plus.errors import VistppError
from vist_plus_plus.visual.photos import register_heif
from vist_plus_plus.web import is_url


def picture_suffixes() -> set[str]:
    register_heif()
    return {suffix for suffix, format in Image.registered_extensions().items() if format in Image.OPEN}


class PhotoFolder:
    def __init__(self, root: str | Path, is_named: bool = True) -> None:
        self.root, self.is_named = Path(root).absolute(), is_named  # by the user, rather than assumed

    def by_path(self, path: str) -> str:
        """A relative path starts here, and may have Windows' separators. An address stands for its download."""
        if is_url(path):
            return self.by_id(hashlib.sha256(path.encode()).hexdigest()[:20], path)
        plain = path.replace("\\", "/")
        # `photos/a.jpg` with the folder `photos` named means the same file.
        spellings = (
            os.path.expanduser(path),
            plain,
            plain.removeprefix(f"{self.root.name}/") if self.is_named else plain,
        )
        paths = [os.path.join(self.root, spelling) for spelling in dict.fromkeys(spellings)]
        return paths[0] if len(paths) == 1 else next(filter(os.path.exists, paths), os.path.join(self.root, plain))

    def by_id(self, photo_id: str, url: str = "") -> str:
        """The photo named by its id or as in its address, at any depth; if there is none, where `fetch` will put it."""
        name, address = re.sub(r"[^\w-]", "_", photo_id), PurePosixPath(urlsplit(url).path)
        found = (
            self._index.get(photo_id)
            or self._index.get(name)
            or self._index.get(f"{address.parent.name}/{address.stem}")
        )
        if not found:
            return str(
                self.root / (name + (address.suffix.lower() if address.suffix.lower() in (".png", ".gif") else ".jpg"))
            )
        if (
            len(found) > 1
            and len({os.path.getsize(path) for path in found}) > 1
            and len(set(map(os.path.dirname, found))) > 1
        ):
            raise VistppError(
                f"photo {photo_id} could be {found[0]} or {found[1]}: name a folder with only one of them"
            )
        return found[0]

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        suffixes = picture_suffixes()
        for folder, below, names in os.walk(self.root, followlinks=True):
            below[:] = sorted(name for name in below if not name.startswith("."))
            for name in sorted(names):
                stem, suffix = os.path.splitext(name)
                if suffix.lower() in suffixes:
                    for key in (stem, f"{os.path.basename(folder)}/{stem}"):
                        index.setdefault(key, []).append(os.path.join(folder, name))
        return index
