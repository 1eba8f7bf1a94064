"""Have a language model compare the first system with the others and with people: the paper's Table 6."""

import argparse
from pathlib import Path

from builder_scripts import options
from vist_plus_plus.errors import VistppError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_matching(parser, required=False)
    parser.add_argument("--model", required=True, help=f"the judge: {options.MODEL_HELP}")
    parser.add_argument("--photos", action="store_true", help="show the judge the photos too")
    parser.add_argument("--criteria", type=lambda text: text.split(","), metavar="A,B", help="default: all")
    parser.add_argument(
        "--human", type=Path, metavar="FILE", help="instead, give the judge's agreement with these judgements (Table 3)"
    )
    options.add_format(parser)
    options.add_work(parser, "inside the Hugging Face cache")


def run(arguments: argparse.Namespace) -> None:
    from huggingface_hub import cached_assets_path

    from builder_scripts.tables import print_json, print_table, with_interval
    from vist_plus_plus.judging import agreement, judge

    shared = {
        "model": arguments.model,
        "images": arguments.images,
        "with_photos": arguments.photos,
        "cache": arguments.work or cached_assets_path("vistpp", "judge"),
    }
    if arguments.human:
        scores = agreement(arguments.human, **shared)
        header = ["Criterion", "Accuracy", "Pairs", "Unusable"]
        rows = [
            [name, with_interval(score, "accuracy"), str(score["stories"]), str(score["unusable"])]
            for name, score in scores.items()
        ]
    elif arguments.systems and arguments.references:
        scores = judge(arguments.systems, arguments.references, by=arguments.by, criteria=arguments.criteria, **shared)
        header = ["Pair", "Criterion", "Win", "Lose", "Tie", "Unusable"]
        rows = [
            [
                pair,
                name,
                *(
                    with_interval(score, f"{name}_{v}") if unusable < score["stories"] else "-"
                    for v in ("win", "lose", "tie")
                ),
                f"{unusable} of {score['stories']}",
            ]
            for pair, score in scores.items()
            for name, unusable in score["unusable"].items()
        ]
    else:
        raise VistppError("give systems and --references, or --human")
    if arguments.format == "json":
        print_json(scores)
    else:
        print_table(
            header,
            rows,
            arguments.format,
            ["Percentages, with 95% bootstrap intervals.", *(score.signature for score in scores.values())],
        )
