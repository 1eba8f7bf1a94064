import json

import pytest

STORIES = ["My sister didn't like the cake. She left early.", "We walked to the old harbour, and it rained."]
REFERENCES = [
    {
        "story_id": "1",
        "album_id": "A",
        "photo_ids": ["a", "b"],
        "sentences": ["My sister loved the cake.", "She left early."],
    },
    {"story_id": "2", "album_id": "A", "photo_ids": ["a", "b"], "sentences": ["It was a party.", "We had cake."]},
    {
        "story_id": "3",
        "album_id": "B",
        "photo_ids": ["c", "d"],
        "sentences": ["We walked to the harbour.", "It rained."],
    },
]
MODEL_FREE = "readability,inter_story_repetition,bleu,rouge_lsum,meteor,cider"


@pytest.fixture
def references(jsonl):
    return jsonl(REFERENCES, "references.jsonl")


@pytest.fixture
def system(jsonl):
    return jsonl([{"story_id": number, "story": STORIES[number // 3]} for number in (1, 2, 3)], "cased.jsonl")


def test_format_case_and_tokenisation_move_nothing(vistpp, references, system, tmp_path):
    (tmp_path / "table.csv").write_text(
        'Album ID;Story\nB;"we walked to the old harbour , and it rained ."\n'
        "A;my sister did n't like the cake . she left early ."
    )
    challenge = [
        {"album_id": a, "photo_sequence": list(p), "story_text_normalized": s}
        for a, p, s in zip("AB", ("ab", "cd"), STORIES, strict=True)
    ]
    (tmp_path / "challenge.json").write_text(json.dumps({"team_name": "x", "output_stories": challenge}))
    arguments = (system, tmp_path / "table.csv", tmp_path / "challenge.json", "--references", references)
    status, out, error = vistpp(
        "score", *arguments, "--metrics", f"{MODEL_FREE},character_richness,multimodal_coref,mauve", "--format", "json"
    )
    result = json.loads(out)
    assert (status, result["unit"], result["count"]) == (0, "sequence", 2)
    assert result["scores"]["cased"] == result["scores"]["table"] == result["scores"]["challenge"]
    assert result["scores"]["cased"]["character_richness"]["mentions"] == 2
    assert set(result["p_values"]["table"].values()) == {1}
    assert set(result["not_computed"]["cased"]) == {"multimodal_coref", "mauve"}
    assert "2 of its 3 stories are scored" in error


@pytest.mark.parametrize(("style", "sign"), [("text", "#Words  "), ("markdown", "| #Words"), ("latex", r"\#Words")])
def test_tables(vistpp, references, system, style, sign):
    out = vistpp("score", system, "--references", references, "--metrics", MODEL_FREE, "--format", style)[1]
    assert sign in out and "form:lower+split+unmarked" in out


def test_coref_for_plain_and_for_grounded_stories(vistpp, annotated, jsonl, work):
    gold = jsonl([annotated.to_dict()], "gold.jsonl")
    plain = jsonl([{"story_id": "demo", "story": " ".join(annotated.sentences)}], "plain.jsonl")
    out = vistpp(
        "score", gold, plain, "--references", gold, "--metrics", "multimodal_coref", "--format", "json", "--work", work
    )[1]
    assert [scores["multimodal_coref"]["coref"] for scores in json.loads(out)["scores"].values()] == [1, 1, 1]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([{"story_id": 1, "story": "a"}, {"story_id": 9, "story": "b"}], "line 2: no reference has the story 9"),
        ([{"story_id": 1, "story": "a"}, {"story_id": 1, "story": "b"}], "line 2: a second story"),
        ([{"story_id": 1, "story": " "}], "line 1: the story is empty"),
        ([{"story_id": 1, "story": "[a](#1"}], "line 1: broken markup"),
        ([{"story": "a"}], "line 1: 1 stories without ids, but 3 references"),
    ],
)
def test_bad_lines_are_named(vistpp, references, jsonl, lines, cause):
    status, _, error = vistpp("score", jsonl(lines), "--references", references)
    assert status == 1 and cause in error


def test_judge_tables(vistpp, references, system, endpoint, jsonl, album):
    model = endpoint(lambda text, images: "A" if images or "old" in text.partition("Story B")[0] else "B")
    scores = json.loads(vistpp("judge", system, "--references", references, "--model", model, "--format", "json")[1])
    assert [scores["cased vs. human"][f"overall_{verdict}"] for verdict in ("win", "lose", "tie")] == [0.5, 0, 0.5]
    assert "50.0" in vistpp("judge", system, "--references", references, "--model", model)[1]
    judgements = jsonl(
        [
            {"story_a": "old", "story_b": "new", "winner": winner, "photos": album[:1]}
            for winner in ("A", "A", "A", "tie")
        ]
    )
    for flags, accuracy in (((), "75.0"), (("--photos",), "25.0")):
        assert (
            accuracy in vistpp("judge", "--human", judgements, "--model", model, *flags)[1].splitlines()[2].split()[1]
        )
