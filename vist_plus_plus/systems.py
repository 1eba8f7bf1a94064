"""Read the stories that systems wrote, and match them to references."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import Located, is_json, json_values, read_text, table_rows
from vist_plus_plus.record import Record, as_record

logger = logging.getLogger(__name__)
UNITS = ("story", "sequence", "album")  # from fine to coarse
_TEXT_FIELDS = ("markup", "sentences", "story", "story_text_normalized", "prediction", "text")
_ID_FIELDS = {"story_id", "album_id", "photo_ids", "photo_sequence"}


@dataclass(frozen=True)
class Entry:
    """One story of a system."""

    where: str
    story: Record
    keys: Mapping[str, Any]  # by unit


@dataclass(frozen=True)
class Matched:
    """The units that every system has a story for. The lists run in step."""

    unit: str
    references: list[list[Record]]
    stories: dict[str, list[Entry]]  # by system
    albums: dict[str, list[Record | None]]  # by system: a reference with the very photos that the story is about


def keys_of(record: Record) -> dict[str, Any]:
    sequence = tuple(record.photo_ids or (Path(photo).stem for photo in record.photos))
    return {unit: key for unit, key in zip(UNITS, (record.story_id, sequence, record.album_id), strict=True) if key}


def read_system(path: str | Path) -> list[Entry]:
    """JSON Lines (records, or `story` with ids), CSV, or the VIST challenge's JSON."""
    entries = [_entry(where, fields) for where, fields in _lines(path)]
    if not entries:
        raise VistppError(f"{path}: holds no stories")
    seen: dict[Any, str] = {}
    for entry in entries:
        unit, key = next(iter(entry.keys.items()), (None, entry.where))
        if seen.setdefault((unit, key), entry.where) != entry.where:
            raise VistppError(
                f"{entry.where}: a second story for the {unit} {_shown(key)}; the first is at {seen[unit, key]}"
            )
    return entries


def match(systems: Mapping[str, Sequence[Entry]], references: Sequence[Record], unit: str | None = None) -> Matched:
    """By default by photo sequence, so that each counts once; by album or by story where ids allow no more."""
    by_key: dict[tuple[str, Any], list[Record]] = defaultdict(list)
    for reference in references:
        for key in keys_of(reference).items():
            by_key[key].append(reference)
    found = {name: _locate(entries, references, by_key) for name, entries in systems.items()}
    known = [keys for own in found.values() for keys in own]
    unit = unit or next((u for u in ("sequence", "story", "album") if all(u in keys for keys in known)), "story")
    first: dict[str, dict[Any, int]] = {name: {} for name in systems}
    for name, own in found.items():
        for index, keys in enumerate(own):
            if unit not in keys:
                raise VistppError(f"{systems[name][index].where}: its ids do not tell its {unit}; choose another --by")
            first[name].setdefault(keys[unit], index)
    shared = [key for kind, key in by_key if kind == unit and all(key in own for own in first.values())]
    if not shared:
        raise VistppError(f"the systems have no {unit} in common")
    for name, units in first.items():
        if len(systems[name]) > len(shared):
            logger.warning(
                "%s: %d of its %d stories are scored; %d repeat their %s, and %d are for one that another system lacks",
                *(
                    name,
                    len(shared),
                    len(systems[name]),
                    len(systems[name]) - len(units),
                    unit,
                    len(units) - len(shared),
                ),
            )
    return Matched(
        unit,
        [by_key[unit, key] for key in shared],
        {name: [systems[name][own[key]] for key in shared] for name, own in first.items()},
        {
            name: [by_key.get(("sequence", found[name][own[key]].get("sequence")), [None])[0] for key in shared]
            for name, own in first.items()
        },
    )


def load_systems(paths: Sequence[str | Path]) -> dict[str, list[Entry]]:
    """Each system is named by its file."""
    names = [Path(path).stem for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    if len(set(names)) < len(names):
        raise VistppError("a system's file is named twice")
    return dict(zip(names, map(read_system, paths), strict=True))


def _locate(
    entries: Sequence[Entry], references: Sequence[Record], by_key: Mapping[tuple[str, Any], list[Record]]
) -> list[dict[str, Any]]:
    """For each entry, the keys that all the references that it can mean agree on."""
    if not any(entry.keys for entry in entries):
        if len(entries) != len(references):
            raise VistppError(
                f"{entries[-1].where}: {len(entries)} stories without ids, but {len(references)} references"
            )
        return list(map(keys_of, references))
    located = []
    for entry in entries:
        if not entry.keys:
            raise VistppError(f"{entry.where}: has no story_id, photo_ids or album_id")
        key = next(iter(entry.keys.items()))
        if key not in by_key:
            raise VistppError(f"{entry.where}: no reference has the {key[0]} {_shown(key[1])}")
        one, *others = map(keys_of, by_key[key])
        located.append(
            {unit: value for unit, value in one.items() if all(other.get(unit) == value for other in others)}
        )
    return located


def _lines(path: str | Path) -> Iterator[Located]:
    text = read_text(path)
    if text.strip() and not is_json(text):

        def is_header(names: set[str]) -> bool:
            return not names.isdisjoint(_TEXT_FIELDS) and (not names.isdisjoint(_ID_FIELDS) or len(names - {""}) == 1)

        yield from table_rows(text, path, is_header, "the columns story_id and story")
        return
    for where, value in json_values(text, path):
        if isinstance(value, dict) and isinstance(stories := value.get("output_stories"), list):
            yield from ((f"{path}, story {number}", story) for number, story in enumerate(stories, 1))
        else:
            yield where, value


def _entry(where: str, fields: Any) -> Entry:
    if not isinstance(fields, dict):
        raise VistppError(f"{where}: expected an object with `story` and its ids")
    fields = {name.lower(): value for name, value in fields.items() if value not in ("", None)}
    story = next((fields[name] for name in _TEXT_FIELDS if fields.get(name)), "")
    photo_ids = fields.get("photo_ids", fields.get("photo_sequence"))
    given = {name: fields.get(name) for name in ("story_id", "album_id", "characters")}
    record = as_record(given | {"markup": story.split("\n") if isinstance(story, str) else story}, where)
    if not "".join(record.sentences).strip():
        raise VistppError(f"{where}: the story is empty")
    ids = re.findall(r"[\w.-]+", photo_ids) if isinstance(photo_ids, str) else photo_ids
    album = as_record(
        {"sentences": [""], "photo_ids": ids or [Path(str(photo)).stem for photo in fields.get("photos", ())]}, where
    )
    return Entry(where, record, keys_of(record.model_copy(update={"photo_ids": album.photo_ids})))


def _shown(key: Any) -> str:
    return key if isinstance(key, str) else " ".join(key)
