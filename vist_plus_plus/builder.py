"""The `datasets` builder, and the step that makes its result the one that `load_dataset("vist_plus_plus")` gives."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import datasets
from datasets import Features, Image, List, Value

from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import replacing
from vist_plus_plus.store import key_of
from vist_plus_plus.visual.photos import jpeg_bytes, load_photo

NAME = "vist_plus_plus"
VERSION = "1.0.0"  # of the rows' format

_TEXT, _INDEX = Value("string"), Value("int32")
_APPEARANCE = {
    "photo": _INDEX,
    "box": List(Value("float64")),
    "score": Value("float64"),
    "mask": {"size": List(_INDEX), "counts": _TEXT},
}
_MENTION = {"sentence": _INDEX, "start": _INDEX, "end": _INDEX}
ANNOTATIONS = Features(
    {
        "story_id": _TEXT,
        "album_id": _TEXT,
        "split": _TEXT,
        "photos": List(_TEXT),
        "photo_ids": List(_TEXT),
        "photo_urls": List(_TEXT),
        "sentences": List(_TEXT),
        "markup": List(_TEXT),
        "characters": List(
            {"id": _INDEX, "name": _TEXT, "kind": _TEXT, "appearances": List(_APPEARANCE), "mentions": List(_MENTION)}
        ),
        "problems": List({"photo": _INDEX, "message": _TEXT}),
    }
)
FEATURES = Features({**ANNOTATIONS, "images": List(Image(mode="RGB"))})


def fit(value: Any, feature: Any) -> Any:
    """`value` with exactly the fields of `feature`."""
    if isinstance(feature, List):
        return [fit(item, feature.feature) for item in value or ()]
    if isinstance(feature, dict) and value is not None:
        return {name: fit(value.get(name), inner) for name, inner in feature.items()}
    return value


class VistPlusPlus(datasets.GeneratorBasedBuilder):
    """Builds from one file of annotated records a split, each with the paths of its `images`."""

    VERSION = datasets.Version(VERSION)
    DEFAULT_WRITER_BATCH_SIZE = 256

    def __init__(self, files: Mapping[str, Path], **options: Any) -> None:
        self.files = files
        super().__init__(dataset_name=NAME, **options)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description="Visual stories with grounded and coreferent characters.", features=FEATURES
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"path": path}) for split, path in self.files.items()]

    def _generate_examples(self, path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
        with path.open(encoding="utf-8") as lines:
            for number, line in enumerate(lines):
                yield datasets.builder.Key(0, number), fit(json.loads(line), FEATURES)


def decodable_path(path: str, is_plain: bool, cache: Path) -> str:
    """What `datasets` should decode: the photo itself or, where that would fail or differ, a plain copy."""
    if is_plain:
        return path
    status = os.stat(path)
    copy = cache / f"{NAME}_photos" / f"{key_of(path, status.st_size, status.st_ctime_ns)}.jpg"
    if not copy.exists():
        with replacing(copy) as partial:
            partial.write_bytes(jpeg_bytes(load_photo(path, None).image, 95))
    return str(copy)


def cache_root(cache_dir: str | Path | None = None) -> Path:
    return Path(cache_dir or datasets.config.HF_DATASETS_CACHE).expanduser().absolute()


def published(cache: Path) -> list[Path]:
    """The builds that `load_dataset` can see, the one that it gives last."""
    return sorted(
        (path for path in cache.glob(f"{NAME}/*/*/*") if path.is_dir()), key=lambda path: path.stat().st_mtime
    )


def publish(files: Mapping[str, Path], digest: str, scratch: Path, cache: Path) -> Path:
    """Build in `scratch`, then move the result into `cache` in one step.

    Building in place would break `load_dataset` until the build ends, and for good if it is killed.
    """
    builder = VistPlusPlus(files, cache_dir=str(scratch), hash=digest)
    target = cache / Path(builder.cache_dir).relative_to(scratch)
    if not target.exists():
        try:
            builder.download_and_prepare()
        except datasets.exceptions.DatasetGenerationError as error:
            raise error.__cause__ if isinstance(error.__cause__, OSError) else error from None
        target.parent.mkdir(parents=True, exist_ok=True)
        os.replace(builder.cache_dir, target)
    os.utime(target)
    # `load_dataset` takes the folder that changed last, and a `map` over an earlier build would change that build's.
    for earlier in (path for path in published(cache) if path != target):
        kept = cache / f"{NAME}_earlier" / f"{earlier.stat().st_mtime_ns}" / earlier.relative_to(cache)
        kept.parent.mkdir(parents=True, exist_ok=True)
        os.replace(earlier, kept)
    return target


def load_built(cache_dir: str | Path | None = None) -> datasets.DatasetDict:
    """What `load_dataset("vist_plus_plus")` gives, from any working directory and without asking the Hub."""
    builds = published(cache_root(cache_dir))
    if not builds:
        raise VistppError("no dataset has been built yet: run `vistpp build SOURCE` or `vistpp demo`")
    splits = datasets.DatasetInfo.from_directory(str(builds[-1])).splits or {}
    builder = VistPlusPlus(
        dict.fromkeys(splits, builds[-1]), cache_dir=str(cache_root(cache_dir)), hash=builds[-1].name
    )
    return builder.as_dataset()
