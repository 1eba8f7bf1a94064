"""Options that several commands take."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vist_plus_plus.recipes import Recipe

MODEL_HELP = "a Hub id, a folder, or an OpenAI-compatible endpoint as http://HOST/v1#MODEL"


def key_and_value(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, with the value read as JSON where it is that."""
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write KEY=VALUE, not {text!r}")
    try:
        return key.replace("-", "_"), json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return key.replace("-", "_"), value


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def add_pairs(parser: argparse.ArgumentParser, flag: str, help: str) -> None:
    parser.add_argument(flag, type=key_and_value, action="append", default=[], metavar="KEY=VALUE", help=help)


def add_recipe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recipe", choices=("fast", "paper"), default="fast", help="the choice for each stage (default: fast)"
    )
    add_pairs(parser, "--set", "change a setting of the recipe, as in detector=HUB_ID")


def recipe_of(arguments: argparse.Namespace) -> "Recipe":
    from vist_plus_plus.recipes import get_recipe

    return get_recipe(arguments.recipe, **dict(arguments.set))


def add_images(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--images", type=Path, metavar="DIR", help="the folder that holds the photos")


def add_work(parser: argparse.ArgumentParser, default: str = "nothing is kept") -> None:
    parser.add_argument(
        "--work", type=Path, metavar="DIR", help=f"keep finished work here, and resume from it (default: {default})"
    )


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "markdown", "latex", "json"), default="text")


def add_matching(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "systems",
        nargs="+" if required else "*",
        type=Path,
        metavar="SYSTEM",
        help="a system's stories: JSONL, CSV or the VIST challenge's JSON",
    )
    parser.add_argument(
        "--references",
        type=Path,
        required=required,
        metavar="SOURCE",
        help="the human stories, in any format that `build` reads",
    )
    parser.add_argument(
        "--by",
        choices=("story", "sequence", "album"),
        help="the unit that counts once (default: sequence, where ids allow)",
    )
    add_images(parser)
