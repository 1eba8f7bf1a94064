"""What `sotter-small` writes for the albums, none of which it was trained on."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import peak_gigabytes
from sotter_modeling.small.vocabulary import FEMALE_WORDS, MALE_WORDS
from sotter_modeling.telling import Storyteller
from vist_plus_plus import scoring
from vist_plus_plus.progress import progress
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.record import Record, as_record
from vist_plus_plus.scoring.coref import gold_identities
from vist_plus_plus.sources import read_source
from vist_plus_plus.visual.kinds import FEMALE_KINDS, MALE_KINDS

NAMED_ALBUMS = 10


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    albums, teller = read_source(data / "vist/albums.jsonl"), Storyteller(recipe=recipe)
    stories = list(progress(teller.tell_all(albums), "albums", len(albums)))
    gigabytes = peak_gigabytes()
    # The last of the cast is the one whom the writer is least likely to mention unasked.
    named = [
        teller.tell(story, {story.cast[-1].id: "Quinn"}) for story in [s for s in stories if s.cast][:NAMED_ALBUMS]
    ]
    return measure(stories, read_source(data / "vist/grounded_dev.jsonl")) | {
        "name_used": np.mean(["Quinn" in "".join(story.sentences) for story in named]),
        "gigabytes": gigabytes,
    }


def measure(stories: Sequence[Record], gold: Sequence[Record]) -> dict[str, Any]:
    labelled = {tuple(record.photos): record for record in gold}
    pairs = [(story, labelled[tuple(story.photos)]) for story in stories if tuple(story.photos) in labelled]
    fits = [fit for pair in pairs for fit in _gendered_words_fit(*pair)]
    richness, grounding = scoring.character_richness(stories), scoring.character_grounding(stories)
    return {
        "well_formed": np.mean([all(as_record(story.to_dict()).sentences) for story in stories]),
        "words": scoring.readability(stories)["words"],
        **{name: richness[name] for name in ("characters", "mentions")},
        **{name: grounding[name] for name in ("grounded", "grounded_or_empty")},
        "gender_fits": np.mean(fits),
        "gendered_words": len(fits),
        "repetition": scoring.inter_story_repetition(stories)["repetition"],
        "repetition_normalized": scoring.inter_story_repetition(stories, normalize=True)["repetition"],
        "coref": scoring.multimodal_coref(*zip(*pairs, strict=True))["coref"],
    }


def _gendered_words_fit(story: Record, gold: Record) -> Iterator[bool]:
    """For each gendered mention of one person: whether it fits the gold kind, in that photo or else in their first."""
    identities, kinds = gold_identities(story, gold), {character.id: character.kind for character in gold.cast}
    for character in story.cast:
        known = {
            a.photo: kinds[identities[character.id, place][0]]
            for place, a in enumerate(character.appearances)
            if (character.id, place) in identities
        }
        for photo, (text, mentions) in enumerate(zip(story.sentences, story.mentions(), strict=True)):
            kind = known.get(photo, next(iter(known.values()), None))
            for start, end, _ in (mention for mention in mentions if mention.ids == (character.id,)):
                words = set(re.findall("[a-z]+", text[start:end].lower()))
                if words & (FEMALE_WORDS | MALE_WORDS) and kind in FEMALE_KINDS + MALE_KINDS:
                    yield bool(words & FEMALE_WORDS) == (kind in FEMALE_KINDS)
