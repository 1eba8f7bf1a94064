"""`build` a story and `tell` an album, against the baseline's visual stage alone."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.baseline import Baseline
from benchmarks.telling import seconds_and_gigabytes
from benchmarks.timing import timed
from vist_plus_plus.build import build
from vist_plus_plus.builder import load_built
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.record import Record, as_record

SAMPLE = 6  # the baseline would take over an hour for all the stories, so it runs on these, evenly spaced


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as cache:
        building, report = timed(lambda: build(data / "vist/stories.jsonl", recipe=recipe, cache_dir=cache))
        records = list(map(as_record, load_built(cache)["train"].remove_columns("images")))
    sample = [records[index] for index in np.linspace(0, len(records) - 1, SAMPLE).astype(int)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as alone:  # so that its memory is its own
        telling, memory = alone.submit(seconds_and_gigabytes, [record.photos for record in sample], recipe).result()

    baseline, times = Baseline(recipe), []
    for path, boxes in (photo for record in sample for photo in _photos(record)):
        times.append((bool(boxes), timed(lambda: baseline(path, boxes))[0]))  # noqa: B023
    # A photo of nobody skips SAM, so the sample's two means are weighed by all the stories' photos.
    mean = {peopled: np.mean([seconds for has, seconds in times if has == peopled]) for peopled in (False, True)}
    a_story = sum(mean[bool(boxes)] for record in records for _, boxes in _photos(record)) / len(records)
    an_album = sum(seconds for _, seconds in times) / SAMPLE
    return {
        "build_seconds_a_story": building / report.stories,
        "baseline_seconds_a_story": a_story,
        "build_ratio": a_story / (building / report.stories),
        "tell_seconds": telling,
        "baseline_seconds_an_album": an_album,
        "tell_ratio": an_album / telling,
        "tell_gigabytes": memory,
    }


def _photos(record: Record) -> list[tuple[str, list[Any]]]:
    appearances = [appearance for character in record.cast for appearance in character.appearances]
    return [(path, [a.box for a in appearances if a.photo == index]) for index, path in enumerate(record.photos)]
