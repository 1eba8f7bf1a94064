"""The resolver on other text: lower-cased as VIST has it, and the test windows of GUM and LitBank."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from builder_scripts.weights.command import read_lines
from builder_scripts.weights.resolver import make_example
from vist_plus_plus.annotate import Annotator
from vist_plus_plus.audit import audit
from vist_plus_plus.markup import Mention
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.record import Record
from vist_plus_plus.scoring.annotation import head_offset
from vist_plus_plus.scoring.base import precision_and_recall
from vist_plus_plus.scoring.coref import b_cubed


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    annotator, vist = Annotator(recipe), json.loads((data / "vist/test_stories.json").read_text("utf-8"))
    lowered = [
        _lowered(story, vist[story["story_id"]]["story"]) for story in read_lines(data / "stories/labelled_dev.jsonl")
    ]
    scores = audit(lowered, annotator)["text"]
    figures = {
        "lower_mentions": scores["textual_detection"]["f1"],
        "lower_b_cubed": scores["textual_coreference"]["f1"],
    }
    for corpus in ("gum", "litbank"):
        windows = [window for window in read_lines(data / f"coref/{corpus}.jsonl") if window["split"] == "test"]
        found, chains = np.zeros((2, 4))
        for window, record in zip(windows, annotator(Record(sentences=[w["text"]]) for w in windows), strict=True):
            text = window["text"]
            ours = {head_offset(text, start, end): frozenset(ids) for start, end, ids in record.mentions()[0]}
            theirs = {
                one["head"][0] if "head" in one else head_offset(text, one["start"], one["end"]): frozenset(
                    one.get("members") or [one["entity"]]
                )
                for one in window["mentions"]
            }
            found += (right := len(ours.keys() & theirs.keys())), len(ours), right, len(theirs)
            chains += b_cubed(ours, theirs)
        figures |= {
            f"{corpus}_{name}": float(precision_and_recall(*sums)["f1"])
            for name, sums in (("mentions", found), ("b_cubed", chains))
        }
    return figures


def _lowered(story: dict[str, Any], original: list[str]) -> Record:
    """Lower case, punctuation split off, and VIST's placeholders for names."""
    example = make_example(story, original)
    starts = np.cumsum([0, *(len(word) + 1 for word in example.anonymised)]).tolist()
    mentions = [
        Mention(starts[a], starts[b] - 1, tuple(ids)) for (a, b), ids in zip(example.spans, example.ids, strict=True)
    ]
    return Record(sentences=[""]).with_story([" ".join(example.anonymised)], [mentions])
