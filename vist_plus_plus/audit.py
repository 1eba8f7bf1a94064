"""Score a recipe against gold records: the paper's Tables 1, 11 and 12, each stage alone and all together."""

import random
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from more_itertools import unique_everseen

from vist_plus_plus.annotate import Annotator
from vist_plus_plus.errors import VistppError
from vist_plus_plus.markup import write
from vist_plus_plus.progress import progress
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.record import Character, Record
from vist_plus_plus.scoring import annotation
from vist_plus_plus.scoring.base import Score

STAGES = ("finding", "linking", "text", "alignment", "all")
VALIDATION_SHARE = 300 / 770  # the paper's, of VIST-Character

Measure = Callable[[annotation.Pairs], Score]
_VISUAL: list[Measure] = [annotation.visual_coreference, annotation.same_person_pairs]
_TEXTUAL: list[Measure] = [annotation.textual_detection, annotation.textual_coreference, annotation.plural_members]
_ALIGNED: list[Measure] = [annotation.alignment, annotation.multimodal_coreference]


def audit(
    gold: Sequence[Record],
    recipe: str | Recipe | Annotator = "fast",
    stages: Iterable[str] | None = None,
    work: str | Path | None = None,
) -> dict[str, dict[str, Score]]:
    """Scores by stage and measure. By default, every stage that `gold` has labels for."""
    annotator = recipe if isinstance(recipe, Annotator) else Annotator(recipe)
    has_people, has_mentions = any(r.cast for r in gold), any(any(r.mentions()) for r in gold)
    has_both = has_people and any(record.is_aligned for record in gold)
    possible = dict(zip(STAGES, (has_people, has_people, has_mentions, has_both, has_both), strict=True))
    stages = list(stages or (stage for stage in STAGES if possible[stage]))
    if lacking := [stage for stage in stages if not possible.get(stage)] or ([] if stages else ["any"]):
        raise VistppError(
            f"these records have no gold labels for the stage `{lacking[0]}`; the stages are {', '.join(STAGES)}"
        )
    # Stories share albums, and an album should count once.
    albums = list(
        unique_everseen(gold, lambda record: (tuple(record.photos), repr([c.appearances for c in record.cast])))
    )

    album_ids = set(map(id, albums))

    def run(stage: str, records: Sequence[Record], given: Callable[[Record], Record]) -> annotation.Pairs:
        predicted = progress(
            annotator(map(given, records), work, skip_bad_photos=True), stage, len(records), leave=False
        )
        return list(zip(predicted, records, strict=True))

    results = {}
    for stage in stages:
        if stage == "finding":
            pairs = run(stage, gold, lambda record: Record(photos=record.photos))
            once = [pair for pair in pairs if id(pair[1]) in album_ids]
            results[stage] = _measure(once, [annotation.visual_detection, *_VISUAL])
            results[stage] |= _measure(pairs, [annotation.mentioned_people_found] if has_both else [])
        elif stage == "linking":
            results[stage] = _measure(run(stage, albums, given_boxes), _VISUAL)
        elif stage == "text":
            results[stage] = _measure(run(stage, gold, lambda record: Record(sentences=record.sentences)), _TEXTUAL)
        elif stage == "alignment":
            results[stage] = _measure(run(stage, gold, given_chains), _ALIGNED)
        else:
            results[stage] = _measure(
                run(stage, gold, lambda r: Record(photos=r.photos, sentences=r.sentences)), _ALIGNED
            )
    return results


def seeded_part(gold: Sequence[Record], part: str) -> list[Record]:
    """`validation` or `test`: 300 and 470 of VIST-Character's 770, as the paper has, whose own split is unpublished."""
    order = random.Random(0).sample(sorted(range(len(gold)), key=lambda index: gold[index].story_id or ""), len(gold))
    cut = round(VALIDATION_SHARE * len(gold))
    return [gold[index] for index in sorted(order[:cut] if part == "validation" else order[cut:])]


def given_boxes(gold: Record) -> Record:
    """Each photo's boxes from left to right, so that their order gives nothing away."""
    appearances = [appearance for character in gold.cast for appearance in character.appearances]
    return Record(
        photos=gold.photos, boxes=[sorted(a.box for a in appearances if a.photo == k) for k in range(len(gold.photos))]
    )


def given_chains(gold: Record) -> Record:
    """Both kinds of chain, unaligned. Characters who are always mentioned together become one group."""
    mentions_of = {character.id: repr(character.mentions) for character in gold.characters}
    number_of: dict[str, int] = {}
    marked = [
        write(
            text,
            [
                m._replace(ids=tuple({number_of.setdefault(mentions_of[i], len(number_of) + 1) for i in m.ids}))
                for m in found
            ],
        )
        for text, found in zip(gold.sentences, gold.mentions(), strict=True)
    ]
    cast = [Character(id=character.id, appearances=character.appearances) for character in gold.cast]
    return Record(photos=gold.photos if cast else [], markup=marked, characters=cast)


def _measure(pairs: annotation.Pairs, measures: Sequence[Measure]) -> dict[str, Score]:
    return {measure.__name__: measure(pairs) for measure in measures}
