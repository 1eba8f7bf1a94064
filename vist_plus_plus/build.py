"""Build the dataset from a source, resumably."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from vist_plus_plus.annotate import Annotator
from vist_plus_plus.builder import NAME, cache_root, decodable_path, publish
from vist_plus_plus.distributed import RayExecutor
from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import json_line
from vist_plus_plus.progress import progress
from vist_plus_plus.recipes import Recipe, get_recipe
from vist_plus_plus.record import Record, split_name
from vist_plus_plus.report import Report
from vist_plus_plus.sources import check_most_photos_exist, read_source


def build(
    source: str | Path | Sequence[Record],
    images: str | Path | None = None,
    recipe: str | Recipe | Annotator = "fast",
    work: str | Path | None = None,
    cache_dir: str | Path | None = None,
    ray: str | None = None,
    label: str = "",
) -> Report:
    """Annotate `source` and make it the dataset that `load_dataset("vist_plus_plus")` gives.

    Finished work stays in `work`, by default in the `datasets` cache. `label` starts the name of the build's folder.
    """
    records = read_source(source, images) if isinstance(source, str | Path) else source
    records = [record.model_copy(update={"split": split_name(record.split)}) for record in records]
    check_most_photos_exist(records)
    cache = cache_root(cache_dir)
    work = Path(work or cache / f"{NAME}_work").absolute()
    report, digest = Report(), hashlib.sha256()
    with _only_build(cache) as scratch, ExitStack() as open_files:
        if not isinstance(recipe, Annotator):
            recipe = Annotator(recipe, RayExecutor(get_recipe(recipe), ray) if ray else None)
        paths = {str(record.split): scratch / f"{number}.jsonl" for number, record in enumerate(records)}
        files = {split: open_files.enter_context(path.open("w", encoding="utf-8")) for split, path in paths.items()}
        for record, findings in progress(recipe.with_findings(records, work), "records", len(records)):
            pictures = [
                found.size and decodable_path(path, found.is_plain, cache)
                for path, found in zip(record.photos, findings, strict=True)
            ]
            line = json_line(record.to_dict() | {"images": pictures}) + "\n"
            files[str(record.split)].write(line)
            digest.update(line.encode())
            report.add(record)
        open_files.close()
        report.folder = publish(paths, label + digest.hexdigest()[:16], scratch, cache)
    return report


@contextmanager
def _only_build(cache: Path) -> Iterator[Path]:
    """Hold the cache against other builds, and give a scratch folder on its disk."""
    scratch = cache / f"{NAME}_scratch"
    try:
        lock = FileLock(cache / f"{NAME}.lock").acquire(blocking=False)
    except Timeout:
        raise VistppError(
            f"another build is using {cache}: wait for it, or give this one its own --cache-dir"
        ) from None
    with lock:
        shutil.rmtree(scratch, ignore_errors=True)  # what a killed build left
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
