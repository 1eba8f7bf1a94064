import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw
from pycocotools import mask as coco

from vist_plus_plus.colours import colour_of
from vist_plus_plus.recipes import get_recipe
from vist_plus_plus.record import Appearance, Character
from vist_plus_plus.visual.crops import Sighting
from vist_plus_plus.visual.detect import Detections, choose_people
from vist_plus_plus.visual.kinds import kind_of
from vist_plus_plus.visual.learned import Figures, Linker
from vist_plus_plus.visual.link import cluster_album, match_incrementally
from vist_plus_plus.visual.marks import draw_marks
from vist_plus_plus.visual.masks import decode_mask, encode_mask
from vist_plus_plus.visual.matchers import LearnedMatcher, views_of
from vist_plus_plus.visual.photos import PhotoError, load_photo


def saved(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def turned(image, format):
    exif = Image.Exif()
    exif[274] = 6
    return saved(image.transpose(Image.Transpose.ROTATE_90), format, exif=exif.tobytes())


FORMS = {
    **{
        f"rotated {format}": lambda image, format=format: turned(image, format)
        for format in ("JPEG", "PNG", "TIFF", "WEBP", "HEIF")
    },
    "cmyk": lambda image: saved(image.convert("CMYK"), "JPEG"),
    "grey": lambda image: saved(image.convert("L"), "JPEG"),
    "16-bit": lambda image: saved(Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257), "PNG"),
    "transparent": lambda image: saved(image.convert("RGBA"), "PNG"),
    "gif": lambda image: saved(image, "GIF"),
}


@pytest.fixture(scope="module")
def clean(album):
    return Image.open(album[1]).crop((0, 0, 512, 400))


@pytest.mark.parametrize("form", FORMS)
def test_photos_as_people_have_them(clean, form, tmp_path):
    path = tmp_path / "été 1.JPG"
    path.write_bytes(FORMS[form](clean))
    for photo in (load_photo(path), load_photo(Image.open(path))):
        assert (photo.size, photo.image.mode, photo.problem) == ((512, 400), "RGB", None)
        assert np.abs(np.asarray(photo.image, float) - np.asarray(clean)).mean() < 5


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize(("opacity", "grey"), [(0, 255), (51, 204), (255, 0)])
def test_what_is_transparent_lies_on_white(mode, opacity, grey):
    black = Image.new("RGBA", (4, 4), (0, 0, 0, opacity)).convert(mode)
    assert load_photo(saved(black, "PNG")).image.getpixel((0, 0)) == (grey,) * 3


def test_a_huge_photo_keeps_its_own_size(clean):
    photo = load_photo(saved(clean.resize((8192, 6400), Image.Resampling.NEAREST), "JPEG"))
    assert (photo.size, photo.image.size) == ((8192, 6400), (1024, 800))


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("JPEG", "RGB", {}),
        ("JPEG", "RGB", {"progressive": True}),
        ("PNG", "RGB", {}),
        ("PNG", "P", {}),
        ("GIF", "RGB", {}),
        ("TIFF", "RGB", {}),
    ],
)
def test_a_truncated_photo_is_used_as_far_as_it_decodes(clean, format, mode, options):
    whole = saved(clean.convert(mode, palette=Image.Palette.ADAPTIVE), format, **options)
    photo = load_photo(whole[: len(whole) * 3 // 4])
    assert "truncated" in photo.problem
    assert np.abs(np.asarray(photo.image, float) - np.asarray(clean))[:100].mean() < 5


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "not a picture"), (b"\xff\xd8\xff\xe0\x00", "")]
)
def test_a_bad_photo_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(PhotoError, match=f"a.jpg: {cause}"):
        load_photo(tmp_path / "a.jpg")


@given(arrays(bool, st.tuples(st.integers(1, 6), st.integers(1, 6))), st.integers(1, 3))
def test_masks_are_what_pycocotools_would_encode(mask, factor):
    large = np.kron(mask, np.ones((factor, factor), np.uint8))
    encoded = encode_mask(mask, large.shape[::-1])
    assert encoded.counts.encode() == coco.encode(np.asfortranarray(large))["counts"]
    assert (decode_mask(encoded, mask.shape[::-1]) == mask).all()


@pytest.mark.parametrize("link", [match_incrementally, cluster_album])
@given(st.lists(st.integers(0, 3), min_size=2, max_size=9), st.integers(0, 99))
def test_chains_hold_each_figure_once_and_a_photo_once(link, photos, seed):
    photo_of, noise = np.sort(photos), np.random.default_rng(seed).random((len(photos),) * 2)
    chains = link((noise + noise.T) / 2, photo_of, 0.4)
    assert sorted(sum(chains, [])) == list(range(len(photos)))
    assert all(len(set(photo_of[chain])) == len(chain) for chain in chains)
    assert chains == sorted(chains)


