"""A character's apparent kind (man, girl, ...), from what each of its appearances suggests."""

from collections.abc import Mapping, Sequence

FEMALE_KINDS = ("woman", "girl", "older woman")
MALE_KINDS = ("man", "boy", "older man")
CHILD_KINDS = ("boy", "girl", "baby")
LIMB = "limb"  # a hand or a leg, which detectors take for a person
_SURE = 0.7


def kind_of(appearances: Sequence[Mapping[str, float]]) -> str | None:
    """`person` where the gender is unsure, so that no story guesses it. None where nothing was estimated."""
    known = [kinds for kinds in appearances if kinds]
    if not known:
        return None
    total = {kind: sum(kinds[kind] for kinds in known) for kind in known[0]}
    if total["baby"] > len(known) / 2:
        return "baby"
    female, male = (sum(total[kind] for kind in kinds) for kinds in (FEMALE_KINDS, MALE_KINDS))
    if max(female, male) < _SURE * (female + male):
        return "person"
    return max(FEMALE_KINDS if female > male else MALE_KINDS, key=total.__getitem__)
