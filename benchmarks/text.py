"""Textual chains: batched, against one story at a time in float32."""

from pathlib import Path
from typing import Any

from more_itertools import chunked

from benchmarks.timing import timed
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.scoring.annotation import textual_coreference
from vist_plus_plus.sources import read_source
from vist_plus_plus.textual.reading import Story
from vist_plus_plus.textual.resolver import Resolver


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    gold = read_source(data / "stories/labelled_dev.jsonl")
    figures: dict[str, Any] = {}
    for prefix, precision, size in (
        ("", recipe.precision, 64),
        ("baseline_", "float32", 1),
    ):
        resolver, batches = (
            Resolver(recipe.resolver, precision),
            list(chunked((Story(r.sentences) for r in gold), size)),
        )
        resolver(batches[0])
        seconds, readings = timed(lambda: [reading for batch in batches for reading in resolver(batch)])  # noqa: B023
        pairs = [
            (record.with_story(record.sentences, own.mentions), record)
            for record, own in zip(gold, readings, strict=True)
        ]
        figures |= {f"{prefix}seconds": seconds / len(gold), f"{prefix}b_cubed": textual_coreference(pairs)["f1"]}
    return figures | {"ratio": figures["baseline_seconds"] / figures["seconds"]}
