"""Constrained decoding: which token may come next, so that every story is well formed by construction."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch

from sotter_modeling.small.chapters import Chapter
from sotter_modeling.small.lexicon import END_OF_WORD, Lexicon, Trie
from sotter_modeling.small.notation import NAME, SEEN_LETTERS, UNSEEN_LETTERS
from sotter_modeling.small.vocabulary import POSSESSIVES, Place
from vist_plus_plus.textual.words import I_WORDS, WE_WORDS

TOKENS_A_PART = 48
ABSENT_PENALTY = -4.0  # on the logit of someone whom the photo does not show

_SENTENCE_ENDS = {"", *".!?", '."'}
_CLAUSE_ENDS = _SENTENCE_ENDS | set(
    ", ; : and but as so while when that because before after until with behind".split()
)


class Said(NamedTuple):
    """A finished mention."""

    letters: str
    words: str


@dataclass(frozen=True)
class State:
    part: int = 0
    written: tuple[str | Said, ...] = ()
    forced: tuple[int, ...] = ()
    length: int = 0  # of this part, in tokens
    letters: str | None = None  # of the open mention
    words: str = ""  # of the open mention
    node: Trie | None = None  # inside a phrase or a capitalised word


class Grammar:
    """The rules for one chapter. States are immutable, so beams can share them."""

    def __init__(self, chapter: Chapter, lexicon: Lexicon) -> None:
        self.scenes, self.lexicon, self.notation = chapter.scenes, lexicon, lexicon.notation
        self.members = dict(zip(SEEN_LETTERS, chapter.cast, strict=False))
        self.letter_of = {member.id: letter for letter, member in self.members.items()}
        self.letter_at = {token: letter for letter, token in self.notation.letters.items()}
        self.prompt = self.notation.prompt(chapter.cast, chapter.scenes, self.letter_of)
        self.start = self._begin_part(State())

    def bias(self, state: State) -> torch.Tensor:
        """What to add to the next token's logits: minus infinity where it is not allowed."""
        bias = torch.full_like(self.lexicon.prose, -math.inf)
        if state.forced or state.part == len(self.scenes):
            bias[state.forced[0] if state.forced else self.lexicon.end] = 0
            return bias
        if state.letters is None and (not state.node or END_OF_WORD in state.node):
            bias = self._prose_bias(state)
        bias[[token for token in state.node or () if token != END_OF_WORD]] = 0
        for letter, penalty in self._next_letters(state).items():
            bias[self.notation.letters[letter]] = penalty
        return bias

    def advance(self, state: State, token: int) -> State:
        if state.part == len(self.scenes) or token >= len(self.lexicon.texts):
            return state
        if state.forced:
            return replace(state, forced=state.forced[1:])
        text, state = self.lexicon.texts[token], replace(state, length=state.length + 1)
        if state.letters is not None:
            return self._advance_mention(state, state.letters, token)
        if token == self.notation.end_of_part:
            return self._begin_part(replace(state, part=state.part + 1, written=(*state.written, "\n")))
        if token == self.notation.open:
            return replace(state, letters="", words="", node=None)
        node = (state.node or {}).get(token) or self.lexicon.capitalised.get(token)
        return replace(state, written=(*state.written, text), node=node)

    def _advance_mention(self, state: State, letters: str, token: int) -> State:
        if self.letter_at.get(token) in self._next_letters(state):
            letters += self.letter_at[token]
            trie = self.lexicon.mention_trie(
                [self.members.get(letter) for letter in letters], _place_of(letters, state)
            )
            return replace(state, letters=letters, node=trie)
        if token == self.notation.close:
            return replace(state, written=(*state.written, Said(letters, state.words.strip())), letters=None, node=None)
        # A beam that was kept only to fill the batch can hold any token; it then closes at once.
        node = (state.node or {}).get(token, {self.notation.close: {}})
        return replace(state, words=state.words + self.lexicon.texts[token], node=node)

    def _prose_bias(self, state: State) -> torch.Tensor:
        last = state.written[-1] if state.written else "\n"
        is_complete = isinstance(last, str) and state.length > 2 and last.rstrip('"').endswith((".", "!", "?"))
        if state.length >= TOKENS_A_PART:
            bias = torch.full_like(self.lexicon.prose, -math.inf)
            bias[self.notation.end_of_part if is_complete else self.notation.full_stop] = 0
            return bias
        if last == "\n":
            bias = self.lexicon.prose_at_start.clone()
        elif _must_own(state):
            bias = self.lexicon.prose_after_owner.clone()
        else:
            bias = (
                self.lexicon.prose_after_word if state.node or isinstance(last, Said) else self.lexicon.prose
            ).clone()
        bias[list(self.lexicon.capitalised)] = 0
        bias[self.notation.open] = 0
        for token, penalty in self.lexicon.stock.get(_last_words(state), {}).items():
            bias[token] += penalty
        if is_complete:
            bias[self.notation.end_of_part] = 0
        return bias

    def _next_letters(self, state: State) -> dict[str, float]:
        """The ids that the open mention may take next: the cast, and the unseen up to the next new one."""
        if state.letters is None or state.words:
            return {}
        used = {letter for piece in state.written if isinstance(piece, Said) for letter in piece.letters}
        unseen = UNSEEN_LETTERS[: len(used.union(state.letters).intersection(UNSEEN_LETTERS)) + 1]
        shown = self.scenes[state.part].shown
        penalties = {
            letter: 0.0 if member.id in shown or not shown else ABSENT_PENALTY
            for letter, member in self.members.items()
        }
        # "Her sister" is someone whom the sentence has not mentioned yet.
        taken = "".join(said.letters for said in _mentions_since(_SENTENCE_ENDS, state)) if _is_owned(state) else ""
        penalties |= dict.fromkeys(unseen, 0.0)
        allowed = {letter: penalty for letter, penalty in penalties.items() if letter > state.letters[-1:]}
        fresh = {letter: penalty for letter, penalty in allowed.items() if letter not in taken}
        return fresh if fresh or state.letters else allowed

    def _begin_part(self, state: State) -> State:
        """Force the part's header and, on their last photo, the names that have not been used yet."""
        if state.part == len(self.scenes):
            return state
        scene, written = self.scenes[state.part], state.written
        forced = self.notation.header(state.part + 1, scene, self.letter_of)
        later = {character for other in self.scenes[state.part + 1 :] for character in other.shown}
        leaving = [self.letter_of[character] for character in scene.shown if character not in later]
        due = [letter for letter in leaving if self.members[letter].name and letter not in _mentioned_alone(state)]
        for position, letter in enumerate(due):
            joint = "" if position == 0 else " and" if position == len(due) - 1 else ","
            forced += self.notation.encode(joint) + self.notation.mention(letter, NAME)
            written += (joint, Said(letter, NAME))
        return State(state.part, written, tuple(forced))