def test_algorithm_1_maximises_the_sum_and_keeps_to_the_threshold():
    similarity = np.zeros((5, 5))
    similarity[2:, :2] = [[0.9, 0.8], [0.85, 0.1], [0.2, 0.45]]
    assert match_incrementally(similarity, np.array([0, 0, 1, 1, 1]), 0.5) == [[0, 3], [1, 2], [4]]


def test_who_is_kept():
    boxes = np.array([[50, 0, 90, 90], [51, 0, 90, 90], [0, 0, 20, 30], [30, 0, 35, 9], [0, 0, 99, 99]], float)
    found = Detections(boxes, np.array([0.99, 0.95, 0.99, 0.99, 0.99]), np.array([1, 1, 1, 1, 0], bool))
    assert choose_people(found, (100, 100), get_recipe("fast"))[0].tolist() == boxes[[2, 0]].tolist()
    assert choose_people(found, (100, 100), get_recipe("paper"))[0].tolist() == boxes[[0, 1]].tolist()


def test_an_unsure_gender_is_not_guessed():
    none = dict.fromkeys(["man", "woman", "boy", "girl", "older man", "older woman", "baby"], 0)
    assert kind_of([none | {"man": 0.6, "woman": 0.4}]) == "person"
    assert kind_of([none | {"man": 0.6, "woman": 0.4}, none | {"boy": 1}]) == "boy"


def test_marks_are_an_outline_and_a_legible_id_inside_the_mask():
    mask = np.zeros((600, 900), bool)
    mask[100:500, 100:400] = True
    cast = [
        Character(id=7, appearances=[Appearance(photo=0, box=(0, 0, 900, 600), mask=encode_mask(mask, (900, 600)))])
    ]
    pixels = np.asarray(draw_marks(load_photo(Image.new("RGB", (900, 600), "white")), 0, cast, (224, 224)))
    assert tuple(pixels[100, 25]) == colour_of(7)
    assert (pixels[:, 101:] == 255).all()
    rows = np.flatnonzero((pixels.max(-1) < 60).any(1))
    assert 14 <= len(rows) <= 30
    assert rows.min() > 38 and rows.max() < 186


def test_the_bust_is_framed_by_the_head_not_by_a_raised_arm():
    drawing = Image.new("1", (300, 300))
    pen = ImageDraw.Draw(drawing)
    pen.ellipse((120, 70, 180, 130), 1)
    pen.rectangle((140, 120, 160, 150), 1)
    pen.rectangle((90, 145, 210, 300), 1)
    pen.rectangle((200, 0, 210, 150), 1)
    figure = Sighting(drawing.convert("RGB"), np.array([90, 0, 211, 300]), np.asarray(drawing))
    assert figure.head() == pytest.approx((150, 100, 30), abs=6)


@given(arrays(bool, (9, 9)), st.lists(st.integers(0, 9), min_size=4, max_size=4))
def test_any_box_and_mask_give_both_views(mask, corners):
    box = np.sort(np.reshape(corners, (2, 2)), 0).ravel()
    assert all(min(view.size) >= 1 for view in views_of(Sighting(Image.new("RGB", (9, 9)), box, mask)))


@pytest.mark.parametrize("photos", [2, 5, 200])
def test_a_couple_stays_two_people_in_an_album_of_any_length(photos):
    rng, linker = np.random.default_rng(0), Linker()
    people = np.tile(linker.words["kind"][:2] / 6 + linker.mean + rng.normal(0, 0.012, (2, 768)), (photos, 1))
    vectors = people + rng.normal(0, 0.008, people.shape)
    vectors *= 0.96 / np.linalg.norm(vectors, axis=1, keepdims=True)
    figures = Figures(vectors, np.arange(2 * photos) // 2, rng.random(2 * photos))
    chains = cluster_album(linker.probabilities(figures), figures.photo_of, LearnedMatcher.threshold)
    assert chains == [list(range(first, 2 * photos, 2)) for first in (0, 1)]


def test_a_model_folder_with_the_first_releases_linker_still_links():
    stored = {"words": {}, "kinds": [], "limbs": [], "mean": [], "spread": [], "weights": {"bias": -6.441}}
    assert Linker(stored).rounds == Linker().rounds
