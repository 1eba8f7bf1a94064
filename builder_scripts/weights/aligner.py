"""Fit the aligner, and print its cross-validated score: `python -m builder_scripts.weights.aligner DATA OUT`."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from builder_scripts.weights.command import run
from builder_scripts.weights.fitting import FOLDS, fit_weights
from vist_plus_plus.align import Rounds, align, pair_features, textual_chains, with_rivals
from vist_plus_plus.audit import given_chains
from vist_plus_plus.record import Record
from vist_plus_plus.scoring import annotation
from vist_plus_plus.sources import read_source
from vist_plus_plus.textual.reading import Reading, Story
from vist_plus_plus.textual.resolver import Resolver

ROUNDS = 2

Example = tuple[Record, Reading]  # gold, and its textual chains under ids of their own


def fit(examples: Sequence[Example]) -> Rounds:
    features, labels, importance = [], [], []
    for gold, reading in examples:
        chains = textual_chains(gold, reading)
        if not (chains.ids and gold.cast):
            continue
        mentions_of = {
            character.id: character.mentions
            for character in gold.with_story(gold.sentences, reading.mentions).characters
        }
        same = np.array([[mentions_of[chain] == character.mentions for character in gold.cast] for chain in chains.ids])
        # Each mention should weigh about the same, however many figures it points at.
        mentions = (chains.alone + chains.shared / 2).sum(1, keepdims=True)
        importance.append(np.sqrt(mentions / np.where(same, same.sum(1, keepdims=True), 1)).ravel())
        features.append(pair_features(gold, chains))
        labels.append(same.ravel())
    rounds: list[dict[str, float]] = []
    for _ in range(ROUNDS):
        flat = [{name: values.ravel() for name, values in with_rivals(own, rounds).items()} for own in features]
        rounds.append(fit_weights(flat, np.concatenate(labels).astype(float), 3, np.concatenate(importance)))
    return rounds


def train(data: Path, out: Path) -> None:
    gold = read_source(data / "vist/grounded_dev.jsonl")
    readings = Resolver()([Story(record.sentences, given_chains(record).mentions()) for record in gold])
    examples = list(zip(gold, readings, strict=True))
    (out / "aligner.json").write_text(json.dumps(fit(examples), indent=1), "utf-8")

    albums = sorted({str(record.album_id) for record in gold})
    pairs = []
    for fold in range(FOLDS):
        rounds = fit([example for example in examples if example[0].album_id not in albums[fold::FOLDS]])
        pairs += [
            (align(record, own, "learned", rounds), record)
            for record, own in examples
            if record.album_id in albums[fold::FOLDS]
        ]
    print("learned", json.dumps(annotation.alignment(pairs).to_dict()))
    print(
        "dot",
        json.dumps(annotation.alignment([(align(record, own, "dot"), record) for record, own in examples]).to_dict()),
    )


if __name__ == "__main__":
    run(train, __doc__)
