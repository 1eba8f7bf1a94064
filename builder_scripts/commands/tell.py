"""Write a story whose mentions point at the people in the photos."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from builder_scripts import options
from vist_plus_plus.errors import VistppError

if TYPE_CHECKING:
    from vist_plus_plus.record import Record

_RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="PHOTO", help="photos in order, or one folder, or one file of records"
    )
    parser.add_argument(
        "--name",
        type=_id_and_name,
        action="append",
        default=[],
        metavar="ID=NAME",
        help="as in 1=Ella; ids count anew in each album",
    )
    parser.add_argument("--model", default="sotter-small", help=f"sotter-small (the default), or {options.MODEL_HELP}")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a self-contained page")
    parser.add_argument("--json", action="store_true", help="print records, a line an album")
    parser.add_argument("--seed", type=int, help="sample, for another story with each seed")
    parser.add_argument(
        "--best-of", type=options.positive, default=1, metavar="N", help="keep the most faithful of N samples"
    )
    parser.add_argument("--beams", type=options.positive, help="search with this many beams")
    parser.add_argument("--no-marks", action="store_true", help="give a chat model the plain photos")
    options.add_images(parser)
    options.add_work(parser)
    options.add_recipe(parser)


def run(arguments: argparse.Namespace) -> None:
    from vist_plus_plus.files import json_line, replacing
    from vist_plus_plus.progress import progress
    from vist_plus_plus.sources import check_photos_exist

    records, recipe = _albums(arguments.inputs, arguments.images), options.recipe_of(arguments)
    check_photos_exist(records)
    if arguments.html and arguments.html.suffix.lower() not in (".html", ".htm") and arguments.html.exists():
        raise VistppError(f"--html would overwrite {arguments.html}, which is not a page")

    from builder_scripts.terminal import print_story
    from sotter_modeling.telling import Storyteller

    settings: dict[str, Any] = {
        "names": dict(arguments.name),
        "seed": arguments.seed,
        "best_of": arguments.best_of,
        "may_lack": len(records) > 1,
    } | ({"num_beams": arguments.beams} if arguments.beams else {})
    stories = Storyteller(arguments.model, recipe, not arguments.no_marks).tell_all(records, arguments.work, **settings)
    told = []
    for number, record in enumerate(progress(stories, "albums", len(records)) if len(records) > 1 else stories):
        told += [record] if arguments.html else []
        if arguments.json:
            print(json_line(record.to_dict()), flush=True)
        else:
            if len(records) > 1:
                print("\n" * bool(number) + f"Story {json_line(record.story_id or number + 1)}")
            print_story(record)
    if arguments.html:
        from vist_plus_plus.page import story_page

        with replacing(arguments.html) as page:
            page.write_text(story_page(told), "utf-8")


def _albums(inputs: list[Path], images: Path | None) -> "list[Record]":
    from vist_plus_plus.record import as_record
    from vist_plus_plus.sources import read_source
    from vist_plus_plus.sources.folders import photos_in
    from vist_plus_plus.visual.photos import load_photo

    if len(inputs) == 1 and inputs[0].is_dir():
        photos = photos_in(inputs[0])
        return [as_record({"photos": photos}, str(inputs[0]))] if photos else read_source(inputs[0])
    if len(inputs) == 1 and (inputs[0].suffix.lower() in _RECORD_SUFFIXES or str(inputs[0]) == "-"):
        return read_source(inputs[0], images)
    record = as_record({"photos": [path.absolute() for path in inputs]}, "the album")
    for path in inputs:
        load_photo(path, 64)  # a wrong file should not wait for the models
    return [record]


def _id_and_name(text: str) -> tuple[int, str]:
    character, _, name = text.partition("=")
    if not name.strip():
        raise argparse.ArgumentTypeError(f"write ID=NAME, as in 1=Ella, not {text!r}")
    return options.positive(character.strip().removeprefix("#")), name
