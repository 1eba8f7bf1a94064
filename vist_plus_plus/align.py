"""Align textual chains with visual chains (paper 2.1.3)."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from vist_plus_plus.linear import best_other, logits
from vist_plus_plus.markup import Mention
from vist_plus_plus.record import Record
from vist_plus_plus.shipped import WEIGHTS
from vist_plus_plus.textual.reading import Reading, Traits
from vist_plus_plus.textual.words import I_WORDS, WE_WORDS
from vist_plus_plus.visual.boxes import areas
from vist_plus_plus.visual.kinds import CHILD_KINDS, FEMALE_KINDS, MALE_KINDS
from vist_plus_plus.visual.link import match_above

# Logits. A chain's best figure is worth taking at lower odds than a group's further members.
_FIRST_FIGURE, _FURTHER_FIGURE = -1.75, -1.0


Rounds = Sequence[Mapping[str, float]]  # the weights of each round of scoring


class TextualChains(NamedTuple):
    """Arrays with a row a chain, in the order of `ids`."""

    ids: list[int]
    alone: np.ndarray  # [chains, sentences]: mentions of this chain alone
    shared: np.ndarray  # [chains, sentences]: plurals that it is a member of
    traits: np.ndarray  # [chains, 3], as in `Traits`
    narrator: np.ndarray  # [chains, 2]: whether it says "I", and "we"


def align(record: Record, reading: Reading, method: str = "learned", rounds: Rounds | None = None) -> Record:
    """`record` with `reading`'s mentions under the ids of its cast. Whoever matches nobody gets the next free id."""
    chains, cast = textual_chains(record, reading), record.cast
    pairs: list[tuple[int, int]] = []
    if chains.ids and cast:
        if method == "dot":
            pairs = match_above((chains.alone + chains.shared > 0).astype(int) @ (_prominence(record) > 0).T, 0)
        else:
            *earlier, last = rounds or _shipped_rounds()
            pairs = _match(logits(with_rivals(pair_features(record, chains), earlier), last), chains.traits[:, 2] > 0.5)
    ids = defaultdict(list)
    for chain, character in pairs:
        ids[chains.ids[chain]].append(cast[character].id)
    last_id = max((character.id for character in cast), default=0)
    ids.update({chain: [number] for number, chain in enumerate((c for c in chains.ids if c not in ids), last_id + 1)})
    mentions = [
        [Mention(start, end, tuple(sorted({i for chain in own for i in ids[chain]}))) for start, end, own in part]
        for part in reading.mentions
    ]
    return record.model_copy(update={"characters": cast}).with_story(record.sentences, mentions)


def textual_chains(record: Record, reading: Reading) -> TextualChains:
    found = [(sentence, mention) for sentence, part in enumerate(reading.mentions) for mention in part]
    row_of = {chain: row for row, chain in enumerate(dict.fromkeys(i for _, mention in found for i in mention.ids))}
    alone, shared = np.zeros((2, len(row_of), len(record.sentences)))
    traits, narrator = np.zeros((len(row_of), 3)), np.zeros((len(row_of), 2))
    for (sentence, (start, end, ids)), own in zip(found, reading.traits or [Traits()] * len(found), strict=True):
        rows, words = [row_of[chain] for chain in ids], record.sentences[sentence][start:end].lower()
        (alone if len(rows) == 1 else shared)[rows, sentence] += 1
        if len(rows) == 1:
            traits[rows] += own
            narrator[rows] += (words in I_WORDS, words in WE_WORDS)
    counts = alone.sum(1, keepdims=True)
    # A chain that is only ever part of a plural is "the rest of them".
    traits = np.where(counts > 0, traits / counts.clip(1), Traits(plural=1))
    return TextualChains(list(row_of), alone, shared, traits, narrator > 0)


def pair_features(record: Record, chains: TextualChains) -> dict[str, np.ndarray]:
    """Evidence that a textual chain is a visual one, each [textual chains, cast]."""
    prominence = _prominence(record)  # [cast, photos]
    shown = (prominence > 0).astype(float)
    people = shown.sum(0)
    said = (chains.alone > 0) + 0.5 * (chains.shared > 0) * (chains.alone == 0)
    together, chances = said @ shown.T, (said @ (people > 0)).clip(0.5)[:, None]
    female, child, plural = chains.traits.T[:, :, None]
    says_i, says_we = chains.narrator.T[:, :, None]
    is_female = np.array([(c.kind in FEMALE_KINDS) - (c.kind in MALE_KINDS) for c in record.cast])
    is_child = np.array([(c.kind not in (None, "person")) * (1 if c.kind in CHILD_KINDS else -1) for c in record.cast])
    share, size = together / chances, said @ prominence.T / together.clip(0.5)
    features = {
        "together": np.log1p(together),
        "ever_together": together > 0,
        "share": share,
        "size": size,
        "first_mention": shown.T[(said > 0).argmax(1)],
        "crowding": said @ (shown * np.log(people.clip(1))).T / together.clip(0.5),
        "recurs": np.log(shown.sum(1)),
        "gender": (2 * female - 1) * is_female * (1 - plural),
        "gender_clash": np.minimum(0, (2 * female - 1) * is_female) * (1 - plural),
        "age_clash": np.minimum(0, (2 * child - 1) * is_child),
        "plural": plural,
        "says_i": says_i,
        "says_we": says_we,
        "only_member": (chains.alone.sum(1) == 0)[:, None],
    }
    features |= {f"plural_{name}": plural * features[name] for name in ("share", "size", "crowding")}
    features["narrator_recurs"] = (says_i | says_we) * features["recurs"]
    return {name: np.broadcast_to(values, together.shape).astype(float) for name, values in features.items()}


def with_rivals(features: dict[str, np.ndarray], earlier: Rounds) -> dict[str, np.ndarray]:
    """Add how much other chains wanted each figure, and this chain other figures, in the rounds so far."""
    for weights in earlier:
        likelihood, plural = expit(logits(features, weights)), features["plural"]
        figure = best_other(likelihood.T).T
        rivals = {
            "rival_chain": best_other(likelihood),
            "rival_figure": figure * (1 - plural),
            "fellow": figure * plural,
        }
        features = features | rivals
    return features


def _match(scores: np.ndarray, is_plural: np.ndarray) -> list[tuple[int, int]]:
    """Each chain takes one figure, by the Hungarian algorithm. Groups then share out the figures left."""
    pairs = match_above(scores, _FIRST_FIGURE)
    left = np.where(is_plural[:, None], scores, -np.inf)
    left[:, [character for _, character in pairs]] = -np.inf
    return pairs + [
        (int(own.argmax()), character) for character, own in enumerate(left.T) if own.max() > _FURTHER_FIGURE
    ]


def _prominence(record: Record) -> np.ndarray:
    """[cast, photos]: a figure's side over that of the photo's largest; 0 where absent."""
    sides = np.zeros((len(record.cast), len(record.sentences)))
    for row, character in enumerate(record.cast):
        for appearance in character.appearances:
            sides[row, appearance.photo] = areas(appearance.box)[0] ** 0.5
    return sides / sides.max(0).clip(1e-9)


@cache
def _shipped_rounds() -> Rounds:
    return json.loads((WEIGHTS / "aligner/aligner.json").read_text("utf-8"))
