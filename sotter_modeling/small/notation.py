"""The short notation in which the writer reads an album and writes its story.

    People: A woman NAME, B man
    1 a couple cuts a cake | A B
    Story:
    1 A B: [ A NAME] fed [ A her] [ B husband] while [ U the guests] cheered.

Ids come before the words, so that decoding knows whom the words must fit. Letters from U on are people who are never
seen. Users' names never reach the model: it writes NAME.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

from vist_plus_plus.markup import Mention, parse

SEEN_LETTERS = "ABCDEFGHJKLMNOPQRST"  # without I, which is a word
UNSEEN_LETTERS = "UVWXYZ"
NAME = "NAME"
END_OF_PROMPT = "Story:\n"
CAPTION_WORDS = 24

_PREAMBLE = re.compile(
    r"^(in )?(this|the) (image|picture|photo),? (we can see|i can see|shows|depicts|there is|there are|is of|is) "
    r"|^an? (\w+ ){0,3}(image|picture|photo|photograph) of "
)


@dataclass(frozen=True)
class Member:
    """One of the people whom the writer may mention."""

    id: int
    kind: str = "person"
    name: str | None = None


@dataclass(frozen=True)
class Scene:
    """One photo as the writer knows it. `shown` holds ids, the most prominent first."""

    caption: str
    shown: tuple[int, ...] = ()


@dataclass(frozen=True)
class Lesson:
    """An album as the writer sees it, and the marked story that it should learn to write."""

    cast: list[Member]
    scenes: list[Scene]
    markup: list[str]

    def parts(self) -> list[tuple[str, list[Mention]]]:
        """Each part's text and mentions, with NAME for the names of the cast."""
        names = [re.escape(member.name) for member in self.cast if member.name]
        pattern = re.compile(rf"\b(?:{'|'.join(names)})\b" if names else "(?!)")
        return [parse(pattern.sub(NAME, part)) for part in self.markup]


def plain_caption(caption: str) -> str:
    """Bring people's and models' captions to one form: the first sentence, in lower-case words."""
    first = re.split(r"(?<=[a-z]{3})[.!?] ", caption.strip().lower())[0]
    words = re.findall(r"[a-z0-9]+(?:['-][a-z0-9]+)*", _PREAMBLE.sub("", re.sub(r"\[\w+\]| (?='s)", "", first)))
    return " ".join(words[:CAPTION_WORDS])


class Notation:
    """Turns casts, scenes and marked parts into the writer's tokens."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.tokenizer = tokenizer
        self.open, self.open_tight, self.close, self.end_of_part = (self._token(t) for t in (" [", "[", "]", "\n"))
        self.full_stop = self._token(".")
        self.letters = {letter: self._token(f" {letter}") for letter in SEEN_LETTERS + UNSEEN_LETTERS}

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def prompt(self, cast: Sequence[Member], scenes: Sequence[Scene], letter_of: dict[int, str]) -> list[int]:
        people = ",".join(f" {letter_of[m.id]} {m.kind}{f' {NAME}' if m.name else ''}" for m in cast)
        photos = "".join(
            f"{number} {plain_caption(scene.caption)} |{_letters(scene, letter_of)}\n"
            for number, scene in enumerate(scenes, 1)
        )
        return self.encode(f"People:{people}\n{photos}{END_OF_PROMPT}")

    def header(self, number: int, scene: Scene, letter_of: dict[int, str]) -> list[int]:
        return self.encode(f"{number}{_letters(scene, letter_of)}:")

    def mention(self, letters: Sequence[str], words: str, after_space: bool = True) -> list[int]:
        ids = [self.letters[letter] for letter in sorted(letters)]
        return [self.open if after_space else self.open_tight, *ids, *self.encode(f" {words}"), self.close]

    def part(self, text: str, mentions: Sequence[Mention], letter_of: dict[int, str]) -> list[int]:
        tokens, position, text = [], 0, f" {text}"
        for start, end, ids in mentions:
            before = text[position : start + 1]
            tokens += self.encode(before.removesuffix(" "))
            tokens += self.mention([letter_of[i] for i in ids], text[start + 1 : end + 1], before.endswith(" "))
            position = end + 1
        return [*tokens, *self.encode(text[position:]), self.end_of_part]

    def _token(self, text: str) -> int:
        (token,) = self.encode(text)
        return token


def _letters(scene: Scene, letter_of: dict[int, str]) -> str:
    return "".join(f" {letter_of[character]}" for character in scene.shown)
