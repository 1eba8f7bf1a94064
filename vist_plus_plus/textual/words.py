"""Split a story into words, so that cased text and VIST's `did n't [male] 's` come out alike."""

import re
from collections.abc import Sequence
from typing import NamedTuple

I_WORDS = frozenset(("i", "me", "my", "mine", "myself"))
WE_WORDS = frozenset(("we", "us", "our", "ours", "ourselves"))
HE_AND_SHE_WORDS = frozenset(("he", "him", "his", "himself", "she", "her", "hers", "herself"))
THEY_WORDS = frozenset(("they", "them", "their", "themselves"))
PRONOUNS = I_WORDS | WE_WORDS | HE_AND_SHE_WORDS | THEY_WORDS | {"you", "your"}

_WORD = re.compile(
    r"\[[a-z]+\d?\]|n['’]t\b|['’](?:s|m|re|ve|ll|d)\b|\w+?(?=n['’]t\b)|\w[\w\u0300-\u036f]*|``|''|\S", re.I
)
_ONE_SPELLING = {"``": '"', "''": '"', "“": '"', "”": '"'}
_LONGEST = 40


class Word(NamedTuple):
    sentence: int
    start: int
    end: int
    text: str


def split_words(sentences: Sequence[str]) -> list[Word]:
    return [
        Word(index, *found.span(), _ONE_SPELLING.get(found[0], found[0][:_LONGEST].replace("’", "'")))
        for index, sentence in enumerate(sentences)
        for found in _WORD.finditer(sentence)
    ]
