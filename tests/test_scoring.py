import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from rouge_score.rouge_scorer import RougeScorer

from vist_plus_plus import scoring
from vist_plus_plus.errors import VistppError
from vist_plus_plus.scoring.groovist import aggregate_scores, story_score
from vist_plus_plus.scoring.judge import read_answer
from vist_plus_plus.scoring.stories import tokens_of

TEXTS = st.lists(st.sampled_from([*"aabbcde", "\n"]), max_size=14).map(lambda words: " ".join(["a", *words]))
CORPORA = st.lists(st.tuples(TEXTS, st.lists(TEXTS, min_size=1, max_size=3)), min_size=1, max_size=5)


def seen(number, *photos):
    return {"id": number, "appearances": [{"photo": p, "box": [10 * x, 0, 10 * x + 9, 9]} for p, x in photos]}


def test_b_cubed_equals_the_reference_scorer(data):
    cases = json.loads((data / "coref/conll_cases.json").read_text())
    assert len(cases) == 36
    for case in cases:
        score = scoring.character_coref([case["response"]], [case["key"]])
        assert [score["recall"], score["precision"], score["f1"]] == pytest.approx(case["expected"]["bcub"]), case["id"]


@pytest.mark.parametrize(
    ("response", "key", "variant", "expected"),
    [
        ([list("abd")], [list("abc")], "standard", (4 / 9, 4 / 9)),
        ([list("abd")], [list("abc")], "cai-strube", (2 / 3, 5 / 9)),
        ("[Mom](#1) [Dad](#2) [they](#1)", "[Mom](#1) [Dad](#2) [they](#1, #2)", "standard", (1, 13 / 18)),
        (
            [["Mom", "they"], ["Dad"]],
            {"chains": [["Mom", "they"], ["Dad", "they"]], "plurals": True},
            "standard",
            (1, 13 / 18),
        ),
        ("[tom](#7) 's here . [he](#7) is", ["[Tom](#1)'s here.", "[He](#1) is"], "standard", (1, 1)),
    ],
)
def test_b_cubed_worked_examples(response, key, variant, expected):
    score = scoring.character_coref([response], [key], variant)
    assert (score["precision"], score["recall"]) == pytest.approx(expected)


def test_multimodal_coref_worked_examples():
    gold = {"photos": ["a", "b"], "characters": [seen(1, (0, 0), (1, 0)), seen(2, (1, 1))]}
    story = ["[She](#1) came.", "[She](#1) left."]
    assert scoring.multimodal_coref([story], [gold])["coref"] == 1
    wrongly_linked = {"photos": ["a", "b"], "markup": story, "characters": [seen(1, (0, 0), (1, 1))]}
    assert scoring.multimodal_coref([wrongly_linked], [gold])["coref"] == 1 / 2
    # Two appearances and a mention that are right, and a narrator who is nobody.
    assert scoring.multimodal_coref(["[I](#3) saw [her](#1).\nBye."], [gold])["coref"] == 3 / 4


def test_grounding_and_richness():
    story = ["[I](#4) met [them](#1, #2).", "[He](#1) left.", "[He](#1) slept."]
    record = {
        "photos": ["a", "b", "c"],
        "markup": story,
        "characters": [seen(1, (0, 0)), seen(2, (1, 0)), seen(3, (1, 1))],
    }
    score = scoring.character_grounding([record])
    assert [score[k] for k in ("grounded", "grounded_or_empty", "seen", "cast_used")] == [1 / 3, 2 / 3, 3 / 4, 2 / 3]
    richness = scoring.character_richness([story, "Nobody [sic]."])
    assert (richness["characters"], richness["mentions"]) == (1.5, 2)


def test_repetition():
    assert scoring.inter_story_repetition(["a b c d", "[a](#1) b c e"])["repetition"] == 25
    assert scoring.inter_story_repetition(["A b c", "a b c"])["repetition"] == 0
    assert scoring.inter_story_repetition(["A b c", "a b c"], normalize=True)["repetition"] == 50


def test_published_figures(data):
    stories = [json.loads(line)["story"] for line in (data / "systems/mcsm_rnn.jsonl").read_text().splitlines()]
    assert scoring.inter_story_repetition(stories)["repetition"] == pytest.approx(76.91, abs=0.005)
    scores = json.loads((data / "vist/test_groovist_scores.json").read_text())
    assert aggregate_scores(list(scores.values()))["groovist"] == pytest.approx(73.56, abs=0.005)
    human = [story["story"] for story in json.loads((data / "vist/test_stories.json").read_text()).values()]
    assert scoring.readability(human)["fkgl"] == pytest.approx(4.4, abs=0.15)


