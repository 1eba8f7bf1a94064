"""What speaks for a textual chain being a figure, and for how many figures it is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vist_plus_plus.record import Record
from vist_plus_plus.textual.reading import Reading, Traits
from vist_plus_plus.textual.words import I_WORDS, WE_WORDS, split_words
from vist_plus_plus.visual.boxes import areas
from vist_plus_plus.visual.kinds import FEMALE_KINDS, MALE_KINDS

_TWO_WORDS = frozenset("two both couple pair duo twins parents grandparents newlyweds lovebirds".split())
_CROWD_WORDS = frozenset(
    """everyone everybody people crowd crowds guests audience fans spectators visitors attendees others many lot lots
    tons hundreds thousands""".split()
)
# For a chain of no figure, one, two, and more.
_SEEN, _SEVERAL, _TWO, _MANY = np.array([[0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 1, 0], [0, 0, 0, 1]])
_LARGEST_CAST = 20  # casts larger than any that was fitted on count as this large


class TextualChains(NamedTuple):
    """Each with a row a chain, in the order of `ids`."""

    ids: list[int]
    alone: np.ndarray  # [chains, sentences]: mentions of this chain alone
    shared: np.ndarray  # [chains, sentences]: plurals that it is a member of
    traits: np.ndarray  # [chains, 3], as in `Traits`
    words: list[list[str]]  # of its own mentions, in lower case

    def say(self, words: frozenset[str]) -> np.ndarray:
        """[chains, 1]"""
        return np.array([[not words.isdisjoint(own)] for own in self.words])


def textual_chains(record: Record, reading: Reading) -> TextualChains:
    found = [(sentence, mention) for sentence, part in enumerate(reading.mentions) for mention in part]
    row_of = {chain: row for row, chain in enumerate(dict.fromkeys(i for _, mention in found for i in mention.ids))}
    alone, shared = np.zeros((2, len(row_of), len(record.sentences)))
    traits, words = np.zeros((len(row_of), 3)), [list[str]() for _ in row_of]
    for (sentence, (start, end, ids)), own in zip(found, reading.traits or [Traits()] * len(found), strict=True):
        rows = [row_of[chain] for chain in ids]
        (alone if len(rows) == 1 else shared)[rows, sentence] += 1
        if len(rows) == 1:
            traits[rows] += own
            words[rows[0]] += [word.text.lower() for word in split_words([record.sentences[sentence][start:end]])]
    counts = alone.sum(1, keepdims=True)
    # A chain that is only ever part of a plural is "the rest of them".
    traits = np.where(counts > 0, traits / counts.clip(1), Traits(plural=1))
    return TextualChains(list(row_of), alone, shared, traits, words)


def figure_features(record: Record, chains: TextualChains, resemblance: np.ndarray) -> dict[str, np.ndarray]:
    """Each [chains, cast]."""
    prominence = prominence_of(record)  # [cast, photos]
    shown = (prominence > 0).astype(float)
    people = shown.sum(0)
    said = np.where(chains.alone > 0, 1, 0.5 * (chains.shared > 0))
    together = said @ shown.T
    female, _, plural = chains.traits.T[:, :, None]
    is_female = np.array([(c.kind in FEMALE_KINDS) - (c.kind in MALE_KINDS) for c in record.cast])
    gender = (2 * female - 1) * (1 - plural) * is_female
    size = said @ prominence.T / together.clip(0.5)
    crowding = said @ (shown * np.log(people.clip(1))).T / together.clip(0.5)
    features = {
        "bias": 1,
        "plural": plural,
        "together": np.log1p(together),
        "share_of_mentions": together / (said @ (people > 0)).clip(0.5)[:, None],
        "share_of_appearances": (said > 0) @ shown.T / shown.sum(1),
        "first_mention": shown.T[(said > 0).argmax(1)],
        "recurs": np.log(shown.sum(1)),
        "size": size,
        "crowding": crowding,
        "plural_size": plural * size,
        "plural_crowding": plural * crowding,
        "gender": gender,
        "gender_clash": np.minimum(0, gender),
        "resemblance": resemblance,
    }
    return {name: np.broadcast_to(values, together.shape) for name, values in features.items()}


def count_features(record: Record, chains: TextualChains) -> dict[str, np.ndarray]:
    """Each [chains, 4]: for no figure, one, two, and more."""
    plural = chains.traits[:, 2:]
    features = {
        "seen": _SEEN,
        "several": _SEVERAL,
        "many": _MANY,
        "plural_seen": plural * _SEEN,
        "plural_several": plural * _SEVERAL,
        "plural_many": plural * _MANY,
        "says_i": chains.say(I_WORDS) * _SEEN,
        "says_we": chains.say(WE_WORDS) * _SEEN,
        "says_two": chains.say(_TWO_WORDS) * _TWO,
        "says_crowd": chains.say(_CROWD_WORDS) * _SEEN,
        "member": chains.shared.any(1, keepdims=True) * _SEEN,
        "only_member": ~chains.alone.any(1, keepdims=True) * _SEEN,
        "cast": np.log(min(len(record.cast), _LARGEST_CAST)) * _SEEN,
    }
    return {name: np.broadcast_to(values, (len(plural), 4)) for name, values in features.items()}


def resemblance_of(
    words: Sequence[Sequence[str]], looks: np.ndarray | None, vectors: Mapping[str, np.ndarray]
) -> np.ndarray:
    """[chains, cast]: how much more than the rest of the cast each looks like "the bride" or "the baby"."""
    if looks is None:
        return np.zeros((len(words), 1))
    nothing = [np.zeros(looks.shape[1])]
    meanings = np.array([np.mean([vectors[word] for word in own if word in vectors] or nothing, 0) for own in words])
    return np.asarray(meanings @ (looks - looks.mean(0)).T)


def prominence_of(record: Record) -> np.ndarray:
    """[cast, photos]: a figure's side over that of the photo's largest; 0 where absent."""
    sides = np.zeros((len(record.cast), len(record.sentences)))
    for row, character in enumerate(record.cast):
        for appearance in character.appearances:
            sides[row, appearance.photo] = areas(appearance.box)[0] ** 0.5
    return sides / sides.max(0).clip(1e-9)
