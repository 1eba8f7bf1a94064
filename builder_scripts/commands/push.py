"""Upload an exported folder to the Hub, privately unless told otherwise."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a dataset, a model or one metric, from `export` or `train`")
    parser.add_argument("repo_id", help="as in USER/NAME")
    parser.add_argument("--public", action="store_true")


def run(arguments: argparse.Namespace) -> None:
    from builder_scripts.hub import push

    print(push(arguments.folder, arguments.repo_id, arguments.public))
