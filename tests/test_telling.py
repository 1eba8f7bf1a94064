import json
import random
import re

import pytest
import torch
from transformers import TextIteratorStreamer

from sotter_modeling.small.chapters import Chapter, chapters_of
from sotter_modeling.small.grammar import Grammar, Said, State
from sotter_modeling.small.notation import Member, Scene
from sotter_modeling.small.script import Script, Transcript
from sotter_modeling.small.vocabulary import FEMALE_WORDS, MALE_WORDS
from sotter_modeling.telling import Storyteller
from vist_plus_plus.markup import parse
from vist_plus_plus.record import KINDS, as_record
from vist_plus_plus.visual.kinds import FEMALE_KINDS, MALE_KINDS

NAMES = [None, None, "Zoë", "A]b](#9", "<|im_end|>"]


@pytest.fixture(scope="module")
def teller():
    return Storyteller()


@pytest.fixture(scope="module")
def small(teller):
    return teller._ours


def random_chapter(rng):
    cast = [
        Member(number, rng.choice(KINDS), rng.choice(NAMES)) for number in rng.sample(range(1, 15), rng.randrange(4))
    ]
    scenes = [
        Scene("a photo", tuple(m.id for m in cast if last or rng.random() < 0.5))
        for last in [0] * rng.randrange(3) + [1]
    ]
    return Chapter(cast, scenes)


@pytest.mark.parametrize("seed", range(25))
def test_whatever_the_writer_prefers_the_story_is_well_formed(small, seed):
    rng, lexicon = random.Random(seed), small[1]._lexicon
    chapter = random_chapter(rng)
    script = Script([chapter], 14, lexicon)
    transcript, (grammar,) = Transcript(script, None), script.grammars
    transcript.next_chapter()
    state, favourites = (
        grammar.start,
        [
            lexicon.notation.open,
            lexicon.notation.end_of_part,
            lexicon.notation.full_stop,
            *lexicon.notation.letters.values(),
        ],
    )
    while state.part < len(chapter.scenes):
        allowed = grammar.bias(state).isfinite()
        liked = [token for token in favourites if allowed[token] and rng.random() < 0.2]
        token = rng.choice(liked or allowed.nonzero()[:, 0].tolist())
        state = grammar.advance(state, token)
        transcript.take([token])
    story = small[1].decode(transcript.tokens, skip_special_tokens=True)
    text, mentions = parse(story)
    assert len(story.split("\n")) == len(chapter.scenes)
    unseen = list(
        dict.fromkeys(i for mention in mentions for i in mention.ids if i not in {m.id for m in chapter.cast})
    )
    assert unseen == list(range(15, 15 + len(unseen)))
    for member in chapter.cast:
        said = " ".join(text[m.start : m.end] for m in mentions if m.ids == (member.id,))
        words = set(re.findall("[a-z]+", said.lower()))
        assert member.name is None or member.name in said
        assert member.kind in FEMALE_KINDS or not words & FEMALE_WORDS
        assert member.kind in MALE_KINDS or not words & MALE_WORDS


@pytest.mark.parametrize(("subject", "may_stop"), [("A", False), ("B", True)])
def test_nobody_is_her_own_object(small, subject, may_stop):
    lexicon = small[1]._lexicon
    grammar = Grammar(Chapter([Member(1, "woman"), Member(2, "woman")], [Scene("a photo", (1, 2))]), lexicon)
    bias = grammar.bias(State(written=(Said(subject, "The hostess"), " asked", Said("A", "her")), length=9))
    allowed = [bias[lexicon.notation.encode(word)].isfinite().item() for word in (".", " to", " question", " [")]
    assert allowed == [may_stop, may_stop, True, True]


def test_a_long_album_keeps_every_photo_and_every_name():
    cast = [
        {"id": n + 1, "name": "Al" if n == 59 else None, "appearances": [{"photo": n % 50, "box": [0, 0, 70 - n, 9]}]}
        for n in range(60)
    ]
    chapters = chapters_of(as_record({"photos": ["a"] * 50, "characters": cast}), ["caption"] * 50, [(99, 99)] * 50)
    assert [len(chapter.scenes) for chapter in chapters] == [8, 7, 7, 7, 7, 7, 7]
    assert all(scene.shown for chapter in chapters for scene in chapter.scenes)
    assert Member(60, "person", "Al") in chapters[1].cast


def test_a_corrected_cast_and_names_are_used(teller, annotated):
    record = annotated.to_dict()
    record["characters"][1] |= {"kind": "boy", "name": "Tim"}
    told = teller.tell(record, {1: "Ella"})
    assert len(told.markup) == 5
    assert re.search(r"Ella\]\(#1\)", "".join(told.markup)) and re.search(r"Tim\]\(#2\)", "".join(told.markup))
    assert [c.appearances for c in told.cast] == [c.appearances for c in annotated.cast]


def test_the_most_faithful_sample_is_chosen(teller, small, album):
    script = Script([Chapter([], [Scene("A rocket on its launch pad.")])], 0, small[1]._lexicon)
    assert script.faithfulness("The rockets launched.") > script.faithfulness("The rocket found a cake.") > 0
    assert "rocket" in teller.tell({"photos": album[3:4], "boxes": [[]]}, best_of=3).markup[0]


