"""Progress bars, on standard error, for work that turns out to be long."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], what: str, total: int | None = None, leave: bool = True) -> Iterable[Item]:
    interval = 0.2 if sys.stderr.isatty() else 10  # a log file needs far fewer lines
    return tqdm(items, what, total, leave=leave, delay=1, mininterval=interval, dynamic_ncols=True)
