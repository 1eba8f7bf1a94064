"""Name photos without saying where on this machine they lie."""

import os
from collections.abc import Iterable
from pathlib import Path

from vist_plus_plus.record import Record


def portable_names(records: Iterable[Record]) -> dict[str, str]:
    """For each path, its file name, with only as many of the folders above it as it takes to tell the photos apart."""
    parts = {path: Path(os.path.normpath(path)).parts for record in records for path in record.photos}
    depth = 1
    while len({own[-depth:] for own in parts.values()}) < len(set(parts.values())):
        depth += 1
    return {path: "/".join(own[-depth:]).lstrip("/") for path, own in parts.items()}
