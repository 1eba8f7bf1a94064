import pytest
from hypothesis import given
from hypothesis import strategies as st

from vist_plus_plus.errors import VistppError
from vist_plus_plus.markup import MarkupError, Mention, parse, write
from vist_plus_plus.parts import cut_into_parts
from vist_plus_plus.record import as_record

PIECES = st.sampled_from(["[", "]", "(#1)", "(#", ")", "\\", "[male]", "a", "é", "😀", " ", ". ", "\n", ", #2"])
TEXTS = st.lists(PIECES, max_size=14).map("".join)


@st.composite
def marked_texts(draw):
    text = draw(TEXTS)
    edges = sorted(draw(st.lists(st.integers(0, len(text)), max_size=6)))
    ids = st.sets(st.integers(1, 12), min_size=1, max_size=3).map(sorted).map(tuple)
    return text, [Mention(a, b, draw(ids)) for a, b in zip(edges[::2], edges[1::2], strict=False) if a < b]


@given(marked_texts())
def test_round_trip(story):
    assert parse(write(*story)) == story


@given(TEXTS)
def test_any_text_parses_or_is_refused(text):
    try:
        parsed = parse(text)
    except MarkupError:
        return
    assert parse(write(*parsed)) == parsed


@pytest.mark.parametrize(
    ("marked", "text", "mentions"),
    [
        ("[Ella](#4) hugged [them](#2, #5).", "Ella hugged them.", [(0, 4, (4,)), (12, 16, (2, 5))]),
        ("[male] ran [sic] (#1)", "[male] ran [sic] (#1)", []),
        ("[[male]](#1) ran", "[male] ran", [(0, 6, (1,))]),
        ("[our [sic] (#1) fan](#2)", "our [sic] (#1) fan", [(0, 18, (2,))]),
        ("a [ b [he](#1)", "a [ b he", [(6, 8, (1,))]),
        ("[see](#notes) C:\\x", "[see](#notes) C:\\x", []),
        ("[sic\\](#1)", "[sic](#1)", []),
    ],
)
def test_known_markup(marked, text, mentions):
    assert parse(marked) == (text, mentions)
    assert write(text, mentions) == marked


@pytest.mark.parametrize("marked", ["[a](#1", "[a](#0)", "[a](#)", "a](#1)", "[](#1)", "[[her](#1) son](#2)"])
def test_broken_markup(marked):
    with pytest.raises(MarkupError):
        parse(marked)


@given(marked_texts(), st.integers(1, 4))
def test_cutting_into_parts_loses_nothing(story, count):
    text, mentions = story
    parts, own = cut_into_parts(text, mentions, count)
    assert len(parts) == count
    assert "".join("".join(parts).split()) == "".join(text.split())
    found = [part[m.start : m.end] for part, inside in zip(parts, own, strict=True) for m in inside]
    assert found == [text[m.start : m.end] for m in mentions]


def test_a_plural_stands_under_each_member():
    record = as_record({"markup": ["[Al](#1) and [Bo](#2) left; [they](#1, #2) ran."]})
    record = record.with_story(record.sentences, record.mentions())
    assert [len(character.mentions) for character in record.characters] == [2, 2]
    assert as_record(record.to_dict()) == record


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs `photos` or `sentences`"),
        ({"photos": ["a"], "sentences": ["x", "y"]}, "1 photos but 2 sentences"),
        ({"sentences": ["x"], "markup": ["[y](#1)"]}, "must equal"),
        ({"photos": ["a"], "boxes": [[[5, 5, 2, 9]]]}, "x0, y0, x1, y1"),
        ({"photos": "a.jpg"}, "photos"),
        ({"photos": ["a"] * 201}, "at most 200"),
        ({"sentences": ["x"], "characters": [{"id": 1}, {"id": 1}]}, "same id"),
        (
            {"sentences": ["x"], "characters": [{"id": 1, "mentions": [{"sentence": 0, "start": 0, "end": 2}]}]},
            "outside",
        ),
    ],
)
def test_bad_records_name_the_cause(fields, cause):
    with pytest.raises(VistppError, match=cause):
        as_record(fields)
