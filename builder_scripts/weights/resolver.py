"""Train the resolver: `python -m builder_scripts.weights.resolver DATA OUT`."""

import difflib
import itertools
import json
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.helpers import disable_input_dtype_casting
from safetensors.torch import save_file
from torch.nn import functional
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from builder_scripts.weights.command import read_lines, run
from vist_plus_plus import markup
from vist_plus_plus.runtime import best_device, has_fast_bfloat16
from vist_plus_plus.textual import chains, network
from vist_plus_plus.textual.encoder import encode_words, load_text_encoder
from vist_plus_plus.textual.words import split_words
from vist_plus_plus.visual.kinds import CHILD_KINDS, FEMALE_KINDS, MALE_KINDS

ENCODER = "FacebookAI/roberta-large"
ADAPTED_LAYERS = range(5, 20)  # of its 24: those below stay as they are, and those above are left off
BATCH = 8
WRITTEN_A_PASS = (1200, 800, 500, 300, 200, 120)  # each also takes all labelled stories, which are the real thing
UNKNOWN = math.nan
_FEMALE = dict.fromkeys(FEMALE_KINDS, 1) | dict.fromkeys(MALE_KINDS, 0)
_PRONOUN_TRAITS = {
    **dict.fromkeys(("she", "her"), (1, UNKNOWN, 0)),
    **dict.fromkeys(("he", "him", "his"), (0, UNKNOWN, 0)),
    **dict.fromkeys(("i", "me", "my"), (UNKNOWN, UNKNOWN, 0)),
    **dict.fromkeys(("we", "us", "our", "they", "them", "their", "everyone", "people"), (UNKNOWN, UNKNOWN, 1)),
}


@dataclass(frozen=True)
class Example:
    words: list[str]
    anonymised: list[str]  # word for word, as VIST's lower-cased text has it
    spans: list[tuple[int, int]]
    ids: list[frozenset[int]]
    traits: list[Sequence[float]]


def make_example(story: Mapping[str, Any], vist_story: Sequence[str] = ()) -> Example:
    sentences, mentions = zip(*map(markup.parse, story["markup"]), strict=True)
    located = split_words(sentences)
    words, spans, ids = [word.text for word in located], [], []
    for sentence, found in enumerate(mentions):
        for mention in found:
            inside = [
                i
                for i, w in enumerate(located)
                if w.sentence == sentence and mention.start < w.end and w.start < mention.end
            ]
            spans.append((inside[0], inside[-1] + 1))
            ids.append(frozenset(mention.ids))

    traits: dict[frozenset[int], Sequence[float]] = {
        chain: _PRONOUN_TRAITS[words[end - 1].lower()]
        for (_, end), chain in zip(spans, ids, strict=True)
        if words[end - 1].lower() in _PRONOUN_TRAITS
    }
    placeholders = {}
    for member in story.get("cast", ()):
        female = _FEMALE.get(member["kind"], UNKNOWN)
        child = UNKNOWN if member["kind"] == "person" else member["kind"] in CHILD_KINDS
        traits[frozenset([member["id"]])] = (female, child, 0)
        placeholders[member["name"]] = "[female]" if female == 1 else "[male]"
    anonymised = [placeholders.get(word, word.lower()) for word in words]
    original = [word.text for word in split_words(vist_story)]
    for change, start, end, other_start, other_end in difflib.SequenceMatcher(None, anonymised, original).get_opcodes():
        if change == "replace" and end - start == other_end - other_start:
            anonymised[start:end] = original[other_start:other_end]
    known = [traits.get(chain, (UNKNOWN, UNKNOWN, 1 if len(chain) > 1 else UNKNOWN)) for chain in ids]
    return Example(words, anonymised, spans, ids, known)


def make_batches(labelled: list[Example], written: list[Example], rng: random.Random) -> Iterator[list[Example]]:
    rng.shuffle(written)
    more = itertools.cycle(written)
    for count in WRITTEN_A_PASS:
        examples = [*labelled, *itertools.islice(more, count)]
        examples = [replace(e, words=e.anonymised) if rng.random() < 0.35 else e for e in examples]
        examples.sort(key=lambda example: len(example.words) + 8 * rng.random())
        batches = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
        yield from rng.sample(batches, len(batches))


def relation(earlier: frozenset[int], later: frozenset[int]) -> int:
    if earlier == later:
        return chains.SAME
    return chains.EARLIER_IS_MEMBER if earlier < later else chains.LATER_IS_MEMBER if later < earlier else chains.APART


def loss_of(example: Example, states: torch.Tensor, heads: network.Heads) -> torch.Tensor:
    tags = states.new_full([len(states)], network.OUTSIDE, dtype=torch.long)
    for start, end in example.spans:
        tags[start], tags[start + 1 : end] = network.BEGIN, network.INSIDE
    loss = functional.cross_entropy(heads.tags(states), tags, reduction="sum") / 6
    if not example.spans:
        return loss
    traits, pairs = heads.score_mentions(states, example.spans, example.words)
    wanted = states.new_tensor(example.traits)
    known = ~wanted.isnan()
    loss += functional.binary_cross_entropy_with_logits(traits[known], wanted[known], reduction="sum") / 40
    relations = tags.new_tensor([relation(*pair) for pair in itertools.combinations(example.ids, 2)])
    return loss + functional.cross_entropy(pairs, relations, reduction="sum") / (2.5 * len(example.spans))


def train(data: Path, out: Path) -> None:
    vist = json.loads((data / "vist/val_stories.json").read_text("utf-8"))
    labelled = [
        make_example(story, vist[story["story_id"]]["story"])
        for story in read_lines(data / "stories/labelled_train.jsonl")
    ]
    batches = list(
        make_batches(
            labelled, [make_example(story) for story in read_lines(data / "stories/written.jsonl")], random.Random(0)
        )
    )

    torch.manual_seed(0)
    device = best_device()
    half = has_fast_bfloat16(device)
    base, tokenizer = load_text_encoder(
        ENCODER,
        num_hidden_layers=ADAPTED_LAYERS.stop,
        hidden_dropout_prob=0.05,
        dtype=torch.bfloat16 if half else torch.float32,
    )
    adapter = LoraConfig(
        r=16, lora_alpha=32, target_modules=["query", "key", "value", "dense"], layers_to_transform=[*ADAPTED_LAYERS]
    )
    encoder = get_peft_model(base, adapter).to(device).train()
    base.encoder.layer[: ADAPTED_LAYERS.start].eval()
    heads = network.Heads(base.config.hidden_size).to(device)
    adapted = [parameter for parameter in encoder.parameters() if parameter.requires_grad]
    parameters = [*adapted, *heads.parameters()]
    groups: list[dict[str, Any]] = [{"params": adapted, "lr": 4e-4}, {"params": heads.parameters(), "lr": 7e-4}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 20, len(batches))
    progress = tqdm(batches, "training", mininterval=10)
    for batch in progress:
        with torch.autocast(device.type, torch.bfloat16, enabled=half), disable_input_dtype_casting(encoder):
            states = encode_words(encoder, tokenizer, [example.words for example in batch])
        loss = torch.stack([loss_of(*pair, heads) for pair in zip(batch, states, strict=True)]).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress.set_postfix(loss=loss.item(), refresh=False)
    encoder.half().save_pretrained(str(out))
    save_file(heads.half().state_dict(), out / "heads.safetensors")


if __name__ == "__main__":
    run(train, __doc__)
