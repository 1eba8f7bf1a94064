"""Fit the aligner, and print its cross-validated score: `python -m builder_scripts.weights.aligner DATA OUT`."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file

from builder_scripts.weights.command import read_lines, run
from builder_scripts.weights.fitting import FOLDS, minimise
from builder_scripts.weights.siglip_words import embed_phrases
from vist_plus_plus import markup
from vist_plus_plus.align import align
from vist_plus_plus.align.beliefs import beliefs_alone, left_by_rivals, odds_of
from vist_plus_plus.align.evidence import textual_chains
from vist_plus_plus.align.learned import Aligner, Features
from vist_plus_plus.annotate import Annotator
from vist_plus_plus.audit import given_chains
from vist_plus_plus.record import Record
from vist_plus_plus.scoring import annotation
from vist_plus_plus.sources import read_source
from vist_plus_plus.textual.reading import Reading, Story
from vist_plus_plus.textual.resolver import Resolver
from vist_plus_plus.textual.words import PRONOUNS, split_words
from vist_plus_plus.visual.cast import looks_of

ROUNDS = 4  # of fitting, and of working out again what rivals leave free
PENALTY = 0.7
BASE_RATES = ("bias", "plural", "seen", "several", "many", "plural_seen", "plural_several", "plural_many")
WORD_SCALE = 50  # brings resemblance to the size of the other features
MODIFIERS = ("old", "young", "little", "elderly", "mr", "mrs")
LOOK_LIKE_NOTHING = """one two three four five six all both some many most few several other others another each rest
    someone somebody anyone everyone everybody those these who"""


class Example(NamedTuple):
    gold: Record
    given: Record  # its cast, with our estimate of each one's kind
    reading: Reading  # its textual chains, under ids of their own
    looks: np.ndarray | None


class Lesson(NamedTuple):
    figures: Features
    counts: Features
    same: np.ndarray  # [chains, cast]
    importance: np.ndarray  # [chains]


def word_vectors(data: Path) -> dict[str, np.ndarray]:
    """For the common nouns that head a mention in two or more training stories. A name says nothing of looks."""
    heads: Counter[str] = Counter()
    for story in read_lines(data / "stories/labelled_train.jsonl") + read_lines(data / "stories/written.jsonl"):
        parts = map(markup.parse, story["markup"])
        heads.update({split_words([text[m.start : m.end]])[-1].text for text, found in parts for m in found})
    nouns = {word for word, count in heads.items() if count > 1 and word.islower() and word.isalpha()}
    words = sorted(nouns.union(MODIFIERS) - PRONOUNS - set(LOOK_LIKE_NOTHING.split()))
    vectors = embed_phrases([f"a photo of the {word}." for word in words])
    return dict(zip(words, (WORD_SCALE * (vectors - vectors.mean(0))).astype(np.float16), strict=True))


def read_examples(data: Path) -> list[Example]:
    gold = read_source(data / "vist/grounded_dev.jsonl")
    given = list(map(given_chains, gold))
    readings = Resolver()([Story(record.sentences, record.mentions()) for record in given])
    seen = Annotator().with_findings(record.without_story() if record.cast else record for record in given)
    return [
        Example(truth, own.model_copy(update={"characters": album.cast}), reading, looks_of(album, findings))
        for truth, own, reading, (album, findings) in zip(gold, given, readings, seen, strict=True)
    ]


def lesson_of(example: Example, aligner: Aligner) -> Lesson:
    gold, chains = example.gold, textual_chains(example.given, example.reading)
    mentions_of = {c.id: c.mentions for c in gold.with_story(gold.sentences, example.reading.mentions).characters}
    same = np.array([[mentions_of[chain] == character.mentions for character in gold.cast] for chain in chains.ids])
    importance = np.sqrt((chains.alone + chains.shared / 2).sum(1))
    return Lesson(*aligner.features(example.given, chains, example.looks), same, importance)


def fit(examples: Sequence[Example], aligner: Aligner) -> Aligner:
    """Maximise the likelihood of each chain's figures, among those that its rivals are expected to leave."""
    lessons = [lesson_of(one, aligner) for one in examples if one.gold.cast and any(one.reading.mentions)]
    largest = max(lesson.same.shape[1] for lesson in lessons)

    def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([np.pad(a, [(0, 0), (0, largest - a.shape[1]), (0, 0)][: a.ndim]) for a in arrays])

    figures = joined([np.stack(list(lesson.figures.values()), -1) for lesson in lessons])  # [chains, cast, features]
    counts = np.concatenate([np.stack(list(lesson.counts.values()), -1) for lesson in lessons])  # [chains, 4, features]
    same, free = joined([one.same for one in lessons]), joined([np.ones(one.same.shape) for one in lessons])
    count, importance = np.eye(4)[same.sum(1).clip(0, 3)], np.concatenate([one.importance for one in lessons])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, count_scores = figures @ weights[: figures.shape[2]], counts @ weights[figures.shape[2] :]
        beliefs = beliefs_alone(odds_of(scores) * free, np.exp(count_scores))
        gradients = [
            np.tensordot(importance[:, None] * errors, table)
            for errors, table in ((beliefs.figures - same, figures), (beliefs.counts - count, counts))
        ]
        surprise = beliefs.log_total - (scores * same).sum(1) - (count_scores * count).sum(1)
        return importance @ surprise, np.hstack(gradients)

    penalties = {name: PENALTY / (20 if name in BASE_RATES else 1) for name in lessons[0].figures | lessons[0].counts}
    for _ in range(ROUNDS):
        aligner = aligner._replace(weights=minimise(loss, penalties))
        free = joined([left_by_rivals(aligner.odds(one.figures), aligner.odds(one.counts)) for one in lessons])
    return aligner


def cross_validate(examples: Sequence[Example], unfitted: Aligner) -> None:
    albums = sorted({str(example.gold.album_id) for example in examples})
    pairs: dict[str, list[tuple[Record, Record]]] = {"learned": [], "dot": []}
    for held_out in (albums[fold::FOLDS] for fold in range(FOLDS)):
        aligner = fit([example for example in examples if example.gold.album_id not in held_out], unfitted)
        for gold, given, reading, looks in (example for example in examples if example.gold.album_id in held_out):
            for method, own in pairs.items():
                own.append((align(given, reading, method, looks, aligner), gold))
    for method, own in pairs.items():
        print(method, json.dumps(annotation.alignment(own).to_dict()))


def train(data: Path, out: Path) -> None:
    words = word_vectors(data)
    save_file(words, out / "words.safetensors")
    examples, unfitted = read_examples(data), Aligner({}, words)
    (out / "aligner.json").write_text(json.dumps(fit(examples, unfitted).weights, indent=1), "utf-8")
    cross_validate(examples, unfitted)


if __name__ == "__main__":
    run(train, __doc__)
