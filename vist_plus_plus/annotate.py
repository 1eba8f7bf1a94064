"""Records in, annotated records out: the one loop behind `annotate`, `build`, `audit` and `score`."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from more_itertools import chunked

from vist_plus_plus.align import align
from vist_plus_plus.fingerprints import textual_fingerprint, visual_fingerprint
from vist_plus_plus.progress import progress
from vist_plus_plus.recipes import Recipe, get_recipe
from vist_plus_plus.record import Problem, Record, RecordLike, as_record
from vist_plus_plus.stages import RESULTS, Executor, Stages
from vist_plus_plus.store import Store, key_of
from vist_plus_plus.textual.reading import Reading, Story
from vist_plus_plus.visual.cast import PhotoJob, boxes_to_describe, has_cast, looks_of, with_cast
from vist_plus_plus.visual.figures import Findings
from vist_plus_plus.visual.photos import PhotoError

logger = logging.getLogger(__name__)
_STORIES_A_SHARD = {"resolver": 64, "llm": 8}


def annotate(records: Iterable[RecordLike], recipe: str | Recipe = "fast", **options: Any) -> Iterator[Record]:
    """Annotate `records`, in order. `options` are those of `Annotator.__call__`."""
    return Annotator(recipe)(records, **options)


class Annotator:
    """Keeps its models loaded between calls."""

    def __init__(self, recipe: str | Recipe = "fast", executor: Executor | None = None) -> None:
        self.recipe = get_recipe(recipe)
        self.executor = executor or Stages(self.recipe)

    def __call__(
        self, records: Iterable[RecordLike], work: str | Path | None = None, skip_bad_photos: bool = False
    ) -> Iterator[Record]:
        """Results are kept, and found again, in the folder `work` if there is one.

        A photo that cannot be read is an error, or with `skip_bad_photos` an entry in its record's `problems`.
        """
        for record, findings in self.with_findings(records, work):
            for path, found in zip(record.photos, findings, strict=True):
                if found.size is None and not skip_bad_photos:
                    raise PhotoError(path, str(found.problem))
            for problem in record.problems:
                logger.warning("%s: %s", record.subject_of(problem), problem.message)
            yield record

    def with_findings(
        self, records: Iterable[RecordLike], work: str | Path | None = None
    ) -> Iterator[tuple[Record, list[Findings]]]:
        checked = (as_record(record, f"record {number}") for number, record in enumerate(records, 1))
        shards = chunked(checked, _STORIES_A_SHARD[self.recipe.textual])
        with closing(Store(Path(work, "work.sqlite") if work else None)) as store:
            run = _Run(self.recipe, self.executor, store)
            for some in chunked(shards, max(1, self.executor.records_at_once // _STORIES_A_SHARD[self.recipe.textual])):
                yield from run.annotate(some)


class _Run:
    """Has the executor do whatever the store lacks, step by step, and then puts each record together."""

    def __init__(self, recipe: Recipe, executor: Executor, store: Store) -> None:
        self.recipe, self.executor, self.store = recipe, executor, store
        self.visual_key = cache(lambda: visual_fingerprint(recipe, store) if store.path else "")
        self.textual_key = cache(lambda: textual_fingerprint(recipe, store) if store.path else "")

    def annotate(self, shards: Sequence[Sequence[Record]]) -> Iterator[tuple[Record, list[Findings]]]:
        # An earlier run's problems are found again if they still hold.
        records = [record.model_copy(update={"problems": []}) for shard in shards for record in shard]
        readings = self._read(shards)
        photo_keys = self._find(records)
        album_keys = [key_of("album", self.recipe.linking, self.recipe.link_threshold, keys) for keys in photo_keys]
        unlinked = {
            album: keys
            for album, keys, r in zip(album_keys, photo_keys, records, strict=True)
            if keys and not has_cast(r)
        }
        self._complete("albums", unlinked, lambda keys: [self._result("photos", key) for key in keys])
        chains = {album: self._result("albums", album) for album in unlinked}
        for album in (album for album, linked in chains.items() if linked.failure):
            del self.store[album]  # the next run tries again
        for record, keys, album, reading in zip(records, photo_keys, album_keys, readings, strict=True):
            findings = [self._result("photos", key) for key in keys]
            if findings:
                record = with_cast(record, findings, None if has_cast(record) else chains[album])
            yield self._with_story(record, reading, findings), findings

    def _find(self, records: Sequence[Record]) -> list[list[str]]:
        albums = [
            list(map(PhotoJob, r.photos, boxes_to_describe(r, self._needs_looks(r)) if r.photos else ()))
            for r in records
        ]
        keys = [[self._photo_key(job) for job in album] for album in albums]
        self._complete(
            "photos", {key: job for pair in zip(keys, albums, strict=True) for key, job in zip(*pair, strict=True)}
        )
        return keys

    def _needs_looks(self, record: Record) -> bool:
        is_unaligned = bool(record.photos and record.sentences) and not record.is_aligned
        return is_unaligned and self.recipe.aligner == self.recipe.matcher == "learned"

    def _photo_key(self, job: PhotoJob) -> str:
        path = str(job.source)
        content = self.store.file_digest(path) or ["unreadable", path, Path(path).exists()]
        return key_of("photo", self.visual_key(), content, job.boxes)

    def _read(self, shards: Sequence[Sequence[Record]]) -> list[Reading | None]:
        """A shard's stories are read together and kept together, so a resumed run batches them as the first did."""
        stories = [[self._story_of(record) for record in shard] for shard in shards]
        jobs = [job for shard in stories if (job := [story for story in shard if story])]
        keys = [key_of("stories", self.textual_key(), job) for job in jobs]
        self._complete("stories", dict(zip(keys, jobs, strict=True)))
        read = {key: self._result("stories", key) for key in keys}
        for key, readings in read.items():
            if any(reading.failure for reading in readings):
                del self.store[key]  # the next run tries again
        in_order = (reading for key in keys for reading in read[key])
        return [next(in_order) if story else None for shard in stories for story in shard]

    def _story_of(self, record: Record) -> Story | None:
        if record.is_aligned or not record.sentences:
            return None
        if not record.markup:
            return Story(record.sentences)
        needs_traits = (
            self.recipe.aligner == "learned" and self.recipe.textual == "resolver" and (record.photos or record.cast)
        )
        return Story(record.sentences, record.mentions()) if needs_traits else None

    def _with_story(self, record: Record, reading: Reading | None, findings: Sequence[Findings]) -> Record:
        if record.is_aligned:
            return record.model_copy(update={"markup": record.with_story(record.sentences, record.mentions()).markup})
        if not record.sentences:
            return record
        if reading and reading.failure:
            return record.model_copy(update={"problems": [*record.problems, Problem(message=reading.failure)]})
        looks = looks_of(record, findings) if self._needs_looks(record) else None
        return align(record, reading or Reading(mentions=record.mentions()), self.recipe.aligner, looks)

    def _complete(self, step: str, jobs: Mapping[str, Any], prepare: Callable[[Any], Any] = lambda job: job) -> None:
        if missing := [key for key in jobs if key not in self.store]:
            results = self.executor.run(step, missing, (prepare(jobs[key]) for key in missing))
            for key, result in progress(results, step, len(missing), leave=False):
                self.store[key] = result

    def _result(self, step: str, key: str) -> Any:
        return RESULTS[step].validate_json(self.store[key])
