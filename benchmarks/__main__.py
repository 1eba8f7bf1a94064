"""Time ours beside the baselines, and measure accuracy in the same run. Prints one line of JSON a benchmark."""

import argparse
import json
from importlib import import_module
from pathlib import Path

import torch

from builder_scripts import options
from vist_plus_plus.runtime import dtype_for

DEFAULT = ("photos", "albums", "text", "large_photo", "scoring", "start")
ON_REQUEST = ("commands", "stories", "corpora", "scale", "otter")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the test data, laid out as docs/results.md says")
parser.add_argument("--only", nargs="+", choices=DEFAULT + ON_REQUEST, default=DEFAULT)
options.add_recipe(parser)
arguments = parser.parse_args()
recipe = options.recipe_of(arguments)
processor = torch.cuda.get_device_name() if torch.cuda.is_available() else torch.cpu.get_capabilities().get("cpu_name")
print(
    json.dumps({"processor": processor, "threads": torch.get_num_threads(), "dtype": str(dtype_for(recipe.precision))})
)
for name in arguments.only:
    figures = import_module(f"benchmarks.{name}").run(arguments.data.absolute(), recipe)
    print(
        json.dumps(
            {name: {key: round(value, 4) if isinstance(value, float) else value for key, value in figures.items()}}
        ),
        flush=True,
    )
