"""The visual stage (paper 2.1.1): detect, segment and describe each photo's people, then link them into a cast."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from more_itertools import chunked

from vist_plus_plus.recipes import Recipe
from vist_plus_plus.record import Appearance, Box, Character, Problem, Record
from vist_plus_plus.runtime import best_device
from vist_plus_plus.visual.boxes import as_boxes
from vist_plus_plus.visual.crops import Sighting
from vist_plus_plus.visual.detect import Detector, choose_people
from vist_plus_plus.visual.figures import Chains, Figure, Findings
from vist_plus_plus.visual.kinds import LIMB, kind_of
from vist_plus_plus.visual.link import cluster_album, match_incrementally
from vist_plus_plus.visual.masks import encode_mask
from vist_plus_plus.visual.matchers import Matcher, UnusableAnswer, load_matcher, photos_of, vector_of
from vist_plus_plus.visual.photos import Photo, PhotoError, PhotoSource, load_photo
from vist_plus_plus.visual.segment import Segmenter, load_segmenter


class PhotoJob(NamedTuple):
    source: PhotoSource | Photo
    boxes: Sequence[Box] | None = None  # given ones replace detection


class CastFinder:
    """Each model is loaded when it is first needed."""

    def __init__(self, recipe: Recipe, linker: Mapping[str, Any] | None = None) -> None:
        self.recipe, self.linker = recipe, linker

    @cached_property
    def detector(self) -> Detector:
        return Detector(self.recipe.detector, self.recipe.detector_size, self.recipe.precision)

    @cached_property
    def segmenter(self) -> Segmenter:
        return load_segmenter(self.recipe.segmenter, self.recipe.segmenter_size, self.recipe.precision)

    @cached_property
    def matcher(self) -> Matcher:
        return load_matcher(self.recipe, self.linker)

    def __call__(self, record: Record, photos: Sequence[Photo]) -> Record:
        """`record` with its cast, from photos that are loaded already."""
        findings = list(self.find(map(PhotoJob, photos, boxes_to_describe(record))))
        return with_cast(record, findings, None if has_cast(record) else self.link(findings))

    def find(self, jobs: Iterable[PhotoJob]) -> Iterator[Findings]:
        """The findings for each photo, in order. The next photos are decoded meanwhile."""
        # A CPU gains nothing from batches, and without them a photo's result does not depend on its neighbours.
        batch_size = 1 if best_device().type == "cpu" else 16
        with ThreadPoolExecutor(min(batch_size, os.cpu_count() or 1)) as pool:
            waiting = None
            for batch in chunked(jobs, batch_size):
                decoding = (batch, pool.map(self._load, batch))
                if waiting:
                    yield from self._find(waiting[0], list(waiting[1]), pool)
                waiting = decoding
            if waiting:
                yield from self._find(waiting[0], list(waiting[1]), pool)

    def link(self, findings: Sequence[Findings]) -> Chains:
        photo_of = photos_of(findings)
        alone = [[figure] for figure in range(len(photo_of))]
        if len(set(photo_of)) < 2:
            return Chains(figures=alone)
        try:
            similarity = self.matcher.similarity(findings)
        except UnusableAnswer as error:
            return Chains(figures=alone, failure=f"its people are not linked: {error}")
        threshold = self.matcher.threshold if self.recipe.link_threshold is None else self.recipe.link_threshold
        link = cluster_album if self.recipe.linking == "album" else match_incrementally
        return Chains(figures=link(similarity, photo_of, threshold))

    def _load(self, job: PhotoJob) -> Photo | PhotoError:
        try:
            return job.source if isinstance(job.source, Photo) else load_photo(job.source, self.recipe.photo_size)
        except PhotoError as error:
            return error

    def _find(
        self, jobs: Sequence[PhotoJob], loaded: Sequence[Photo | PhotoError], pool: ThreadPoolExecutor
    ) -> list[Findings]:
        photos = {index: photo for index, photo in enumerate(loaded) if isinstance(photo, Photo)}
        boxes: dict[int, Sequence[Box]] = {index: jobs[index].boxes or () for index in photos}
        scores: dict[int, list[float]] = {}
        if undetected := [index for index in photos if jobs[index].boxes is None]:
            for index, found in zip(undetected, self.detector([photos[i].image for i in undetected]), strict=True):
                chosen, sureness = choose_people(found, photos[index].image.size, self.recipe)
                boxes[index] = np.rint(chosen * photos[index].scale).astype(int).tolist()
                scores[index] = sureness.astype(float).round(3).tolist()

        figures: dict[int, list[Figure]] = {index: [] for index in photos}
        if peopled := [index for index in photos if boxes[index]]:
            images = [photos[index].image for index in peopled]
            scaled = [(as_boxes(boxes[i]) / photos[i].scale).clip(0, photos[i].image.size * 2) for i in peopled]
            masks = self.segmenter(images, scaled)
            sightings = [
                Sighting(image, box.astype(int), mask)
                for image, *own in zip(images, scaled, masks, strict=True)
                for box, mask in zip(*own, strict=True)
            ]
            described = iter(self.matcher.describe(sightings))
            encoded = [
                pool.map(encode_mask, own, [photos[i].size] * len(own)) for i, own in zip(peopled, masks, strict=True)
            ]
            for index, own in zip(peopled, encoded, strict=True):
                for position, (box, mask) in enumerate(zip(boxes[index], own, strict=True)):
                    features, kinds = next(described)
                    score = scores[index][position] if index in scores else None
                    if score is not None and kinds.get(LIMB, 0) > self.recipe.max_limb:
                        continue
                    figures[index].append(Figure(box=box, score=score, mask=mask, kinds=kinds, features=features))
        return [
            Findings(size=photo.size, figures=figures[index], problem=photo.problem, is_plain=photo.is_plain)
            if isinstance(photo, Photo)
            else Findings(problem=photo.reason)
            for index, photo in enumerate(loaded)
        ]


def has_cast(record: Record) -> bool:
    """Whether the record brings its visual chains. An aligned record does even if nobody in it is seen."""
    return bool(record.cast) or record.is_aligned


def boxes_to_describe(record: Record, everyone: bool = False) -> list[Sequence[Box] | None]:
    """For each photo, the given boxes that still lack something, or those of `everyone`, or None to detect."""
    if not has_cast(record):
        return list(record.boxes) if record.boxes else [None] * len(record.photos)
    boxes: list[list[Box]] = [[] for _ in record.photos]
    for character in record.cast:
        for appearance in character.appearances:
            if everyone or appearance.mask is None or character.kind is None:
                boxes[appearance.photo].append(appearance.box)
    return list(boxes)


def with_cast(record: Record, findings: Sequence[Findings], chains: Chains | None) -> Record:
    """`record` with `chains` as its cast or, if None, with the masks and kinds that its own cast lacked."""
    problems = [Problem(message=chains.failure)] if chains and chains.failure else []
    problems += [Problem(photo=index, message=found.problem) for index, found in enumerate(findings) if found.problem]
    if chains is None:
        characters = [_completed(character, findings) for character in record.characters]
    else:
        figures = [(index, figure) for index, found in enumerate(findings) for figure in found.figures]
        characters = [
            Character(
                id=number,
                kind=kind_of([figure.kinds for _, figure in members]),
                appearances=[Appearance(photo=i, box=f.box, score=f.score, mask=f.mask) for i, f in members],
            )
            for number, members in enumerate(([figures[index] for index in chain] for chain in chains.figures), 1)
        ]
    return record.model_copy(update={"characters": characters, "problems": problems})


def looks_of(record: Record, findings: Sequence[Findings]) -> np.ndarray | None:
    """[cast, width]: each character's mean vector. One whose photos could not be read looks like the average."""
    seen = [[vector_of(f) for f in _figures_of(character, findings) if f] for character in record.cast]
    everyone = [vector for own in seen for vector in own]
    return np.array([np.mean(own or everyone, 0) for own in seen]) if everyone else None


def _figures_of(character: Character, findings: Sequence[Findings]) -> list[Figure | None]:
    return [next((f for f in findings[a.photo].figures if f.box == a.box), None) for a in character.appearances]


def _completed(character: Character, findings: Sequence[Findings]) -> Character:
    figures = _figures_of(character, findings)
    appearances = [
        appearance.model_copy(update={"mask": figure.mask}) if figure and not appearance.mask else appearance
        for appearance, figure in zip(character.appearances, figures, strict=True)
    ]
    kind = character.kind or kind_of([figure.kinds for figure in figures if figure])
    return character.model_copy(update={"appearances": appearances, "kind": kind})
