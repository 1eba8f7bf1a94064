"""How long the command takes to say how it is used."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.timing import timed
from vist_plus_plus.recipes import Recipe


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    def seconds(*arguments: str) -> float:
        return timed(
            lambda: subprocess.run([sys.executable, "-m", "builder_scripts.cli", *arguments], capture_output=True)
        )[0]

    return {"help_seconds": seconds("--help"), "usage_error_seconds": seconds("tell")}
