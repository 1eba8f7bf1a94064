"""What the commands that rebuild the shipped weights share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vist_plus_plus.files import json_values, read_text


def read_lines(path: Path) -> list[Any]:
    return [value for _, value in json_values(read_text(path), path)]


def run(train: Callable[[Path, Path], None], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the training data, laid out as docs/models.md says")
    parser.add_argument("out", type=Path, help="the folder to write the weights to")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    train(arguments.data, arguments.out)
