"""The writer's vocabulary as tokens: masks for prose, and tries for mentions and capitalised words."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import torch

from sotter_modeling.small.notation import NAME, Member, Notation
from sotter_modeling.small.vocabulary import Place, phrases_for
from vist_plus_plus.textual.words import HE_AND_SHE_WORDS, I_WORDS, WE_WORDS

# Alone, the writer tells every album in the same few turns of phrase. The logit of a word that ends one falls by this
# times the log of how often the training stories had it.
STOCK_PENALTY = -0.85
END_OF_WORD = -1
_MOST_TRIES = 100  # each takes 0.2 MB, and 10 ms to build again
_PROSE = re.compile(r" ?[a-z0-9]*[.,;:!?'\"-]*|'[a-z]+|-[a-z]+")
_ONLY_IN_MENTIONS = I_WORDS | WE_WORDS | HE_AND_SHE_WORDS

_NOT_OWNED = frozenset(
    """a an the this that these those some another to for if whether about and but or as at by from in into of off on
    out over up with how what when where why who so because before after while until again too""".split()
)

Trie = dict[int, "Trie"]  # the token that ends a word or phrase leads to an empty node


class Lexicon:
    """Building it takes a moment, so one serves all albums."""

    def __init__(self, notation: Notation, vocabulary: Mapping[str, Any]) -> None:
        self.notation, self.phrases = notation, vocabulary["phrases"]
        self.end = int(notation.tokenizer.eos_token_id)
        self.texts = [
            token.replace("Ġ", " ")
            for token in notation.tokenizer.convert_ids_to_tokens(list(range(len(notation.tokenizer))))
        ]
        prose = [
            bool(text.strip() and _PROSE.fullmatch(text)) and not (text[0] == " " and text[1:] in _ONLY_IN_MENTIONS)
            for text in self.texts
        ]
        starts_word = torch.tensor([text.startswith(" ") for text in self.texts])
        joins_word = torch.tensor([text[:1].isalnum() for text in self.texts])
        self.prose = torch.where(torch.tensor(prose), 0, -math.inf)
        self.prose_after_word = self.prose.masked_fill(joins_word, -math.inf)
        self.prose_at_start = self.prose.masked_fill(~starts_word, -math.inf)
        can_be_owned = torch.tensor([text[1:].isalnum() and text[1:] not in _NOT_OWNED for text in self.texts])
        self.prose_after_owner = self.prose_at_start.masked_fill(~can_be_owned, -math.inf)
        self.capitalised = self._trie(
            (word for word in vocabulary["capitalised"] if word.lower() not in _ONLY_IN_MENTIONS), END_OF_WORD
        )
        token_of = {text: token for token, text in enumerate(self.texts)}
        self.stock: dict[tuple[str, ...], dict[int, float]] = defaultdict(dict)  # by the two words before
        for trigram, count in vocabulary["stock"].items():
            *before, word = trigram.split()
            if f" {word}" in token_of:
                self.stock[tuple(before)][token_of[f" {word}"]] = STOCK_PENALTY * math.log(count)
        self._tries: dict[Any, Trie] = {}

    def mention_trie(self, people: list[Member | None], place: Place) -> Trie:
        people = [person and Member(0, person.kind, person.name and NAME) for person in people]
        key = (frozenset(people), len(people), place)
        if key not in self._tries:
            if len(self._tries) >= _MOST_TRIES:
                self._tries.clear()
            self._tries[key] = self._trie(phrases_for(people, self.phrases, place), self.notation.close)
        return self._tries[key]

    def _trie(self, phrases: Iterable[str], end: int) -> Trie:
        root: Trie = {}
        texts = [f" {phrase}" for phrase in phrases]
        for tokens in self.notation.tokenizer(texts, add_special_tokens=False)["input_ids"] if texts else ():
            node = root
            for token in (*tokens, end):
                node = node.setdefault(token, {})
        return root
