"""What the textual stage takes and gives."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from vist_plus_plus.markup import Mention


class Traits(NamedTuple):
    """How likely it is that a mention stands for a female, for a child, and for several people."""

    female: float = 0.5
    child: float = 0.5
    plural: float = 0.5


class Reading(BaseModel):
    """A story's mentions, a list a sentence, and the traits of each in turn. With `failure`, there are none."""

    mentions: list[list[Mention]]
    traits: list[Traits] = []
    failure: str | None = None


class Story(NamedTuple):
    sentences: Sequence[str]
    mentions: Sequence[Sequence[Mention]] | None = None  # kept as given


class Reader(Protocol):
    def __call__(self, stories: Sequence[Story]) -> list[Reading]: ...
