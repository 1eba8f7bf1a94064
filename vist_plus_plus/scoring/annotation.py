"""How well annotated records agree with gold ones: the measures of the paper's Tables 1, 11 and 12, and ours."""

import itertools
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from vist_plus_plus.record import Record
from vist_plus_plus.scoring.base import Score, precision_and_recall, ratio
from vist_plus_plus.scoring.coref import b_cubed, gold_identities
from vist_plus_plus.visual.boxes import ious

Pairs = Sequence[tuple[Record, Record]]  # predicted, gold
Chains = dict[Any, frozenset[Hashable]]

# The head is the last word before any trailing modifier. `some of the kids` has `kids`, so `of` starts none.
_HEAD = re.compile(r".*?(\w+)\W*?(?:$|['’]s$|,| (?:in|with|from|who|that|at|on) )", re.DOTALL)


def visual_detection(pairs: Pairs) -> Score:
    return _score("visual_detection", pairs, lambda *pair: _found(*_visual_chains(*pair)))


def visual_coreference(pairs: Pairs) -> Score:
    return _score("visual_coreference", pairs, lambda *pair: b_cubed(*_visual_chains(*pair)))


def same_person_pairs(pairs: Pairs) -> Score:
    """Over pairs of appearances. B³ flatters on albums where most people appear once; this does not."""

    def counts(record: Record, gold: Record) -> tuple[int, ...]:
        return _found(
            *(
                {frozenset(p) for p in itertools.combinations(c, 2) if c[p[0]] == c[p[1]]}
                for c in _visual_chains(record, gold)
            )
        )

    return _score("same_person_pairs", pairs, counts)


def mentioned_people_found(pairs: Pairs) -> Score:
    """`recall` of the appearances of characters whom the story mentions, and `figures` found a photo."""
    rows = []
    for record, gold in pairs:
        wanted = {(c.id, place) for c in gold.cast if c.mentions for place in range(len(c.appearances))}
        found = wanted.intersection(gold_identities(record, gold).values())
        rows.append((len(found), len(wanted), sum(len(c.appearances) for c in record.cast), len(record.photos)))
    return Score(
        "mentioned_people_found", rows, lambda a, b, c, d: {"recall": ratio(a, b), "figures": ratio(c, d)}, {"iou": 0.5}
    )


def textual_detection(pairs: Pairs) -> Score:
    return _score("textual_detection", pairs, lambda *pair: _found(*map(_textual_chains, pair)))


def textual_coreference(pairs: Pairs) -> Score:
    return _score("textual_coreference", pairs, lambda *pair: b_cubed(*map(_textual_chains, pair)))


def plural_members(pairs: Pairs) -> Score:
    """How often a mention of several characters gets exactly them, each known by the mentions of it alone."""

    def plurals(record: Record) -> set[Any]:
        chains = _textual_chains(record)
        alone = {i: frozenset(m for m in chains if chains[m] == {i}) for ids in chains.values() for i in ids}
        return {(mention, frozenset(alone[i] for i in ids)) for mention, ids in chains.items() if len(ids) > 1}

    return _score("plural_members", pairs, lambda *pair: _found(*map(plurals, pair)))


def alignment(pairs: Pairs) -> Score:
    """Of the figures that each mention points at, each mention that points at any weighing the same."""

    def counts(record: Record, gold: Record) -> tuple[float, ...]:
        ours, theirs = (
            {
                mention: figures
                for mention, ids in _textual_chains(one).items()
                if (figures := {f for f in seen if seen[f] <= ids})
            }
            for one, seen in zip((record, gold), _visual_chains(record, gold), strict=True)
        )
        shared = {mention: len(ours[mention] & theirs[mention]) for mention in ours if mention in theirs}
        return (
            sum(n / len(ours[m]) for m, n in shared.items()),
            len(ours),
            sum(n / len(theirs[m]) for m, n in shared.items()),
            len(theirs),
        )

    return _score("alignment", pairs, counts)


def multimodal_coreference(pairs: Pairs) -> Score:
    """B³ over the chains of mentioned characters, with mentions and appearances as their elements."""

    def counts(record: Record, gold: Record) -> tuple[float, ...]:
        chains = []
        for one, seen in zip((record, gold), _visual_chains(record, gold), strict=True):
            mentioned = {character.id for character in one.characters if character.mentions}
            chains.append(_textual_chains(one) | {("figure", f): ids for f, ids in seen.items() if ids <= mentioned})
        return b_cubed(*chains)

    return _score("multimodal_coreference", pairs, counts)


def _score(name: str, pairs: Pairs, counts: Callable[[Record, Record], Sequence[float]]) -> Score:
    return Score(name, [counts(*pair) for pair in pairs], precision_and_recall, {"iou": 0.5, "mentions": "head"})


def _found(ours: Any, theirs: Any) -> tuple[int, ...]:
    right = len(set(ours).intersection(theirs))
    return right, len(ours), right, len(theirs)


def _visual_chains(record: Record, gold: Record) -> tuple[Chains, Chains]:
    """Appearances that overlap share a name. Those on one of gold's `ignored` boxes count neither way."""
    identities, ignored = gold_identities(record, gold), (gold.model_extra or {}).get("ignored") or ()
    ours: Chains = {
        identities.get((c.id, place), ("spurious", c.id, place)): frozenset([c.id])
        for c in record.cast
        for place, a in enumerate(c.appearances)
        if (c.id, place) in identities
        or ious(a.box, [i["box"] for i in ignored if i["photo"] == a.photo]).max(initial=0) <= 0.5
    }
    return ours, {(c.id, place): frozenset([c.id]) for c in gold.cast for place in range(len(c.appearances))}


def _textual_chains(record: Record) -> Chains:
    """Each mention under the place of its head word."""
    chains: Chains = {}
    for sentence, (text, found) in enumerate(zip(record.sentences, record.mentions(), strict=True)):
        for start, end, ids in found:
            chains[sentence, head_offset(text, start, end)] = frozenset(ids)
    return chains


def head_offset(text: str, start: int, end: int) -> int:
    head = _HEAD.match(text[start:end])
    return start + (head.start(1) if head else 0)
