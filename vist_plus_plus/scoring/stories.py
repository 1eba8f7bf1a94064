"""The shapes in which metrics take a story, and the one form that texts are compared in."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from vist_plus_plus.errors import VistppError
from vist_plus_plus.markup import strip
from vist_plus_plus.record import Record, as_record
from vist_plus_plus.scoring.base import check_lengths

FORM = "lower+split+unmarked"
Converted = TypeVar("Converted")

_SPELLINGS = str.maketrans({"’": "'", "‘": "'", "`": "'", "“": '"', "”": '"', "…": "..."})
_BRACKET_WORDS = {"-lrb-": "(", "-rrb-": ")"}
# Clitics first join their word, so that `ca n't`, `can ' t` and `can't` are one thing, and are then split off.
_LOOSE_CLITIC = re.compile(r" ?n ?' ?t\b| ?' ?(?:s|m|re|ve|ll|d)\b")
_TOKEN = re.compile(r"\[[a-z]+\d?\]|n't\b|'(?:s|m|re|ve|ll|d)\b|\w+?(?=n't\b)|\w+|\S")
_LOOSE_PLACEHOLDER = re.compile(r"\[ ([a-z]+\d?) \]")
_RUN_TOGETHER = re.compile(r"\b(can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b))")


def each(stories: Sequence[Any], convert: Callable[[Any], Converted], what: str = "prediction") -> list[Converted]:
    """Convert each story; an error says which one."""
    if isinstance(stories, str | Mapping):
        raise VistppError(f"give a list of {what}s, not a single one")
    converted = []
    for number, story in enumerate(stories, 1):
        try:
            converted.append(convert(story))
        except VistppError as error:
            raise VistppError(f"{what} {number}: {error}") from None
    return converted


def record_of(story: Any) -> Record:
    """From a marked or plain story, a list of its parts, or a record. A text's lines are its parts."""
    if isinstance(story, str):
        story = story.split("\n")
    if isinstance(story, list | tuple):
        story = {"markup": list(story) or [""]}
    return as_record(story, "")


def text_of(story: Any) -> str:
    """The story without its markup."""
    if isinstance(story, str):
        return strip(story) if "](#" in story else story
    return " ".join(record_of(story).sentences)


def tokens_of(story: Any, normalize: bool = True) -> list[str]:
    """In the form that `FORM` names, or as split at white space."""
    text = text_of(story)
    return (_normalized(text) if normalize else text).split()


def reference_pairs(
    predictions: Sequence[Any], references: Sequence[Any], convert: Callable[[Any], Converted]
) -> tuple[list[Converted], list[list[Converted]]]:
    """Convert each prediction, and its references: one story or a list of stories."""

    def several(stories: Any) -> list[Converted]:
        stories = stories if isinstance(stories, list | tuple) else [stories]
        if not stories:
            raise VistppError("is an empty list")
        return list(map(convert, stories))

    check_lengths(predictions, references)
    return each(predictions, convert), each(references, several, "reference")


def token_pairs(
    predictions: Sequence[Any], references: Sequence[Any], normalize: bool
) -> tuple[list[list[str]], list[list[list[str]]]]:
    return reference_pairs(predictions, references, lambda story: tokens_of(story, normalize))


def form_name(normalize: bool) -> str:
    return FORM if normalize else "whitespace"


@lru_cache(2**15)
def _normalized(text: str) -> str:
    text = " ".join(text.lower().translate(_SPELLINGS).replace("''", '"').split())
    if "'" in text:
        text = _LOOSE_CLITIC.sub(lambda found: found[0].replace(" ", ""), text)
    if "[ " in text:
        text = _LOOSE_PLACEHOLDER.sub(r"[\1]", text)
    for word, bracket in _BRACKET_WORDS.items():
        text = text.replace(word, bracket)
    return " ".join(
        word if word.isalpha() else " ".join(_TOKEN.findall(word)) for word in _RUN_TOGETHER.sub(r"\1 ", text).split()
    )