def _last_words(state: State) -> tuple[str, ...]:
    text = "".join(f" {piece.words}" if isinstance(piece, Said) else piece for piece in state.written[-8:])
    return tuple(text.rpartition("\n")[2].lower().split()[-2:])


def _is_owned(state: State) -> bool:
    """Whether a possessor stands right before the open mention."""
    before, last = ("", "", *state.written)[-2:]
    return last.words.lower() in POSSESSIVES if isinstance(last, Said) else last == "'s" and isinstance(before, Said)


def _must_own(state: State) -> bool:
    """Whether the last word is a `her` for the clause's own subject: "she asked her" cannot stop there."""
    *before, last = state.written
    if not isinstance(last, Said) or last.words != "her":
        return False
    return _place_of(last.letters, State(written=tuple(before))).in_clause


def _mentions_since(ends: set[str], state: State) -> list[Said]:
    """The latest first."""
    pieces = itertools.takewhile(
        lambda piece: isinstance(piece, Said) or piece.strip() not in ends, reversed(state.written)
    )
    return [piece for piece in pieces if isinstance(piece, Said)]


def _place_of(letters: str, state: State) -> Place:
    subjects = [said.letters for said in _mentions_since(_CLAUSE_ENDS, state) if said.words.lower() not in POSSESSIVES]
    earlier = {said.words.lower() for said in _mentions_since(set(), state) if said.letters == letters}
    last = state.written[-1] if state.written else ""
    return Place(
        introduces=not earlier,
        is_owned=_is_owned(state),
        in_clause=subjects[-1:] == [letters],
        in_sentence=any(set(letters) <= set(said.letters) for said in _mentions_since(_SENTENCE_ENDS, state)),
        opens_sentence=isinstance(last, str) and last.strip() in _SENTENCE_ENDS,
        narrator=next((words for words in (I_WORDS, WE_WORDS) if earlier & words), frozenset()) if earlier else None,
    )


def _mentioned_alone(state: State) -> set[str]:
    return {piece.letters for piece in state.written if isinstance(piece, Said)}
