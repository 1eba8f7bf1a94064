"""The writer's training examples, roughened to look like what the pipeline gives it at run time."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sotter_modeling.processing_sotter import IGNORED_LABEL
from sotter_modeling.small.chapters import whole_album
from sotter_modeling.small.notation import SEEN_LETTERS, UNSEEN_LETTERS, Lesson, Member, Notation, Scene
from vist_plus_plus.record import Record

_PERSON_WORDS = re.compile(r"\b(man|woman|boy|girl|lady|guy|child)\b")
_CAPTION_TAILS = ("in the background", "with other people in the background", "with a wall behind", "in a room")


def written_lesson(story: Mapping[str, Any]) -> Lesson:
    """From a line with `captions`, `cast` (`id`, `kind`, `name`, `photos`) and `markup`."""
    scenes = [
        Scene(caption, tuple(member["id"] for member in story["cast"] if photo in member["photos"]))
        for photo, caption in enumerate(story["captions"])
    ]
    return Lesson([Member(m["id"], m["kind"], m["name"]) for m in story["cast"]], scenes, story["markup"])


def album_lesson(record: Record, captions: Sequence[str], sizes: Sequence[tuple[int, int]]) -> Lesson:
    """From an annotated record. The cast is whom the writer would be given, and whoever else the story mentions."""
    story = record.with_story(record.sentences, record.mentions())
    chapter = whole_album(story, captions, sizes, keep=[character.id for character in story.cast if character.mentions])
    return Lesson(chapter.cast, chapter.scenes, [" ".join(part.split()) for part in story.markup])


def roughen(lesson: Lesson, other_captions: Sequence[Sequence[str]], rng: random.Random) -> Lesson:
    """Add the pipeline's noise: imperfect captions, bystanders, missed people, false links and unsure kinds."""
    cast, scenes = list(lesson.cast), []
    for scene, others, (_, mentions) in zip(lesson.scenes, other_captions, lesson.parts(), strict=True):
        caption = rng.choice(others) if others and rng.random() < 0.12 else scene.caption
        if rng.random() < 0.15:
            caption = _PERSON_WORDS.sub(lambda _: rng.choice(("person", "person", "man", "woman", "girl")), caption)
        if rng.random() < 0.1:
            caption = f"{caption.rstrip(' .')} {rng.choice(_CAPTION_TAILS)}"
        shown = [character for character in scene.shown if rng.random() > 0.02]
        if cast and shown and rng.random() < 0.05:
            shown = list(dict.fromkeys([*shown, rng.choice(cast).id]))
        if len(cast) < 8 and rng.random() < (0.15 if shown else 0.04):
            cast.append(Member(-len(cast) - 1, rng.choice(("man", "woman", "man", "woman", "older man", "person"))))
            shown.append(cast[-1].id)
        # Stories are mostly about the largest figures, and those come first at run time.
        mentioned = {character for mention in mentions for character in mention.ids}
        shown.sort(key=lambda character: rng.random() - 0.6 * (character in mentioned))
        scenes.append(Scene(caption, tuple(shown)))
    first_seen = list(dict.fromkeys([c for scene in scenes for c in scene.shown] + [member.id for member in cast]))
    cast.sort(key=lambda member: first_seen.index(member.id))
    return replace(lesson, cast=cast, scenes=scenes)


def tokenize(lesson: Lesson, notation: Notation) -> dict[str, list[int]] | None:
    """`input_ids` and `labels`, or None for a story with more people than the notation has letters."""
    parts = lesson.parts()
    letter_of = dict(zip((member.id for member in lesson.cast), SEEN_LETTERS, strict=False))
    mentioned = dict.fromkeys(i for _, mentions in parts for mention in mentions for i in mention.ids)
    unseen = [character for character in mentioned if character not in letter_of]
    if len(lesson.cast) > len(SEEN_LETTERS) or len(unseen) > len(UNSEEN_LETTERS):
        return None
    letter_of |= dict(zip(unseen, UNSEEN_LETTERS, strict=False))
    input_ids = notation.prompt(lesson.cast, lesson.scenes, letter_of)
    labels = [IGNORED_LABEL] * len(input_ids)
    for number, (scene, (text, mentions)) in enumerate(zip(lesson.scenes, parts, strict=True), 1):
        header, part = notation.header(number, scene, letter_of), notation.part(text, mentions, letter_of)
        input_ids += header + part
        labels += [IGNORED_LABEL] * len(header) + part
    return {"input_ids": input_ids, "labels": labels}
