"""Encode an export's photos: side by side, and once for neighbouring stories that share them."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from more_itertools import chunked

from vist_plus_plus.record import Record
from vist_plus_plus.rows import Rows
from vist_plus_plus.visual.marks import draw_marks
from vist_plus_plus.visual.photos import PhotoError, jpeg_bytes, load_photo

_STORIES_AT_ONCE = 10  # VIST has five an album
_MOST_THREADS = 8  # each may hold a photo at its full size

Encoded = dict[str, bytes] | None  # as `datasets` takes an image; None where there is no photo


def with_jpegs(rows: Rows, marked: bool) -> Iterator[tuple[Record, list[Encoded]]]:
    """Each record with its photos: marked at the working size, or plain at their own."""
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
        for indices in chunked(range(len(rows)), _STORIES_AT_ONCE):
            jobs: dict[Any, Future[Encoded]] = {}
            stories = []
            for index in indices:
                record, own = rows[index], []
                for place, source in enumerate(rows.sources(index)):
                    key = (source, marked and _marks_of(record, place))
                    if key not in jobs:
                        jobs[key] = pool.submit(_encode, source, record, place, marked)
                    own.append(jobs[key])
                stories.append((record, own))
            for record, own in stories:
                yield record, [job.result() for job in own]


def _marks_of(record: Record, place: int) -> str:
    return repr([(c.id, a.box, a.mask) for c in record.cast for a in c.appearances if a.photo == place])


def _encode(source: Any, record: Record, place: int, marked: bool) -> Encoded:
    try:
        if marked:
            return {"bytes": jpeg_bytes(draw_marks(load_photo(source), place, record.cast))}
        return {"bytes": jpeg_bytes(load_photo(source, None).image, 92)}
    except PhotoError:
        return None
