"""Run everything once on a built-in album."""

import argparse
import logging
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--html",
        type=Path,
        metavar="FILE",
        help="where to write the story's page (default: beside the album, in the cache)",
    )


def run(arguments: argparse.Namespace) -> None:
    logger = logging.getLogger(__name__)
    logger.info("loading the models; the first run downloads about 4 GB")

    from builder_scripts.demo import demo
    from builder_scripts.terminal import print_story

    result = demo(arguments.html)
    print_story(result.story)
    logger.info("the story as a page: %s", result.page)
    logger.info(
        'load_dataset("vist_plus_plus") gives %s',
        "the split `demo`" if result.is_published else "the dataset that you built, as before",
    )
    logger.info('evaluate.load("character_coref") and the other metrics are registered')
    logger.info("next: `vistpp tell YOUR_FOLDER`, or `vistpp export model PATH` for AutoModel.from_pretrained")
