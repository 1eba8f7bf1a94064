"""The default textual stage: a small trained model finds the mentions and resolves them."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import snapshot_download
from peft import PeftConfig, PeftModel
from safetensors.torch import load_file

from vist_plus_plus.markup import Mention
from vist_plus_plus.runtime import dtype_for, loading, place, place_encoder
from vist_plus_plus.shipped import WEIGHTS
from vist_plus_plus.textual.chains import Key, assign_ids
from vist_plus_plus.textual.encoder import encode_words, load_text_encoder
from vist_plus_plus.textual.network import BEGIN, INSIDE, OUTSIDE, Heads
from vist_plus_plus.textual.reading import Reading, Story, Traits
from vist_plus_plus.textual.words import I_WORDS, PRONOUNS, Word, split_words

WINDOW = 160  # words; a longer text is read in windows that overlap by half
_WORDS_A_BATCH = 1000
_MOST_DOUBT = 0.3  # that a word is in a mention; the tagger errs towards too many
_EXAMPLE = "My sister and I drove to the lake , where her two children were waiting for us . They had a great time ."

WordSpan = tuple[int, int]
Window = tuple[int, torch.Tensor]  # the first word's index, and the states: [words, width]


class Resolver:
    def __init__(self, name: str | None = None, precision: str = "auto") -> None:
        folder = Path(name or WEIGHTS / "resolver")
        with loading(folder):
            folder = folder if folder.is_dir() else Path(snapshot_download(str(name)))
            adapter = PeftConfig.from_pretrained(str(folder))
            adapted = getattr(adapter, "layers_to_transform", None)  # the layers above those are left off
            depth = {"num_hidden_layers": max(adapted) + 1} if adapted else {}
            base, self.tokenizer = load_text_encoder(
                str(adapter.base_model_name_or_path), dtype=dtype_for(precision), **depth
            )
            encoder = PeftModel.from_pretrained(base, folder)
            heads = Heads(encoder.config.hidden_size)
            heads.load_state_dict(load_file(folder / "heads.safetensors"))
        merged, self.heads = encoder.merge_and_unload(), place(heads, "float32")
        self.encoder = place_encoder(
            merged, precision, lambda: encode_words(merged, self.tokenizer, [_EXAMPLE.split()])
        )

    @torch.inference_mode()
    def __call__(self, stories: Sequence[Story]) -> list[Reading]:
        words = [split_words(story.sentences) for story in stories]
        return [self._read(*one) for one in zip(stories, words, self._encode(words), strict=True)]

    def _encode(self, texts: Sequence[Sequence[Word]]) -> list[list[Window]]:
        """Encode all windows of all texts, batched by length."""
        pending = [
            (index, start, [word.text for word in words[start : start + WINDOW]])
            for index, words in enumerate(texts)
            if words
            for start in range(0, max(len(words) - WINDOW // 2, 1), WINDOW // 2)
        ]
        pending.sort(key=lambda window: len(window[2]))
        windows: list[list[Window]] = [[] for _ in texts]
        while pending:
            count = _WORDS_A_BATCH * (1 if self.encoder.device.type == "cpu" else 16) // len(pending[-1][2])
            batch, pending[-count:] = pending[-count:], []
            states = encode_words(self.encoder, self.tokenizer, [words for _, _, words in batch])
            for (index, start, _), found in zip(batch, states, strict=True):
                windows[index].append((start, found))
        return windows

    def _read(self, story: Story, words: Sequence[Word], windows: Sequence[Window]) -> Reading:
        if story.mentions is not None:
            traits = self._score(_word_spans(words, story.mentions), words, windows)[0]
            return Reading(mentions=[list(found) for found in story.mentions], traits=traits)
        spans = self._find_mentions(words, windows)
        traits, pairs = self._score(spans, words, windows)
        mentions: list[list[Mention]] = [[] for _ in story.sentences]
        for (start, end), ids in zip(spans, assign_ids(_keys(spans, words), pairs), strict=True):
            mentions[words[start].sentence].append(Mention(words[start].start, words[end - 1].end, ids))
        return Reading(mentions=mentions, traits=traits)

    def _find_mentions(self, words: Sequence[Word], windows: Sequence[Window]) -> list[WordSpan]:
        scores = np.zeros((len(words), 3))
        for start, states in windows:
            # A word near a window's edge lacks context there, so the other window counts for more.
            weight = np.minimum(np.arange(len(states)), np.arange(len(states))[::-1])[:, None] + 1
            scores[start : start + len(states)] += weight * self.heads.tags(states).softmax(-1).cpu().numpy()
        spans: list[WordSpan] = []
        for index, score in enumerate(scores.tolist()):
            if score[OUTSIDE] >= _MOST_DOUBT * sum(score):
                continue
            follows = spans and spans[-1][1] == index and words[index - 1].sentence == words[index].sentence
            spans.append((spans.pop()[0] if follows and score[INSIDE] > score[BEGIN] else index, index + 1))
        return spans

    def _score(
        self, spans: Sequence[WordSpan], words: Sequence[Word], windows: Sequence[Window]
    ) -> tuple[list[Traits], dict[tuple[int, int], np.ndarray]]:
        traits = [Traits()] * len(spans)
        pairs = defaultdict(list)
        for offset, states in windows:
            stop = offset + len(states)
            near = range(bisect.bisect_left(spans, (offset, 0)), bisect.bisect_left(spans, (stop, 0)))
            inside = [index for index in near if spans[index][0] < spans[index][1] <= stop]
            if not inside:
                continue
            shifted = [(spans[index][0] - offset, spans[index][1] - offset) for index in inside]
            own, relations = self.heads.score_mentions(states, shifted, [word.text for word in words[offset:stop]])
            for index, found in zip(inside, own.sigmoid().tolist(), strict=True):
                traits[index] = Traits(*(round(value, 3) for value in found))
            for pair, found in zip(itertools.combinations(inside, 2), relations.softmax(-1).cpu().numpy(), strict=True):
                pairs[pair].append(found)
        return traits, {pair: sum(found[1:], found[0]) / len(found) for pair, found in pairs.items()}


def _word_spans(words: Sequence[Word], mentions: Sequence[Sequence[Mention]]) -> list[WordSpan]:
    return [
        (
            bisect.bisect_right(words, (sentence, mention.start), key=lambda word: (word.sentence, word.end)),
            bisect.bisect_left(words, (sentence, mention.end), key=lambda word: (word.sentence, word.start)),
        )
        for sentence, found in enumerate(mentions)
        for mention in found
    ]


def _keys(spans: Sequence[WordSpan], words: Sequence[Word]) -> list[Key | None]:
    # A capital shows a name only away from the start of a sentence, and after a possessor it is a role: `her Mom`.
    names = {
        w.text
        for before, w in itertools.pairwise(words)
        if w.text.istitle() and before.text[-1].isalpha() and before.sentence == w.sentence
    }
    ends = {end for _, end in spans}
    keys: list[Key | None] = []
    for start, end in spans:
        phrase = " ".join(word.text for word in words[start:end]).lower()
        is_owned = start in ends or (start > 0 and words[start - 1].text == "'s")
        if phrase in I_WORDS:
            keys.append(Key("i", is_sure=False))
        elif phrase not in PRONOUNS and not is_owned and (words[end - 1].text.istitle() or phrase.startswith("the ")):
            keys.append(Key(phrase, is_sure=words[end - 1].text in names))
        else:
            keys.append(None)
    return keys
