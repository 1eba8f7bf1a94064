"""Which words the writer may use for whom.

A mention is one of the phrases that the training stories used for that kind of person, and other words are capitalised
only if they were there. So gender, age and number fit, and no name can be invented.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from more_itertools import triplewise

from sotter_modeling.small.notation import NAME, Lesson, Member
from vist_plus_plus.textual.words import HE_AND_SHE_WORDS, I_WORDS, THEY_WORDS, WE_WORDS
from vist_plus_plus.visual.kinds import CHILD_KINDS, FEMALE_KINDS, MALE_KINDS

SEVERAL, UNSEEN = "several", "unseen"
FEMALE_WORDS = frozenset(
    """she her hers herself woman women girl girls lady ladies mother mothers mom moms mum mommy mama daughter
    daughters sister sisters wife wives bride brides bridesmaid bridesmaids aunt aunts niece grandma
    grandmother granny granddaughter granddaughters girlfriend girlfriends hostess waitress actress queen
    princess gal maid saleswoman""".split()
)
MALE_WORDS = frozenset(
    """he him his himself man men boy boys gentleman gentlemen father fathers dad dads daddy papa son sons brother
    brothers husband husbands groom groomsman groomsmen uncle uncles nephew grandpa grandfather grandson
    grandsons boyfriend waiter king prince guy guys fellow salesman fisherman fishermen""".split()
)
_CHILD_WORDS = frozenset("""boys kids children babies toddlers youngsters little""".split())
_ADULT_WORDS = frozenset("""men women ladies parents adults grandparents newlyweds couple""".split())
POSSESSIVES = frozenset(("my", "our", "his", "her", "their"))
_PRONOUN_WORDS = HE_AND_SHE_WORDS | I_WORDS | WE_WORDS | THEY_WORDS
_INDEFINITE = frozenset(("a", "an", "another", "one", "some", "someone"))
_NEVER_OWNED = _PRONOUN_WORDS | _INDEFINITE | {"the", "its"}
_COUNTS = {
    "two": 2,
    "both": 2,
    "pair": 2,
    "couple": 2,
    "twins": 2,
    "three": 3,
    "trio": 3,
    "four": 4,
    "five": 5,
    "six": 6,
}
_ALSO_CALLED_LIKE = {"older man": "man", "older woman": "woman", "man": "person", "woman": "person"}
_TITLES = frozenset("""I Mom Mum Dad Mommy Daddy Grandma Grandpa Granny Aunt Uncle""".split()) | {NAME}
_PRONOUNS = {
    "man": ["he", "him", "his", "the man"],
    "woman": ["she", "her", "the woman"],
    "boy": ["he", "him", "his", "the boy"],
    "girl": ["she", "her", "the girl"],
    "baby": ["the baby"],
    "person": ["someone", "they", "their"],
    SEVERAL: ["they", "them", "their"],
    UNSEEN: ["I", "me", "my", "we", "us", "our"],
}
_WORD = re.compile(r"[A-Za-z]+")


def collect_vocabulary(lessons: Iterable[Lesson]) -> dict[str, Any]:
    """`phrases` by kind of person, the `capitalised` words that may stand outside a mention, and `stock` trigrams."""
    phrases: dict[str, set[str]] = defaultdict(set, {use: set(words) for use, words in _PRONOUNS.items()})
    outside: Counter[str] = Counter()
    trigrams: Counter[str] = Counter()
    lower_case: set[str] = set()
    for lesson in lessons:
        kinds = {member.id: member.kind for member in lesson.cast}
        for text, mentions in lesson.parts():
            lower_case.update(word for word in _WORD.findall(text) if word.islower())
            trigrams.update(map(" ".join, triplewise(_WORD.findall(text.lower()))))
            for start, end, ids in reversed(mentions):
                phrases[SEVERAL if len(ids) > 1 else kinds.get(ids[0], UNSEEN)].add(text[start:end])
                text = text[:start] + text[end:]
            outside.update(word for word in _WORD.findall(text) if word[0].isupper() and word != NAME)

    def without_capital(phrase: str) -> str | None:
        """The phrase as it stands inside a sentence, or None if it holds a name."""
        first = phrase.split()[0]
        if first not in _TITLES and first.lower() in lower_case:
            phrase = phrase[0].lower() + phrase[1:]
        is_plain = re.fullmatch(r"[A-Za-z' -]+", phrase) and all(
            w.islower() or w in _TITLES for w in _WORD.findall(phrase)
        )
        return phrase if is_plain else None

    return {
        "phrases": {use: sorted(set(filter(None, map(without_capital, found)))) for use, found in phrases.items()},
        "stock": {trigram: count for trigram, count in sorted(trigrams.items()) if count > 2},
        "capitalised": sorted(word for word, count in outside.items() if count > 2 or word.lower() in lower_case),
    }


class Place(NamedTuple):
    """Where in the story a mention stands."""

    introduces: bool = False
    is_owned: bool = False  # after `her` or `Ella's`
    in_clause: bool = False  # its clause has mentioned the same people already
    in_sentence: bool = False  # or its sentence has
    opens_sentence: bool = False
    narrator: frozenset[str] | None = None  # for people who are "I" or "we", those words; for others met before, none


def phrases_for(people: Sequence[Member | None], phrases: Mapping[str, Sequence[str]], place: Place) -> list[str]:
    """What a mention of `people` may say. None is someone unseen."""
    seen = [person for person in people if person]
    if len(people) > 1 or not seen:
        count = len(people) if len(seen) == len(people) else None
        candidates = [phrase for phrase in phrases[SEVERAL if len(people) > 1 else UNSEEN] if NAME not in phrase]
    else:
        count, candidates = None, _phrases_for_one(seen[0], phrases, place.introduces)
    fitting = [phrase for phrase in candidates if _fits(phrase, seen, count)]
    fitting = [phrase for phrase in fitting if _suits(phrase, place)] or fitting
    return [phrase[0].upper() + phrase[1:] for phrase in fitting] if place.opens_sentence else fitting


def _phrases_for_one(person: Member, phrases: Mapping[str, Sequence[str]], introduces: bool) -> list[str]:
    """Someone is introduced by their name if they have one, and never as `he` or `she`."""
    kind: str | None = person.kind
    candidates = [NAME]
    while kind:
        candidates += phrases.get(kind, ())
        kind = _ALSO_CALLED_LIKE.get(kind)
    if person.name is None or introduces:
        candidates = [phrase for phrase in candidates if (NAME in phrase) == (person.name is not None)]
    # The training stories now and then give a whole group the id of one person.
    unfit = set(phrases[SEVERAL]) | {
        phrase for phrase in candidates if re.search(r"^its |[^is]s$|^a (group|crowd)", phrase)
    }
    if person.kind in ("person", "baby") and not introduces:
        unfit -= THEY_WORDS
    return [
        phrase
        for phrase in candidates
        if (NAME in phrase or phrase not in unfit) and not (introduces and phrase in HE_AND_SHE_WORDS)
    ]


def _suits(phrase: str, place: Place) -> bool:
    words = phrase.lower().split()
    if place.narrator is not None and (
        words[0] not in place.narrator if place.narrator else words[0] in I_WORDS | WE_WORDS
    ):
        return False
    if place.is_owned:
        return words[0] not in _NEVER_OWNED
    if place.in_sentence:  # a second noun would read as a second person
        return words[0] in _PRONOUN_WORDS and not (place.in_clause and phrase in ("him", "them", "me", "us"))
    return place.narrator is None or words[0] not in _INDEFINITE


def _fits(phrase: str, people: Sequence[Member], count: int | None) -> bool:
    words = set(_WORD.findall(phrase.lower()))
    kinds = {person.kind for person in people}
    return not (
        (words & FEMALE_WORDS and not kinds.issubset(FEMALE_KINDS))
        or (words & MALE_WORDS and not kinds.issubset(MALE_KINDS))
        or (count and words & _CHILD_WORDS and not kinds.issubset(CHILD_KINDS))
        or (count and words & _ADULT_WORDS and kinds.intersection(CHILD_KINDS))
        or (count and any(_COUNTS.get(word, count) != count for word in words))
    )
