"""Score a recipe's annotation against gold records: the paper's Tables 1, 11 and 12."""

import argparse
from pathlib import Path

from builder_scripts import options

_STAGES = {
    "finding": "photos",
    "linking": "gold boxes",
    "text": "sentences",
    "alignment": "both gold chains",
    "all": "photos and sentences",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, help="records with gold labels, or VIST-Character")
    parser.add_argument(
        "--stage", choices=_STAGES, action="append", help="default: each that the labels allow; `all` is end to end"
    )
    parser.add_argument("--part", choices=("validation", "test"), help="one part of a seeded 300/470 split")
    options.add_images(parser)
    options.add_format(parser)
    options.add_work(parser)
    options.add_recipe(parser)


def run(arguments: argparse.Namespace) -> None:
    from builder_scripts.tables import print_json, print_table, with_interval
    from vist_plus_plus.sources import check_photos_exist, read_source

    gold, recipe = read_source(arguments.gold, arguments.images), options.recipe_of(arguments)
    if arguments.stage != ["text"]:
        check_photos_exist(gold)

    from vist_plus_plus.audit import audit, seeded_part

    results = audit(
        seeded_part(gold, arguments.part) if arguments.part else gold, recipe, arguments.stage, arguments.work
    )
    if arguments.format == "json":
        return print_json(results)
    scores = [(stage, name, score) for stage, own in results.items() for name, score in own.items()]
    rows = [
        [
            stage,
            _STAGES[stage],
            name.replace("_", " "),
            *(with_interval(score, key) if key in score else "-" for key in ("precision", "recall", "f1")),
        ]
        for stage, name, score in scores
    ]
    notes = [f"{score['figures']:.2f} figures a photo." for _, _, score in scores if "figures" in score]
    print_table(
        ["Stage", "Given", "Measure", "Precision", "Recall", "F1"],
        rows,
        arguments.format,
        ["Percentages, with 95% bootstrap intervals. Coreference is B³.", *notes],
    )
