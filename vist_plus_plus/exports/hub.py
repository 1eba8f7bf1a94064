"""The dataset as a Hub folder: Parquet files and a card."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import datasets
from datasets.arrow_writer import ParquetWriter

from vist_plus_plus.builder import ANNOTATIONS, FEATURES, VERSION, fit
from vist_plus_plus.cards import write_card
from vist_plus_plus.exports.names import portable_names
from vist_plus_plus.exports.pixels import with_jpegs
from vist_plus_plus.files import new_folder
from vist_plus_plus.progress import progress
from vist_plus_plus.record import split_name
from vist_plus_plus.report import Report
from vist_plus_plus.rows import Rows
from vist_plus_plus.web import is_url


def export_dataset(splits: Mapping[str, Rows], path: str | Path, with_pixels: bool = False) -> None:
    """Annotations and addresses. Pixels only if asked, and then encoded anew, upright and without metadata."""
    names, report = portable_names(itertools.chain(*splits.values())), Report()

    def examples(split: str, rows: Rows) -> Iterator[dict[str, Any]]:
        stories = with_jpegs(rows, marked=False) if with_pixels else ((record, []) for record in rows)
        for record, images in progress(stories, split, len(rows)):
            record = record.model_copy(update={"split": split})
            report.add(record)
            public = {
                "photos": [names[photo] for photo in record.photos],
                "photo_urls": list(map(_public, record.photo_urls)),
            }
            yield fit(record.to_dict() | public, ANNOTATIONS) | ({"images": images} if with_pixels else {})

    with new_folder(path) as folder:
        for split, rows in splits.items():
            write_parquet(
                folder, split_name(split), examples(split_name(split), rows), FEATURES if with_pixels else ANNOTATIONS
            )
        write_card(
            "dataset",
            folder,
            configs=configs_header(folder, splits),
            report=report,
            with_pixels=with_pixels,
            version=VERSION,
        )


def write_parquet(folder: Path, split: str, examples: Iterable[Mapping[str, Any]], features: datasets.Features) -> None:
    """As `data/SPLIT-00000.parquet` and on, in files of a size that the Hub likes."""
    rows_a_file, rows_a_group = (200, 10) if "images" in features else (10_000, 500)
    (folder / "data").mkdir(exist_ok=True)
    for number, group in itertools.groupby(enumerate(examples), lambda item: item[0] // rows_a_file):
        path = folder / "data" / f"{split}-{number:05}.parquet"
        with ParquetWriter(features=features, path=str(path), writer_batch_size=rows_a_group) as writer:
            for _, example in group:
                writer.write(features.encode_example(example))
            writer.finalize()


def configs_header(folder: Path, splits: Iterable[str]) -> str:
    """The card's list of files, with a digest: `datasets` caches a local folder by its name and this list alone."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob("data/*.parquet")):
        digest.update(path.read_bytes())
    files = "".join(f'\n  - split: "{name}"\n    path: "data/{name}-*"' for name in map(split_name, splits))
    return f"configs:\n- config_name: default\n  description: content {digest.hexdigest()[:16]}\n  data_files:{files}"


def _public(url: str) -> str:
    """No local address, and no password."""
    return url if is_url(url) and "@" not in urlsplit(url).netloc else ""
