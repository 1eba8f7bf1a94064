"""Score systems' stories against references: the paper's Table 4."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from builder_scripts import options

if TYPE_CHECKING:
    from vist_plus_plus.compare import Comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_matching(parser)
    parser.add_argument("--gold", type=Path, metavar="SOURCE", help="records with gold visual chains, for COREF")
    parser.add_argument("--metrics", type=lambda text: text.split(","), metavar="A,B", help="default: all")
    parser.add_argument("--intervals", action="store_true", help="show each value's interval and p-value too")
    parser.add_argument("--mauve-model", metavar="MODEL", help="default: GPT-2 large")
    parser.add_argument("--clip-model", metavar="MODEL", help="for GROOViST (default: CLIP B/32)")
    parser.add_argument("--concreteness", type=Path, metavar="FILE", help="for GROOViST: a table of Word and Conc.M")
    options.add_format(parser)
    options.add_work(parser)
    options.add_recipe(parser)


def run(arguments: argparse.Namespace) -> None:
    from builder_scripts.tables import print_json
    from vist_plus_plus.compare import COLUMNS, score

    given = {
        "mauve": {"model": arguments.mauve_model},
        "groovist": {"model": arguments.clip_model, "concreteness": arguments.concreteness},
    }
    settings: dict[str, Any] = {
        metric: {name: value for name, value in own.items() if value} for metric, own in given.items()
    }
    comparison = score(
        *(arguments.systems, arguments.references, arguments.images, arguments.gold, arguments.by, arguments.metrics),
        recipe=options.recipe_of(arguments),
        work=arguments.work,
        options=settings,
    )
    if arguments.format != "json":
        return _print_table(comparison, arguments.format, arguments.intervals)
    p_values = {
        system: {
            column.value: p for column in COLUMNS.values() if (p := comparison.p_value(system, column)) is not None
        }
        for system in comparison.scores
    }
    print_json(vars(comparison) | {"p_values": p_values})


def _print_table(comparison: "Comparison", style: str, intervals: bool) -> None:
    from builder_scripts.tables import print_table, with_interval
    from vist_plus_plus.compare import COLUMNS, Column

    def cell(system: str, column: Column) -> str:
        score, p = comparison.scores[system].get(column.metric), comparison.p_value(system, column)
        if score is None:
            return "n/c" if column.metric in comparison.not_computed[system] else "-"
        if intervals:
            return with_interval(score, column.value, column.scale, 2) + (f" p={p:.3f}" if p else "")
        low, high = score.interval(column.value)
        dagger = "†" if p and p < 0.05 else ""
        return f"{column.scale * score[column.value]:.2f} ±{column.scale * (high - low) / 2:.2f}{dagger}"

    asked = {
        metric
        for by_system in (comparison.scores, comparison.not_computed)
        for own in by_system.values()
        for metric in own
    }
    columns = {name: column for name, column in COLUMNS.items() if column.metric in asked}
    notes = [f"{comparison.count:,} stories a system, one for each {comparison.unit}, with 95% bootstrap intervals."]
    if not intervals:
        notes.append(f"† differs from {next(iter(comparison.scores))} (paired bootstrap, p < 0.05).")
    for system, scores in comparison.scores.items():
        notes += [score.signature for score in scores.values()]
        counts = {metric: score["stories"] - len(score.get("unscored", ())) for metric, score in scores.items()}
        notes += [
            f"{metric} of {system} is over {count:,} stories."
            for metric, count in counts.items()
            if count < comparison.count
        ]
    notes += [
        f"{metric} not computed (n/c): {why}" for own in comparison.not_computed.values() for metric, why in own.items()
    ]
    print_table(
        ["System", *columns],
        ([system, *(cell(system, c) for c in columns.values())] for system in comparison.scores),
        style,
        notes,
    )