def test_generate_behaves_as_in_transformers(small, album):
    model, processor = small
    both = processor(images=[album[3:4], album[:2]])
    one = processor(images=album[3:4], return_tensors="pt")

    def stories(inputs, **options):
        return processor.batch_decode(model.generate(**inputs, **options), skip_special_tokens=True)

    streamer = TextIteratorStreamer(processor.tokenizer, skip_prompt=True)
    batched, alone = stories(both), stories(one, streamer=streamer)
    assert [story.count("\n") for story in batched] == [0, 1]
    assert batched[0] == alone[0] == "".join(streamer)
    sampled = []
    for _ in range(2):
        torch.manual_seed(1)
        sampled.append(stories(one, do_sample=True, num_return_sequences=2))
    assert sampled[0] == sampled[1] and len(set(sampled[0])) == 2
    assert parse(stories(one, num_beams=2)[0])[0].endswith((".", "!"))
    assert 0 < model.generate(**one, max_new_tokens=12).shape[1] - one["input_ids"].shape[1] <= 12


def test_the_three_calls_after_the_demo(python, vistpp, tmp_path, album):
    cache = {"HF_DATASETS_CACHE": str(tmp_path / "datasets"), "HF_MODULES_CACHE": str(tmp_path / "modules")}
    assert python("from builder_scripts.cli import main; main(['demo'])", **cache).count("\n") == 5
    code = """import datasets, evaluate
(row,) = datasets.load_dataset("vist_plus_plus")["demo"]
story = " ".join(row["markup"])
score = evaluate.load("character_coref").compute(predictions=[story], references=[story])
print(sum(len(character["appearances"]) > 1 for character in row["characters"]), score["f1"])"""
    assert python(code, **cache, HF_HUB_OFFLINE="1") == "2 1.0\n"
    assert vistpp("export", "model", tmp_path / "model")[0] == 0
    assert len({path.stat().st_mode for path in (tmp_path / "model").iterdir()}) == 1
    code = f"""from PIL import Image
from transformers import AutoModel, AutoProcessor
processor = AutoProcessor.from_pretrained("model", trust_remote_code=True)
model = AutoModel.from_pretrained("model", trust_remote_code=True)
inputs = processor(images=[Image.open(path) for path in {album[:2]}], return_tensors="pt")
print(processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)[0])"""
    story = python(code, without_project=True, **cache, HF_HUB_OFFLINE="1")
    assert story.count("\n") == 2 and "](#1)" in story and "People:" not in story


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Here it is:\n1. [Ann](#1) met [me](#9).\n2. [He](#2) waved.", ["[Ann](#1) met [me](#3).", "[He](#2) waved."]),
        ("The woman smiled. The man waved.", ["[The woman](#1) smiled.", "[The man](#2) waved."]),
        ("[The woman](#1 smiled.\n[The man](#2) waved.", ["[The woman](#1) smiled.", "[The man](#2) waved."]),
    ],
)
def test_a_chat_models_reply_becomes_a_valid_record(endpoint, annotated, reply, expected):
    cast = [
        character.model_copy(update={"appearances": character.appearances[:1], "mentions": []})
        for character in annotated.cast
    ]
    teller = Storyteller(endpoint(lambda text, images: reply if images == 2 else ""))
    assert as_record(teller.tell({"photos": annotated.photos[:2], "characters": cast}).to_dict()).markup == expected


def test_the_command_resumes_and_writes_its_page(vistpp, endpoint, annotated, jsonl, tmp_path):
    asked = []
    model = endpoint(lambda text, images: asked.append(text) or "[She](#1) waved.\n" * 5)
    source = jsonl([annotated.to_dict(), annotated.to_dict() | {"story_id": "again"}])
    status, out, _ = vistpp("tell", source, "--model", model, "--json", "--work", tmp_path / "work")
    assert (status, [json.loads(line)["story_id"] for line in out.splitlines()]) == (0, ["demo", "again"])
    status, out, _ = vistpp(
        "tell", source, "--model", model, "--work", tmp_path / "work", "--html", tmp_path / "story.html"
    )
    assert (out.count("[She](#1) waved.\n"), len(asked)) == (10, 1)
    assert (tmp_path / "story.html").read_text().count("data:image/jpeg") == 10


def test_a_name_goes_to_each_album_that_has_the_id(vistpp, endpoint, annotated, jsonl):
    source = jsonl([annotated.to_dict(), {"photos": annotated.photos[3:4], "boxes": [[]]}])
    model = endpoint(lambda text, images: "[Ella](#1) waved." if '"Ella"' in text else "[We](#1) left.").partition("#")[
        0
    ]
    status, out, error = vistpp("tell", source, "--model", model, "--name", "1=Ella")
    assert status == 0 and "[Ella](#1) waved." in out and "[We](#1) left." in out and "no character 1" in error


def test_bad_input_is_one_line(vistpp, tmp_path, annotated, jsonl):
    (tmp_path / "notes.jpg").write_text("hello")
    assert vistpp("tell", tmp_path / "gone.jpg") == (1, "", f"vistpp: error: {tmp_path / 'gone.jpg'}: no such file\n")
    assert vistpp("tell", tmp_path / "notes.jpg") == (
        1,
        "",
        f"vistpp: error: {tmp_path / 'notes.jpg'}: not a picture\n",
    )
    assert "no character 9 to name" in vistpp("tell", jsonl([annotated.to_dict()]), "--name", "9=Al")[2]
