"""Print results as text, Markdown, LaTeX or JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tabulate import tabulate

from vist_plus_plus.scoring.base import Score

_STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex_booktabs"}


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], style: str, notes: Iterable[str] = ()) -> None:
    cells = [[_escaped(cell, style) for cell in row] for row in (header, *rows)]
    print(tabulate(cells[1:], cells[0], _STYLES[style], disable_numparse=True), end="\n\n")
    for note in dict.fromkeys(notes):
        print({"markdown": "- ", "latex": "% "}.get(style, "") + _escaped(note, style))


def print_json(results: Any) -> None:
    print(json.dumps(results, indent=2, ensure_ascii=False, default=Score.to_dict))


def with_interval(score: Score, key: str, scale: float = 100, digits: int = 1) -> str:
    low, high = score.interval(key)
    return f"{scale * score[key]:.{digits}f} ({scale * low:.{digits}f} to {scale * high:.{digits}f})"


def _escaped(text: str, style: str) -> str:
    text = " ".join(text.split())
    return re.sub(r"([\\|<`*\[])", r"\\\1", text) if style == "markdown" else text
