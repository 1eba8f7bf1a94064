"""Carry one album through `generate`: constrain its tokens, and turn the short notation into public markup."""

import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence

import torch
from transformers import LogitsProcessor
from transformers.generation import BaseStreamer

from sotter_modeling.small.chapters import Chapter
from sotter_modeling.small.grammar import Grammar, Said, State
from sotter_modeling.small.lexicon import Lexicon
from sotter_modeling.small.notation import NAME
from vist_plus_plus.markup import Mention, write
from vist_plus_plus.textual.words import I_WORDS, WE_WORDS

_NARRATORS = dict.fromkeys(I_WORDS, "I") | dict.fromkeys(WE_WORDS, "we")


class Script:
    """All that the model needs to know about one album."""

    def __init__(self, chapters: Sequence[Chapter], last_id: int, lexicon: Lexicon) -> None:
        self.grammars = [Grammar(chapter, lexicon) for chapter in chapters]
        self.last_id, self.notation = last_id, lexicon.notation

    def transcript(self, max_tokens: int | None) -> "Transcript":
        """Made here, because an exported model and its processor each load their own copy of these classes."""
        return Transcript(self, max_tokens)

    def faithfulness(self, story: str) -> float:
        """For choosing among samples: how many of a part's longer words its photo's caption has, on average."""
        captions = [scene.caption for grammar in self.grammars for scene in grammar.scenes]
        pairs = [
            [{word[:5] for word in re.findall("[a-z]{4,}", text.lower())} for text in pair]
            for pair in zip(story.split("\n"), captions, strict=False)
        ]
        return sum(len(part & caption) / max(len(part), 1) for part, caption in pairs) / len(captions)


class Transcript:
    """One story of a script, taking the writer's tokens chapter by chapter and giving the public ones."""

    def __init__(self, script: Script, max_tokens: int | None) -> None:
        self.script, self.max_tokens = script, max_tokens
        self.tokens: list[int] = []
        self._unseen_ids: dict[str, int] = {}  # by chapter and letter, or as narrator
        self._grammars, self._chapter = iter(script.grammars), 0
        self._gap, self._is_full = "", False

    def next_chapter(self) -> None:
        self._grammar, self._chapter = next(self._grammars), self._chapter + 1
        self._state, self._done = self._grammar.start, 0

    def take(self, tokens: Iterable[int]) -> list[int]:
        """The public tokens that these add. A story that runs out of room ends before a mention, never inside one."""
        before = len(self.tokens)
        for token in tokens:
            self._state = self._grammar.advance(self._state, token)
        for text in self._new_text():
            encoded = self.script.notation.encode(text)
            self._is_full |= self.max_tokens is not None and len(self.tokens) + len(encoded) > self.max_tokens
            if not self._is_full:
                self.tokens += encoded
        return self.tokens[before:]

    def _new_text(self) -> Iterator[str]:
        pieces, self._done = self._state.written[self._done :], len(self._state.written)
        for piece in filter(None, pieces):
            if piece == "\n":
                self._gap = "\n"
                continue
            text = f" {self._markup(piece)}" if isinstance(piece, Said) else piece
            yield self._gap + text.lstrip() if self._gap or not self.tokens else text
            self._gap = ""

    def _markup(self, said: Said) -> str:
        members = self._grammar.members
        name = members[said.letters].name if said.letters in members else None
        words = said.words.replace(NAME, name) if name else said.words
        ids = {members[letter].id if letter in members else self._unseen_id(letter, said) for letter in said.letters}
        return write(words, [Mention(0, len(words), tuple(ids))])

    def _unseen_id(self, letter: str, said: Said) -> int:
        """Chapters are written apart, so only a narrator is known to be the same in the next."""
        key = f"{self._chapter}{letter}"
        if key not in self._unseen_ids:
            fresh = max(self._unseen_ids.values(), default=self.script.last_id) + 1
            narrator = _NARRATORS.get(said.words.lower()) if said.letters == letter else None
            self._unseen_ids[key] = self._unseen_ids.setdefault(narrator, fresh) if narrator else fresh
        return self._unseen_ids[key]


class Constraints(LogitsProcessor):
    """Applies one grammar to each prompt, and to all the beams or samples of that prompt."""

    def __init__(self, grammars: Sequence[Grammar], prompt_length: int) -> None:
        self.grammars, self.prompt_length = grammars, prompt_length
        self.states: dict[tuple[int, ...], State] = {(index,): grammar.start for index, grammar in enumerate(grammars)}

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        earlier, self.states = self.states, {}
        bias = torch.full(scores.shape, -torch.inf)
        for row, tokens in enumerate(input_ids[:, self.prompt_length :].tolist()):
            index = row * len(self.grammars) // len(input_ids)
            grammar, key = self.grammars[index], (index, *tokens)
            self.states[key] = grammar.advance(earlier[key[:-1]], tokens[-1]) if tokens else earlier[key]
            allowed = grammar.bias(self.states[key])
            bias[row, : len(allowed)] = allowed
        bias = bias.to(scores.device)
        # A forced token costs a beam nothing, and the grammar wins where the caller's settings forbid all it allows.
        overruled = (bias.isfinite().sum(-1) == 1) | ~(scores + bias).isfinite().any(-1)
        return torch.where(overruled[:, None], bias, scores + bias)


class Variety(LogitsProcessor):
    """Sampling that always comes out the same for the same album. Plain greedy decoding tells all albums alike."""

    temperature, least_share = 0.7, 0.15  # of the likeliest token's probability

    def __init__(self, grammars: Sequence[Grammar]) -> None:
        self.generators = [
            torch.Generator().manual_seed(zlib.crc32(repr(grammar.prompt).encode())) for grammar in grammars
        ]

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        gumbel = torch.stack([-torch.rand(scores.shape[1], generator=own).log().neg().log() for own in self.generators])
        scores = scores / self.temperature
        is_likely = scores >= scores.amax(1, keepdim=True) + math.log(self.least_share)
        return torch.where(is_likely, scores + gumbel.to(scores.device).clamp(min=-9), -torch.inf)


class TranscribingStreamer(BaseStreamer):
    """Passes the public tokens on to the caller's streamer."""

    def __init__(self, transcript: Transcript, streamer: BaseStreamer) -> None:
        self.transcript, self.streamer = transcript, streamer

    def put(self, value: torch.Tensor) -> None:
        if value.dim() == 1:  # the prompt comes as [1, length]
            for token in self.transcript.take(value.tolist()):
                self.streamer.put(torch.tensor([token]))

    def end(self) -> None:
        """The story may have more chapters."""
