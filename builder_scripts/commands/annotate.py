"""Find the visual and textual chains of records, align them, and print the records."""

import argparse

from builder_scripts import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="records as JSONL (- for standard input), or anything else that `build` reads")
    parser.add_argument("--skip-bad-photos", action="store_true", help="flag a photo that cannot be read, and go on")
    options.add_images(parser)
    options.add_work(parser)
    options.add_recipe(parser)


def run(arguments: argparse.Namespace) -> int:
    from vist_plus_plus.files import json_line
    from vist_plus_plus.progress import progress
    from vist_plus_plus.sources import check_photos_exist, read_source

    records, recipe = read_source(arguments.source, arguments.images), options.recipe_of(arguments)
    if not arguments.skip_bad_photos:
        check_photos_exist(records)

    from vist_plus_plus.annotate import annotate

    failed = False
    for record in progress(
        annotate(records, recipe, work=arguments.work, skip_bad_photos=arguments.skip_bad_photos),
        "records",
        len(records),
    ):
        print(json_line(record.to_dict()), flush=True)
        failed |= any(problem.photo is None for problem in record.problems)
    return int(failed)
