import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vist_plus_plus.annotate import Annotator
from vist_plus_plus.audit import audit, seeded_part
from vist_plus_plus.errors import VistppError
from vist_plus_plus.recipes import get_recipe
from vist_plus_plus.record import Record, as_record
from vist_plus_plus.rows import decoded_masks
from vist_plus_plus.sources import read_source
from vist_plus_plus.textual.chains import assign_ids
from vist_plus_plus.visual.boxes import ious


def test_the_whole_pipeline(annotated):
    assert [(c.id, c.kind[-5:], sorted(c.photos)) for c in annotated.characters] == [
        (1, "woman", [0, 2, 4]),
        (2, "man", [1, 2, 4]),
    ]
    assert annotated.markup[0] == "[The astronaut](#1) smiled for [her](#1) portrait."
    assert (
        annotated.markup[2]
        == "[She](#1) asked [him](#2) to come to the launch, and [they](#1, #2) drove there together."
    )
    assert [{i: mask.shape for i, mask in masks.items()} for masks in decoded_masks(annotated)[:2]] == [
        {1: (512, 512)},
        {2: (512, 512)},
    ]


def test_a_large_rotated_copy_gives_the_same_person(annotated, annotator, tmp_path):
    exif = Image.Exif()
    exif[274] = 8
    large = Image.open(annotated.photos[2]).resize((4000, 2400)).transpose(Image.Transpose.ROTATE_270)
    large.save(tmp_path / "phone.jpg", exif=exif)
    (record,) = annotator([{"photos": [tmp_path / "phone.jpg"]}])
    expected = [a.box for character in annotated.cast for a in character.appearances if a.photo == 2]
    assert ious([np.divide(c.appearances[0].box, 5) for c in record.cast], expected).max(0).min() > 0.9
    assert record.cast[0].appearances[0].mask.size == (2400, 4000)


@pytest.mark.parametrize(
    "marked",
    [
        ["[My](#1) [sister](#2) brought the cake.", "[She](#2) hugged [me](#1) and [we](#1, #2) laughed."],
        ["[[male]](#1) 's dog did n't move .", "[he](#1) called [his](#1) [wife](#2) ."],
        ["", "The lake was calm [sic]."],
    ],
)
def test_textual_chains(annotator, marked):
    assert next(annotator([{"sentences": as_record({"markup": marked}).sentences}])).markup == marked


def test_cpus_without_half_precision_give_the_same_chains(annotated):
    (record,) = Annotator(get_recipe(precision="int8"))(
        [{"photos": annotated.photos[:3], "sentences": annotated.sentences[:3]}]
    )
    assert record.markup == annotated.markup[:3]
    assert [(c.kind, c.photos) for c in record.cast] == [(c.kind, c.photos - {4}) for c in annotated.cast]


def test_a_long_text_is_resolved_whole(annotator):
    filler = "The road wound on past fields and barns, and the rain kept falling on the hills. " * 25
    (record,) = annotator(
        [{"sentences": [f"That day Maria opened her map. {filler}"] * 5 + ["At last Maria closed her eyes."]}]
    )
    assert len(" ".join(record.sentences).split()) > 2000
    assert record.markup[-1] == "At last [Maria](#1) closed [her](#1) eyes."


def test_odd_text_stays_as_it_is(annotator):
    sentences = ["😀漢字 " * 300, "She typed [x](#1) and <s> and \\[ {{ 7*7 }}", "\u200b"]
    assert as_record(next(annotator([{"sentences": sentences}])).to_dict()).sentences == sentences


@given(st.integers(1, 7), st.integers(0, 999))
def test_any_scores_give_ids_by_first_mention(count, seed):
    rng = np.random.default_rng(seed)
    pairs = {(a, b): rng.dirichlet([0.3] * 4) for b in range(count) for a in range(b)}
    ids = assign_ids([None] * count, pairs)
    in_order = list(dict.fromkeys(i for own in ids for i in own))
    assert in_order == list(range(1, len(in_order) + 1))
    assert all((i,) in ids for own in ids for i in own)


def test_given_work_is_kept(annotated, annotator, album):
    (boxed,) = annotator([{"photos": album[:1], "boxes": [[[20.5, 10, 360, 500]]], "note": "mine"}])
    assert [a.box for c in boxed.cast for a in c.appearances] == [(20.5, 10, 360, 500)]
    assert boxed.to_dict()["note"] == "mine"
    corrected = annotated.to_dict() | {"markup": None}
    first, second = corrected["characters"]
    first["mentions"], second["mentions"] = second["mentions"], first["mentions"]
    (again,) = annotator([corrected])
    assert again.to_dict()["characters"] == corrected["characters"]
    assert again.markup[0] == "[The astronaut](#2) smiled for [her](#2) portrait."


def test_stored_work_is_reused_but_never_stale(annotated, annotator, album, work, tmp_path):
    fresh = Annotator()
    assert next(fresh([{"story_id": "demo", "photos": album, "sentences": annotated.sentences}], work)) == annotated
    assert not {"detector", "segmenter"} & set(vars(fresh.executor.cast_finder))
    record = {"photos": [shutil.copy(album[0], tmp_path / "a.jpg")]}
    assert len(next(annotator([record], work)).cast) == 1
    assert not next(Annotator(get_recipe(min_area=0.99))([record], work)).cast
    shutil.copy(album[3], tmp_path / "a.jpg")
    assert not next(annotator([record], work)).cast


def test_the_command(vistpp, jsonl, annotated, work, tmp_path):
    shutil.copytree(annotated.photos[0].removesuffix("1.jpg"), tmp_path / "photos")
    lines = [{"story_id": 7, "photos": [f"photos/{n}.jpg" for n in range(1, 6)]}, {"markup": ["[He](#4) ran."]}]
    status, out, _ = vistpp("annotate", jsonl(lines), "--work", work, "--set", "aligner=dot")
    first, second = map(json.loads, out.splitlines())
    assert (status, first["story_id"], len(first["characters"]), second["markup"]) == (0, "7", 2, ["[He](#1) ran."])
    status, out, error = vistpp("annotate", jsonl([{"photos": ["in.jsonl"]}]))
    assert (status, out, error) == (1, "", f"vistpp: error: {tmp_path / 'in.jsonl'}: not a picture\n")


def test_audit_scores_each_stage(vistpp, jsonl, annotated, annotator, work):
    results = audit([annotated], annotator, work=work)
    assert list(results) == ["finding", "linking", "text", "alignment", "all"]
    assert {score["recall"] for scores in results.values() for score in scores.values()} == {1}
    status, out, _ = vistpp("audit", jsonl([annotated.to_dict()]), "--stage", "finding", "--work", work)
    assert status == 0 and "visual detection" in out and "100.0 (100.0 to 100.0)" in out
    with pytest.raises(VistppError, match="no gold labels"):
        audit([Record(sentences=["Hello."])], annotator)


def test_the_seeded_split_is_the_papers_size():
    gold = [Record(story_id=str(number), sentences=["a"]) for number in range(770)]
    validation, test = ({record.story_id for record in seeded_part(gold, part)} for part in ("validation", "test"))
    assert (len(validation), len(test), validation & test) == (300, 470, set())


def test_the_resolver_keeps_its_accuracy(annotator, data):
    scores = audit(read_source(data / "stories/labelled_dev.jsonl"), annotator)["text"]
    assert scores["textual_detection"]["f1"] > 0.98
    assert scores["textual_coreference"]["f1"] > 0.945
