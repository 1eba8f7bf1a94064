"""Write a folder for the Hub or for another tool."""

import argparse
from pathlib import Path

from builder_scripts import options

_OF_THE_DATASET = {
    "dataset": "Parquet files and a card",
    "coco": "a COCO instances file a split",
    "trl": "marked photos and stories as `messages` and `images`",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, dest="kind")
    for kind, what in (
        {"model": "a model for AutoModel and AutoProcessor", "metrics": "a Space for each metric"} | _OF_THE_DATASET
    ).items():
        own = kinds.add_parser(kind, help=what, description=what)
        own.add_argument("path", type=Path, help="a new or empty folder")
        if kind == "model":
            own.add_argument(
                "--model",
                default="sotter-small",
                help="sotter-small (the default), a trained folder, or an Otter checkpoint",
            )
        if kind in _OF_THE_DATASET:
            own.add_argument(
                "--dataset", help="a file of annotated records or an exported dataset (default: the built one)"
            )
            options.add_images(own)
        if kind == "dataset":
            own.add_argument(
                "--with-pixels", action="store_true", help="include the photos: check their licences first"
            )


def run(arguments: argparse.Namespace) -> None:
    if arguments.kind == "model":
        from sotter_modeling.export import export_model

        export_model(arguments.path, arguments.model)
    elif arguments.kind == "metrics":
        from builder_scripts.registry import export_metrics

        export_metrics(arguments.path)
    else:
        from vist_plus_plus.exports import export_coco, export_dataset, export_trl
        from vist_plus_plus.rows import open_splits

        splits = open_splits(arguments.dataset, arguments.images)
        if arguments.kind == "dataset":
            export_dataset(splits, arguments.path, arguments.with_pixels)
        else:
            (export_coco if arguments.kind == "coco" else export_trl)(splits, arguments.path)
    print(arguments.path)
