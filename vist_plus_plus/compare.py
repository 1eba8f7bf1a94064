"""Score systems side by side: the paper's Table 4."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from vist_plus_plus import scoring
from vist_plus_plus.errors import VistppError
from vist_plus_plus.markup import parse
from vist_plus_plus.parts import cut_into_parts
from vist_plus_plus.progress import progress
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.record import Record
from vist_plus_plus.scoring.base import Score, paired_test
from vist_plus_plus.scoring.stories import tokens_of
from vist_plus_plus.sources import read_source
from vist_plus_plus.systems import Matched, keys_of, load_systems, match

HUMAN = "human"


class Column(NamedTuple):
    metric: str
    value: str
    scale: int = 1


COLUMNS = {
    "#CHAR": Column("character_richness", "characters"),
    "#MENTS": Column("character_richness", "mentions"),
    "COREF": Column("multimodal_coref", "coref", 100),
    "#Words": Column("readability", "words"),
    "DIV": Column("inter_story_repetition", "repetition"),
    "GRD": Column("groovist", "groovist"),
    "MAU": Column("mauve", "mauve", 100),
    "RDD": Column("readability", "fkgl"),
    "B-4": Column("bleu", "bleu", 100),
    "RL": Column("rouge_lsum", "rouge_lsum", 100),
    "MET": Column("meteor", "meteor", 100),
    "CID": Column("cider", "cider", 100),
}
METRICS = tuple(dict.fromkeys(column.metric for column in COLUMNS.values()))
_AGAINST_REFERENCES = ("bleu", "rouge_lsum", "meteor", "cider")


@dataclass
class Comparison:
    unit: str
    count: int
    scores: dict[str, dict[str, Score]] = field(default_factory=dict)  # by system and metric
    not_computed: dict[str, dict[str, str]] = field(default_factory=dict)  # why, by system and metric

    def p_value(self, system: str, column: Column) -> float | None:
        """Against the first system, where both were scored on the same stories."""
        first = next(iter(self.scores))
        pair = [self.scores[name].get(column.metric) for name in (first, system)]
        if system == first or pair[0] is None or pair[1] is None or pair[0].units != pair[1].units:
            return None
        return paired_test(pair[0], pair[1], column.value)


def score(
    systems: Sequence[str | Path],
    references: str | Path,
    images: str | Path | None = None,
    gold: str | Path | None = None,
    by: str | None = None,
    metrics: Sequence[str] | None = None,
    recipe: str | Recipe = "fast",
    work: str | Path | None = None,
    options: dict[str, dict[str, Any]] | None = None,
) -> Comparison:
    """Score the systems' files, and one human story a unit, on the units that all systems share.

    `gold` holds the visual chains for COREF; by default the references do. `options` are keyword arguments by metric.
    """
    if unknown := [name for name in metrics or () if name not in METRICS]:
        raise VistppError(f"no metric is called {unknown[0]}: choose from {', '.join(METRICS)}")
    wanted = read_source(references, images)
    if empty := [record for record in wanted if not "".join(record.sentences).strip()]:
        raise VistppError(f"{references}: story {empty[0].story_id or wanted.index(empty[0]) + 1} has no text")
    matched = match(load_systems(systems), wanted, by)
    scorer = _Scorer(matched, read_source(gold, images) if gold else wanted, recipe, work, options or {})
    human = [own[0] for own in matched.references]
    rows = {
        name: ([entry.story for entry in entries], matched.albums[name]) for name, entries in matched.stories.items()
    }
    rows[HUMAN if HUMAN not in rows else f"{HUMAN} (references)"] = (human, list(human))
    comparison = Comparison(matched.unit, len(human))
    for name, (stories, albums) in rows.items():
        comparison.scores[name], comparison.not_computed[name] = {}, {}
        for metric in metrics or METRICS:
            if stories is human and metric in (*_AGAINST_REFERENCES, "mauve"):
                continue
            try:
                comparison.scores[name][metric] = scorer.score(metric, stories, albums)
            except VistppError as error:
                comparison.not_computed[name][metric] = str(error)
    return comparison


class _Scorer:
    def __init__(
        self,
        matched: Matched,
        gold: Sequence[Record],
        recipe: str | Recipe,
        work: str | Path | None,
        options: dict[str, dict[str, Any]],
    ) -> None:
        self.references, self.recipe, self.work, self.options = matched.references, recipe, work, options
        self.gold = {keys_of(record).get("sequence"): record for record in gold if record.cast}
        self._casts: dict[tuple[str, ...], Record] = {}

    @cached_property
    def _annotator(self) -> Callable[..., Any]:
        from vist_plus_plus.annotate import Annotator

        return Annotator(self.recipe)

    def score(self, metric: str, stories: Sequence[Record], albums: Sequence[Record | None]) -> Score:
        function = getattr(scoring, metric)
        if metric == "character_richness":
            return scoring.character_richness(self._marked(stories))
        if metric == "multimodal_coref":
            return self._coref(stories, albums)
        if metric == "groovist":
            units = [index for index, album in enumerate(albums) if album and _has_photos(album)]
            if not units:
                raise VistppError(
                    "no story's photos are at hand: it needs ids that tell the photo sequence, and --images"
                )
            photos = [album.photos for index in units if (album := albums[index])]
            return scoring.groovist([stories[index] for index in units], photos, **self.options.get(metric, {})).on(
                units
            )
        if metric == "mauve":
            return scoring.mauve(stories, [own[0] for own in self.references], **self.options.get(metric, {}))
        if metric == "inter_story_repetition":
            return scoring.inter_story_repetition(stories, normalize=True)
        return function(stories, self.references) if metric in _AGAINST_REFERENCES else function(stories)

    def _marked(self, stories: Sequence[Record]) -> Sequence[Record]:
        """A system that marks no story at all is annotated, as the paper does, in the form that all are compared in."""
        if any(any(story.mentions()) for story in stories):
            return stories
        return self._annotate([Record(sentences=[" ".join(tokens_of(story))]) for story in stories])

    def _coref(self, stories: Sequence[Record], albums: Sequence[Record | None]) -> Score:
        gold = {
            index: self.gold[key]
            for index, album in enumerate(albums)
            if album and (key := keys_of(album).get("sequence")) in self.gold
        }
        if not any(story.cast for story in stories):
            gold = {index: record for index, record in gold.items() if _has_photos(record)}
        if not gold:
            raise VistppError(
                "it needs gold visual chains and their photos (--gold), and ids that tell the photo sequence"
            )
        grounded = [stories[index] for index in gold]
        if not any(story.cast for story in stories):
            new = [
                Record(photos=list(photos))
                for photos in dict.fromkeys(tuple(r.photos) for r in gold.values())
                if photos not in self._casts
            ]
            self._casts |= {tuple(record.photos): record for record in self._annotate(new)}
            is_marked = any(any(story.mentions()) for story in stories)
            grounded = self._annotate(
                [_on_photos(stories[i], self._casts[tuple(r.photos)], is_marked) for i, r in gold.items()]
            )
        return scoring.multimodal_coref(grounded, list(gold.values())).on(list(gold))

    def _annotate(self, records: Sequence[Record]) -> list[Record]:
        annotated = list(
            progress(self._annotator(records, self.work, skip_bad_photos=True), "annotating", len(records), leave=False)
        )
        if failures := [p.message for record in annotated for p in record.problems if p.photo is None]:
            raise VistppError(f"{len(failures)} stories could not be annotated: {failures[0]}")
        return annotated


def _on_photos(story: Record, album: Record, is_marked: bool) -> Record:
    """The story, a part a photo, with the album's cast and ready to be aligned to it."""
    if len(story.sentences) != len(album.photos):
        story = story.with_story(*cut_into_parts(*parse(" ".join(story.markup or story.sentences)), len(album.photos)))
    text = (
        {"markup": story.markup}
        if is_marked
        else {"sentences": [" ".join(tokens_of([part])) for part in story.markup or story.sentences]}
    )
    return Record(characters=album.cast, **text)  # type: ignore[arg-type]


def _has_photos(album: Record) -> bool:
    return bool(album.photos) and all(map(os.path.isfile, album.photos))
