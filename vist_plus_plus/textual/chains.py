"""From the resolver's scores for pairs of mentions to ids, with plurals resolved to their members."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

APART, SAME, EARLIER_IS_MEMBER, LATER_IS_MEMBER = range(4)
_SURE_MEMBER = 0.6

PairScores = Mapping[tuple[int, int], np.ndarray]  # (earlier, later) -> the probabilities of the four relations


class Key(NamedTuple):
    """Words that stand for the same person wherever they come: surely for a name, else unless the scores disagree."""

    words: str
    is_sure: bool


def assign_ids(keys: Sequence[Key | None], pairs: PairScores) -> list[tuple[int, ...]]:
    """Each mention's ids, counting from 1 by first mention.

    In a long text only nearby mentions have been scored together. Further apart, those that share a key are joined.
    """
    chain_of = _chains(keys, pairs)
    members = _members(chain_of, pairs)
    number_of: dict[int, int] = {}
    return [
        tuple(sorted(number_of.setdefault(member, len(number_of) + 1) for member in members.get(chain, [chain])))
        for chain in chain_of
    ]


def _chains(keys: Sequence[Key | None], pairs: PairScores) -> list[int]:
    """Put each mention in turn in the chain that it is likeliest, on average, to belong to."""
    neighbours = defaultdict(list)
    for (earlier, later), relations in pairs.items():
        neighbours[later].append((earlier, relations[SAME]))
    chain_of: list[int] = []
    chain_with_key: dict[str, int] = {}
    for mention, key in enumerate(keys):
        votes = defaultdict(list)
        for earlier, same in neighbours[mention]:
            votes[chain_of[earlier]].append(same)
        likelihood, chain = max(((sum(v) / len(v), chain) for chain, v in votes.items()), default=(0, mention))
        namesake = chain_with_key.get(key.words) if key else None
        if key and namesake is not None and (key.is_sure or (likelihood <= 0.5 and namesake not in votes)):
            chain = namesake
        elif likelihood <= 0.5:
            chain = mention
        chain_of.append(chain)
        if key:
            chain_with_key[key.words] = chain
    return chain_of


def _members(chain_of: Sequence[int], pairs: PairScores) -> dict[int, list[int]]:
    """For each chain that stands for two or more others, those others."""
    votes = defaultdict(list)
    for (earlier, later), relations in pairs.items():
        if chain_of[earlier] != chain_of[later]:
            votes[chain_of[later], chain_of[earlier]].append(relations[EARLIER_IS_MEMBER])
            votes[chain_of[earlier], chain_of[later]].append(relations[LATER_IS_MEMBER])
    members = defaultdict(list)
    for (group, member), found in votes.items():
        if sum(found) / len(found) > _SURE_MEMBER:
            members[group].append(member)
    groups = {group: found for group, found in members.items() if len(found) > 1}
    single = {
        group: sorted({leaf for member in found for leaf in groups.get(member, [member]) if leaf not in groups})
        for group, found in groups.items()
    }
    return {group: found for group, found in single.items() if len(found) > 1}
