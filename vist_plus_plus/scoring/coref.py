"""B³ over character chains, with plural mentions, and the paper's COREF."""

import bisect
import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from vist_plus_plus.errors import VistppError
from vist_plus_plus.record import Record
from vist_plus_plus.scoring.base import Score, check_lengths, precision_and_recall, ratio
from vist_plus_plus.scoring.stories import each, record_of
from vist_plus_plus.visual.boxes import match_boxes

VARIANTS = ("standard", "cai-strube")
Chains = Mapping[Any, frozenset[Hashable]]  # each mention's characters


def character_coref(predictions: Sequence[Any], references: Sequence[Any], variant: str = "standard") -> Score:
    """`precision`, `recall` and `f1`, 0 to 1, over all mentions of all stories.

    A story is marked text, a record, or plain chains: a list of lists of mentions. Marked stories must have the same
    words. In plain chains a repeated mention counts where it first stands, as in the reference scorer; write
    `{"chains": [...], "plurals": True}` to have it stand for all its chains.
    """
    if variant not in VARIANTS:
        raise VistppError(f"the variant of B³ is {' or '.join(VARIANTS)}, not {variant!r}")
    check_lengths(predictions, references)
    rows = []
    pairs = zip(each(predictions, _chains_of), each(references, _chains_of, "reference"), strict=True)
    for number, ((text, response), (other_text, key)) in enumerate(pairs, 1):
        if text != other_text and (response or text) and (key or other_text):
            raise VistppError(
                f"prediction {number}: B³ compares two markings of one text, but its reference's text differs"
            )
        rows.append(b_cubed(response, key) if variant == "standard" else _cai_strube(response, key))
    return Score("character_coref", rows, precision_and_recall, {"variant": variant, "plurals": "union"})


def b_cubed(response: Chains, key: Chains) -> tuple[float, int, float, int]:
    """Summed precision, response mentions, summed recall, key mentions. A plural's chain unites its members' chains."""
    ours, theirs = _members(response), _members(key)
    precision = recall = 0.0
    for (our_ids, their_ids), count in Counter((response[m], key[m]) for m in response if m in key).items():
        our_chain, their_chain = set().union(*(ours[i] for i in our_ids)), set().union(*(theirs[i] for i in their_ids))
        shared = len(our_chain & their_chain)
        precision += count * shared / len(our_chain)
        recall += count * shared / len(their_chain)
    return precision, len(response), recall, len(key)


def _cai_strube(response: Chains, key: Chains) -> tuple[float, int, float, int]:
    """Missed mentions join the response alone. Spurious ones are dropped if alone, else join the key, for precision."""
    members = _members(response)
    spurious = {m: ids for m, ids in response.items() if m not in key and any(len(members[i]) > 1 for i in ids)}
    mapped = {mention: response.get(mention, frozenset([("alone", mention)])) for mention in key}
    wider_key = {**key, **{mention: frozenset([("alone", mention)]) for mention in spurious}}
    return *b_cubed(mapped | spurious, wider_key)[:2], *b_cubed(mapped, key)[2:]


def multimodal_coref(predictions: Sequence[Any], references: Sequence[Any]) -> Score:
    """The paper's COREF, as `coref`, 0 to 1: B³ precision of each story's multimodal chains against gold visual chains.

    A mentioned character's chain has one element for each appearance, and one for each mention. An appearance is the
    gold character whose box it overlaps. A mention is the gold character that its id points at in the photo of its
    sentence. An element that is no gold character scores 0, as any spurious mention does in B³.
    """
    check_lengths(predictions, references)
    pairs = zip(each(predictions, record_of), each(references, record_of, "reference"), strict=True)
    rows = [_multimodal_counts(*pair) for pair in pairs]
    return Score("multimodal_coref", rows, lambda right, given: {"coref": ratio(right, given)}, {"iou": 0.5})


def gold_identities(record: Record, gold: Record) -> dict[tuple[int, int], tuple[int, int]]:
    """For each appearance that overlaps a gold one, that one, both as (id, place among its appearances)."""
    identities: dict[tuple[int, int], tuple[int, int]] = {}
    for photo in {photo for character in gold.cast for photo in character.photos}:
        ours, theirs = (
            {(c.id, place): a.box for c in one.cast for place, a in enumerate(c.appearances) if a.photo == photo}
            for one in (record, gold)
        )
        identities |= {
            list(ours)[a]: list(theirs)[b] for a, b in match_boxes(list(ours.values()), list(theirs.values()))
        }
    return identities


def _multimodal_counts(story: Record, gold: Record) -> tuple[float, int]:
    if story.markup and not story.characters:  # a bare marked story, whose ids are the gold cast's
        story = gold.without_story().with_story(story.sentences, story.mentions())
    elif not story.is_aligned:
        story = story.with_story(story.sentences, story.mentions())
    identities = gold_identities(story, gold)
    right, given = 0.0, 0
    for character in (character for character in story.characters if character.mentions):
        who = [
            (a.photo, identities.get((character.id, place), [None])[0]) for place, a in enumerate(character.appearances)
        ]
        elements = [person for _, person in who] + [dict(who).get(span.sentence) for span in character.mentions]
        right += sum(count**2 for person, count in Counter(elements).items() if person) / len(elements)
        given += len(elements)
    return right, given


def _members(chains: Chains) -> dict[Hashable, set[Any]]:
    members = defaultdict(set)
    for mention, ids in chains.items():
        for character in ids:
            members[character].add(mention)
    return members


def _chains_of(story: Any) -> tuple[str | None, Chains]:
    """The text and the chains. Places are counted without white space and case, which systems treat differently."""
    if isinstance(story, Mapping) and "chains" in story:
        return None, _plain_chains(story["chains"], bool(story.get("plurals")))
    if isinstance(story, list | tuple) and not any(isinstance(part, str) for part in story):
        return None, _plain_chains(story, False)
    record = record_of(story)
    text = "".join(record.sentences)
    solid = [place for place, character in enumerate(text) if not character.isspace()]
    offsets = itertools.accumulate(map(len, record.sentences), initial=0)
    chains: Chains = {
        (bisect.bisect_left(solid, offset + start), bisect.bisect_left(solid, offset + end)): frozenset(ids)
        for offset, part in zip(offsets, record.mentions(), strict=False)
        for start, end, ids in part
    }
    return "".join(text.lower().split()), chains


def _plain_chains(chains: Iterable[Any], plurals: bool) -> Chains:
    found: dict[str, frozenset[Hashable]] = {}
    for number, chain in enumerate(chains):
        if not isinstance(chain, list | tuple | set | frozenset):
            raise VistppError("plain chains are a list of lists of mentions")
        for mention in map(json.dumps, chain):
            if plurals or mention not in found:
                found[mention] = found.get(mention, frozenset()) | {number}
    return found
