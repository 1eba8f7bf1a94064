import errno
import json
import shutil
from pathlib import Path

import datasets
import pytest
from conftest import ROOT
from filelock import FileLock
from PIL import Image
from pycocotools import mask as coco
from pycocotools.coco import COCO

from vist_plus_plus.build import build
from vist_plus_plus.builder import load_built
from vist_plus_plus.errors import VistppError
from vist_plus_plus.exports import export_trl
from vist_plus_plus.record import Record, as_record
from vist_plus_plus.rows import attach_photos, marked_photos, open_splits
from vist_plus_plus.visual.photos import jpeg_bytes

HOSTILE = "<script>x</script> =cmd {{ 7*7 }} <image>"


@pytest.fixture(scope="module")
def source(album, annotated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(Path(album[0]).parent, folder / "photos")
    exif = Image.Exif()
    exif[271] = "SecretCamera"
    Image.open(album[3]).save(folder / "photos/tagged.jpg", exif=exif)
    (folder / "photos/cut.jpg").write_bytes(Path(album[3]).read_bytes()[:20_000])
    lines = [
        {"story_id": "whole", "photos": [f"photos/{n}.jpg" for n in range(1, 6)], "sentences": annotated.sentences},
        {
            "story_id": "damaged",
            "photos": ["photos/gone.jpg", "photos/cut.jpg", "photos/1.jpg"],
            "sentences": ["Gone.", "Cut.", "She smiled."],
        },
        {"story_id": HOSTILE, "split": "test", "photos": ["photos/tagged.jpg"], "sentences": [HOSTILE]},
    ]
    (folder / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder / "in.jsonl"


@pytest.fixture(scope="module")
def report(source, annotator, work):
    return build(source, recipe=annotator, work=work)


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_load_dataset_gives_the_build(report, annotated, elsewhere):
    dataset = datasets.load_dataset("vist_plus_plus")
    whole, damaged = dataset["train"]
    assert (list(dataset), report.stories, report.flagged_stories) == (["train", "test"], 3, 1)
    assert as_record(whole).characters == annotated.characters
    mask = whole["characters"][0]["appearances"][0]["mask"]
    assert coco.decode(mask).shape == whole["images"][0].size[::-1]
    assert [image and image.size for image in damaged["images"]] == [None, (640, 427), (512, 512)]
    assert [problem["photo"] for problem in damaged["problems"]] == [0, 1]
    assert (damaged["markup"][2], damaged["characters"][0]["appearances"][0]["photo"]) == ("[She](#1) smiled.", 2)
    assert [image and image.size for image in marked_photos(damaged)] == [None, (640, 427), (512, 512)]
    assert next(iter(datasets.load_dataset("vist_plus_plus", streaming=True)["train"]))["markup"] == annotated.markup


def test_the_root_of_a_checkout_gives_a_message_and_no_rows(report, monkeypatch):
    monkeypatch.chdir(ROOT)
    with pytest.raises(FileNotFoundError, match="another directory"):
        datasets.load_dataset("vist_plus_plus")


def test_a_failed_or_second_build_leaves_the_last_good_one(annotator, tmp_path, monkeypatch, elsewhere):
    def story(name):
        return [Record(story_id=name, markup=["Hello."])]

    def current():
        return datasets.load_dataset("vist_plus_plus", cache_dir=str(tmp_path / "cache"))["train"][0]["story_id"]

    for name in ("first", "second", "first"):
        build(story(name), recipe=annotator, cache_dir=tmp_path / "cache")
        assert current() == name
    with FileLock(tmp_path / "cache/vist_plus_plus.lock"), pytest.raises(VistppError, match="another build"):
        build(story("third"), recipe=annotator, cache_dir=tmp_path / "cache")

    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(datasets.arrow_writer.ArrowWriter, "finalize", full_disk)
    with pytest.raises(OSError, match="No space"):
        build(story("third"), recipe=annotator, cache_dir=tmp_path / "cache")
    assert current() == "first"


def test_the_wrong_folder_stops_at_once(vistpp, source, tmp_path):
    status, _, error = vistpp("build", source, "--images", tmp_path)
    assert status == 1 and "8 of 8 photos are missing" in error


def test_the_hub_export_has_no_pixels_or_paths_and_joins_again(report, source, vistpp, python, tmp_path):
    assert vistpp("export", "dataset", tmp_path / "hub")[0] == 0
    code = """import datasets, os
for streaming in (False, True):
    print(next(iter(datasets.load_dataset("hub", streaming=streaming)["test"]))["photos"], flush=True)
os._exit(0)  # Arrow's Parquet threads may still be reading, and then abort an orderly exit"""
    assert python(code, without_project=True) == "['tagged.jpg']\n" * 2
    exported = datasets.load_dataset(str(tmp_path / "hub"))
    assert "images" not in exported["train"].features
    assert str(source.parent) not in repr(exported["train"][:]) + (tmp_path / "hub/README.md").read_text()
    joined = attach_photos(exported, source.parent)
    assert [image and image.size for image in joined["train"][1]["images"]] == [None, (640, 427), (512, 512)]
    assert "not an empty folder" in vistpp("export", "dataset", tmp_path / "hub")[2]


def test_pixels_when_asked_come_without_metadata(report, vistpp, tmp_path):
    assert vistpp("export", "dataset", tmp_path / "hub", "--with-pixels")[0] == 0
    image = datasets.load_dataset(str(tmp_path / "hub"))["test"][0]["images"][0]
    assert (image.size, dict(image.getexif())) == ((640, 427), {})


def test_coco_and_trl_exports(report, annotated, vistpp, tmp_path):
    assert vistpp("export", "coco", tmp_path / "coco")[0] == vistpp("export", "trl", tmp_path / "trl")[0] == 0
    people = COCO(tmp_path / "coco/train.json")
    assert (len(people.imgs), len(people.anns)) == (6, 6)
    assert all(people.annToMask(one).sum() == one["area"] for one in people.anns.values())
    (row,) = datasets.load_dataset(str(tmp_path / "trl"))["train"]
    assert (len(row["images"]), row["messages"][1]["content"][0]["text"]) == (5, "\n".join(annotated.markup))


def test_stories_that_share_photos_keep_their_own_marks(annotated, jsonl, tmp_path):
    swapped = annotated.to_dict()
    for character in swapped["characters"][:2]:
        character["id"] = 3 - character["id"]
    swapped["markup"] = [part.replace("#1", "#0").replace("#2", "#1").replace("#0", "#2") for part in annotated.markup]
    records = [annotated.to_dict(), swapped] * 6
    export_trl(open_splits(jsonl([*records, {"sentences": ["No photo."], "split": "test"}])), tmp_path / "trl")
    (rows,) = datasets.load_dataset(str(tmp_path / "trl")).values()
    exported = rows.cast_column("images", datasets.List(datasets.Image(decode=False)))["images"]
    wanted = [list(map(jpeg_bytes, marked_photos(record))) for record in records[:2]]
    assert wanted[0] != wanted[1] and [[image["bytes"] for image in row] for row in exported] == wanted * 6


def test_an_export_for_trl_with_nothing_to_train_on_is_refused(vistpp, jsonl, tmp_path):
    status, _, message = vistpp("export", "trl", tmp_path / "trl", "--dataset", jsonl([{"sentences": ["No photo."]}]))
    assert status == 1 and "no story has both" in message and not (tmp_path / "trl").exists()


def test_the_demo_never_replaces_a_built_dataset(report, vistpp, python, tmp_path):
    assert vistpp("demo", "--html", tmp_path / "story.html")[1].count("\n") == 5
    assert list(load_built()) == ["train", "test"]


def test_work_from_a_later_release_is_refused(annotator, tmp_path):
    import sqlite3

    sqlite3.connect(tmp_path / "work.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(VistppError, match="later release"):
        list(annotator([{"markup": ["Hello."]}], tmp_path))
