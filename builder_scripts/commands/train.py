"""Fine-tune a storyteller on a VIST++ dataset, by default as the paper does."""

import argparse
from pathlib import Path

from builder_scripts import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, help="the folder for checkpoints and the model; a run there is resumed")
    parser.add_argument("--dataset", help="a file of annotated records or an exported dataset (default: the built one)")
    parser.add_argument(
        "--model",
        default=argparse.SUPPRESS,
        help="an Otter checkpoint (default: the paper's), a trained folder, or sotter-small",
    )
    parser.add_argument("--vision-encoder", metavar="MODEL", help="assemble a new model from this and --language-model")
    parser.add_argument("--language-model", metavar="MODEL", help="LLaMA-style; with sotter-small, the writer's base")
    parser.add_argument("--no-visual-marks", dest="visual_marks", action="store_false", help="train on plain photos")
    parser.add_argument("--no-textual-marks", dest="textual_marks", action="store_false", help="train on plain stories")
    parser.add_argument(
        "--batch-size", type=options.positive, help="stories a step, over all devices (default: 32; sotter-small: 4)"
    )
    options.add_pairs(parser, "--set", "a setting of TrainingArguments, as in learning_rate=1e-4")
    options.add_pairs(
        parser, "--architecture", "a setting of SotterConfig for an assembled model, as in perceiver_layers=2"
    )
    options.add_images(parser)


def run(arguments: argparse.Namespace) -> None:
    import contextlib
    import sys

    from sotter_modeling.training import train

    given = {name: value for name, value in vars(arguments).items() if name not in ("run", "set")}
    given["architecture"] = dict(arguments.architecture)
    with contextlib.redirect_stdout(sys.stderr):  # the trainer prints its progress
        trainer = train(**given | dict(arguments.set))
    if trainer.is_world_process_zero():
        print(arguments.out)
