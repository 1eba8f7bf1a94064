"""Build the dataset that load_dataset("vist_plus_plus") gives."""

import argparse
from pathlib import Path

from builder_scripts import options

_PROBLEMS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        help="VIST's files, VWP's CSV, VIST-Character, your JSONL or CSV, or a folder of album folders",
    )
    parser.add_argument(
        "--cache-dir", type=Path, metavar="DIR", help="build here, for load_dataset(..., cache_dir=DIR)"
    )
    parser.add_argument(
        "--ray", nargs="?", const="local", metavar="ADDRESS", help="run on a Ray cluster (default: start a local one)"
    )
    options.add_images(parser)
    options.add_work(parser, "inside the datasets cache")
    options.add_recipe(parser)


def run(arguments: argparse.Namespace) -> None:
    from vist_plus_plus.sources import check_most_photos_exist, read_source

    records, recipe = read_source(arguments.source, arguments.images), options.recipe_of(arguments)
    check_most_photos_exist(records)

    from builder_scripts.registry import register
    from vist_plus_plus.build import build

    report = build(records, recipe=recipe, work=arguments.work, cache_dir=arguments.cache_dir, ray=arguments.ray)
    register()
    print(f"Stories: {report.stories:,} ({', '.join(f'{split} {count:,}' for split, count in report.splits.items())})")
    print(f"Characters: {report.characters:,}\nBoxes: {report.appearances:,}\nMentions: {report.mentions:,}")
    print(f"Flagged: {report.flagged_stories:,} stories, for {len(report.problems):,} problems")
    for subject, problem in list(report.problems.items())[:_PROBLEMS_SHOWN]:
        print(f"  {subject}: {problem}")
    if len(report.problems) > _PROBLEMS_SHOWN:
        print("  The rest are in the column `problems`.")
    print(f"Built in {report.folder}")