@given(CORPORA)
def test_ngram_metrics_equal_the_usual_packages(corpus):
    predictions, references = map(list, zip(*corpus, strict=True))
    ours, theirs = {i: [story] for i, story in enumerate(predictions)}, dict(enumerate(references))
    rouge = RougeScorer(["rougeLsum"])
    expected = {
        "bleu": Bleu(4).compute_score(theirs, ours, verbose=0)[0][3],
        "cider": Cider().compute_score(theirs, ours)[0],
        "rouge_lsum": sum(rouge.score_multi(own, story)["rougeLsum"].fmeasure for story, own in corpus) / len(corpus),
    }
    for name, value in expected.items():
        assert getattr(scoring, name)(predictions, references, normalize=False)[name] == pytest.approx(value, abs=1e-6)


def test_meteor_worked_examples():
    assert scoring.meteor(["the dog ran"], ["The dog ran"])["meteor"] == pytest.approx(1)
    # One exact and one stem match, in one chunk, against three words.
    expected = 1.6 / (0.85 * 3 + 0.15 * 2) * (1 - 0.6 * 0.5**0.2)
    assert scoring.meteor(["the dogs"], [["no", "the dog ran"]])["meteor"] == pytest.approx(expected)


def test_readability_worked_example():
    score = scoring.readability(["The elephant didn't run. It sat!"])
    assert (score["words"], score["fkgl"]) == pytest.approx((6, 0.39 * 3 + 11.8 * 9 / 6 - 15.59))


def test_case_and_tokenisation_move_nothing():
    forms = [
        "[Tom](#1)’s dog can't, “won't” go (yet)... [male] cannot.",
        "tom 's dog ca n't , `` wo n't '' go ( yet ) ... [ male ] can not .",
    ]
    assert tokens_of(forms[0]) == tokens_of(forms[1])


def test_intervals_and_paired_test():
    rng = random.Random(0)
    counts = [rng.randint(1, 9) for _ in range(200)]
    few, more = (scoring.character_richness(["[a](#1) " * (n + extra) for n in counts]) for extra in (0, 1))
    low, high = few.interval("mentions")
    assert low < few["mentions"] < high < low + 1
    assert scoring.paired_test(few, more, "mentions") < 0.01
    assert scoring.paired_test(few, few, "mentions") == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: scoring.bleu(["a"], []), "1 predictions but 0 references"),
        (lambda: scoring.character_richness(["fine", "[a](#1"]), "prediction 2: broken markup"),
        (lambda: scoring.character_richness("one story"), "a list"),
        (lambda: scoring.character_richness([]), "no stories"),
        (lambda: scoring.character_coref(["[a](#1) b"], ["[a](#1) c"]), "text differs"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(VistppError, match=cause):
        call()


def test_importing_scoring_leaves_torch_out(python):
    assert python("import sys, vist_plus_plus.scoring; print('torch' in sys.modules)") == "False\n"


def test_groovist_arithmetic():
    assert story_score([0.3, 0.2], [4, 2]) == pytest.approx((0.75 * 4 - (0.6159 - 0.5) * 2) / 2)
    assert aggregate_scores([0.5, None])["groovist"] == aggregate_scores([0.5])["groovist"]


def test_groovist_prefers_what_the_photo_shows(album, english):
    stories = ["A rocket stood on the launch pad.", "A kitten slept on the sofa.", "They did."]
    score = scoring.groovist(stories, [album[3:4]] * 3, model="google/siglip2-base-patch16-224", threshold=0.15)
    assert score["scores"][0] > score["scores"][1]
    assert score["unscored"] == {3: "has no noun phrase"}


def test_mauve_tells_like_from_unlike():
    rng = random.Random(0)
    human, alike = (
        [f"we went to the {rng.choice(['park', 'zoo', 'beach'])} at {n} ." for n in range(60)] for _ in "ab"
    )
    unlike = [f"error {n} : disk full !" for n in range(60)]
    near, far = (scoring.mauve(stories, human, "distilbert/distilgpt2") for stories in (alike, unlike))
    assert near["mauve"] > 0.7 > 0.1 > far["mauve"]
    assert near.interval("mauve")[0] <= near["mauve"] <= near.interval("mauve")[1]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [("A", "a"), ("**B**", "b"), ("Story B is better", "b"), ("Tie.", "tie"), ("A story needs", None), ("", None)],
)
def test_reading_the_judge(reply, answer):
    assert read_answer(reply) == answer


def test_judge_asks_both_orders_and_keeps_answers(endpoint, tmp_path):
    asked = []

    def reply(text, images):
        asked.append(text)
        return "no idea" if "odd" in text else "B" if 'Story B: "good"' in text else "A"

    arguments = (["good", "bad", "same", "odd"], ["bad", "good", "alike", "bad"], endpoint(reply))
    for _ in range(2):
        score = scoring.story_judge(*arguments, criteria=["overall"], cache=tmp_path)
    assert [pair["overall"] for pair in score["verdicts"]] == ["win", "lose", "tie", "unusable"]
    assert (score["overall_win"], score["unusable"], len(asked)) == (1 / 3, {"overall": 1}, 6)
