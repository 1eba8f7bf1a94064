import json
import shutil

import pytest

from vist_plus_plus.errors import VistppError
from vist_plus_plus.sources import read_source

LONG = 'story_id,photo,sentence\n7,a.jpg,"Zoë came, at last."\n7,b.jpg,=SUM(1)\n'
LINE = json.dumps({"story_id": "7", "photos": ["a.jpg", "b.jpg"], "sentences": ["Zoë came, at last.", "=SUM(1)"]})
SAVED_AS = {
    "csv": LONG.encode(),
    "bom and crlf": LONG.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 tabs": "story_id\tphoto\tsentence\n7\ta.jpg\tZoë came, at last.\n7\tb.jpg\t=SUM(1)\n".encode("utf-16"),
    "title, semicolons": "Trip;;\n\nStory ID;Photo;SENTENCE\n7;a.jpg;Zoë came, at last.\n;;\n7;b.jpg;=SUM(1)".encode(),
    "wide": 'story_id,photo1,text1,photo2,text2,photo3,text3\n7,a.jpg,"Zoë came, at last.",b.jpg,=SUM(1),,\n'.encode(),
    "shuffled": 'story_id,order,photo,sentence\n7,10,b.jpg,=SUM(1)\n7,2,a.jpg,"Zoë came, at last."\n'.encode(),
    "one text": 'story_id,photo1,photo2,story\n7,a.jpg,b.jpg,"Zoë came, at last. =SUM(1)"\n'.encode(),
    "jsonl": f"\n{LINE}\r\n\n".encode("utf-8-sig"),
    "indented list": json.dumps([json.loads(LINE) | {"story_id": 7, "markup": None}], indent=2).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them(form, tmp_path):
    (tmp_path / "in.txt").write_bytes(SAVED_AS[form])
    (record,) = read_source(tmp_path / "in.txt")
    assert record.to_dict() == json.loads(LINE) | {
        "photos": [str(tmp_path / "a.jpg"), str(tmp_path / "b.jpg")],
        "characters": [],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{LINE}\n{{oops\n".encode(), "line 2: not valid JSON"),
        (f'{LINE}\n\n{{"photos": 3}}'.encode(), "line 3: photos"),
        (LONG.encode("cp1252"), "line 2: not UTF-8"),
        (LONG.replace('"', "").encode(), "line 2: more cells than columns"),
        (b"story_id,photo,sentence\n,a.jpg,Hi", "line 2: the row does not say which story"),
        (b"name,age\nAl,3", "neither JSON nor a table"),
        (b"", "holds no records"),
        (b'{"annotations": [[{"story_id": 1}]]}', "not in VIST's"),
    ],
)
def test_bad_files_name_the_cause(content, cause, tmp_path):
    (tmp_path / "in.txt").write_bytes(content)
    with pytest.raises(VistppError, match=cause):
        read_source(tmp_path / "in.txt")


@pytest.mark.parametrize("spelling", ["photos/a.jpg", "photos\\a.jpg", "a.jpg"])
def test_paths_under_a_named_folder(spelling, jsonl, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.jpg").touch()
    assert read_source(jsonl([{"photos": [spelling]}]), tmp_path / "photos")[0].photos == [
        str(tmp_path / "photos/a.jpg")
    ]


def test_vist_as_distributed(tmp_path):
    (tmp_path / "sis").mkdir()
    (tmp_path / "images/train").mkdir(parents=True)
    (tmp_path / "images/train/2.PNG").touch()
    parts = [
        [
            {
                "story_id": "5",
                "photo_flickr_id": str(n),
                "worker_arranged_photo_order": n - 1,
                "original_text": f"Part {n}.",
            }
        ]
        for n in (2, 1)
    ]
    images = [{"id": "1", "url_o": "http://127.0.0.1/1_o.jpg"}, {"id": "2", "url_m": "http://127.0.0.1/2.png"}]
    for split in ("test", "train", "val"):
        (tmp_path / f"sis/{split}.story-in-sequence.json").write_text(
            json.dumps({"images": images, "annotations": parts})
        )
    records = read_source(tmp_path)
    assert [record.split for record in records] == ["train", "validation", "test"]
    assert (records[0].sentences, records[0].photos[1]) == (
        ["Part 1.", "Part 2."],
        str(tmp_path / "images/train/2.PNG"),
    )
    assert records[0].photo_urls == ["http://127.0.0.1/1_o.jpg", "http://127.0.0.1/2.png"]


def test_real_excerpts(data):
    assert [len(record.photos) for record in read_source(data / "formats/test.story-in-sequence.json")] == [5] * 10
    scenes = read_source(data / "formats/vwp_excerpt.csv")
    assert (len(scenes), len(scenes[0].photos), scenes[0].sentences[9]) == (60, 10, "James was feeling helpless.")
    assert scenes[0].photo_urls[9].endswith("tt0047396_0012_0/shot_0720_img_1.jpg")
    with pytest.raises(VistppError, match="descriptions in isolation"):
        read_source(data / "formats/test.description-in-isolation.json")


def test_vist_character(album, tmp_path):
    shutil.copy(album[0], tmp_path / "11.jpg")
    shutil.copy(album[2], tmp_path / "12.jpg")
    box = {"x": 10, "y": 20, "width": 50, "height": 50}
    characters = {
        "C1": {"coref": [{"start": 12, "end": 22, "text": "Her friend"}], "bboxes": {"img2": [box]}},
        "C2": {
            "coref": [{"start": 0, "end": 3, "text": "Ann"}, {"start": 12, "end": 15, "text": "Her"}],
            "bboxes": {"img1": [box]},
        },
    }
    story = {
        "story": "Ann smiled. Her friend came.",
        "meta_date": {"story_id": "1", "img_id": ["11", "12"]},
        "gt_char": characters,
    }
    (tmp_path / "gold.json").write_text(json.dumps([story]))
    (record,) = read_source(tmp_path / "gold.json")
    assert record.markup == ["[Ann](#1) smiled.", "[Her](#1) [friend](#2) came."]
    assert record.characters[1].appearances[0].box == (80, 96, 480, 336)


def test_album_folders_are_read_in_natural_order(album, tmp_path):
    for name in ("day 10/1.jpg", "day 2/10.JPG", "day 2/2.jpg", "day 2/3.dat", "day 2/._2.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(album[0], tmp_path / name)
    (tmp_path / "day 2/notes.txt").write_text("hello")
    found = {record.story_id: [path.rpartition("/")[2] for path in record.photos] for record in read_source(tmp_path)}
    assert list(found.items()) == [("day 2", ["2.jpg", "3.dat", "10.JPG"]), ("day 10", ["1.jpg"])]
