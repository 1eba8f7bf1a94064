"""Train the writer: `python -m builder_scripts.weights.writer DATA OUT`."""

import json
import random
from pathlib import Path

from builder_scripts.weights.command import read_lines, run
from sotter_modeling.small.lessons import roughen, written_lesson
from sotter_modeling.small.training import train_writer

HELD_OUT = 100  # one story in this many


def train(data: Path, out: Path) -> None:
    stories = read_lines(data / "stories/written.jsonl")
    captions = json.loads((data / "vist/val_captions.json").read_text("utf-8"))
    rng = random.Random(0)
    lessons = [
        roughen(written_lesson(story), [captions.get(photo, []) for photo in story["photo_ids"]], rng)
        for number, story in enumerate(stories)
        if number % HELD_OUT
    ]
    train_writer(lessons, list(map(written_lesson, stories[::HELD_OUT])), out.with_name(f"{out.name}-checkpoints"), out)


if __name__ == "__main__":
    run(train, __doc__)
