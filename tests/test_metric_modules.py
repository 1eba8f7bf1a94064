import json

import evaluate
import pytest
from conftest import ROOT

from builder_scripts.registry import register

MARKED = "[Mom](#1) and [Dad](#2) came. [They](#1, #2) sang."
RECORD = {
    "photos": ["a"],
    "markup": ["[She](#1) ran."],
    "characters": [{"id": 1, "appearances": [{"photo": 0, "box": [0, 0, 9, 9]}]}],
}
PAIR = {
    "predictions": ["we went to the fair .", "it rained all day long ."],
    "references": [["We went to the fair."], "It rained all day long."],
}
CASES = {
    "character_coref": (
        {"predictions": [MARKED, [[[0, 1], [3, 3]]]], "references": [MARKED, [[[0, 1], [3, 3]]]]},
        "f1",
        1,
    ),
    "multimodal_coref": ({"predictions": [RECORD], "references": [RECORD]}, "coref", 1),
    "character_grounding": ({"predictions": [RECORD]}, "grounded", 1),
    "character_richness": ({"predictions": [MARKED]}, "mentions", 3),
    "inter_story_repetition": ({"predictions": ["a b c d", "a b c e"]}, "repetition", 25),
    "story_readability": ({"predictions": [MARKED]}, "words", 6),
    "story_bleu": (PAIR, "bleu", 1),
    "story_rouge": (PAIR, "rouge_lsum", 1),
    "story_meteor": (PAIR, "meteor", 1),
    "story_cider": (PAIR, "cider", 10),
}


@pytest.mark.parametrize("name", CASES)
def test_by_path(name):
    inputs, key, expected = CASES[name]
    assert evaluate.load(str(ROOT / "metrics" / name)).compute(**inputs)[key] == pytest.approx(expected)


def test_by_bare_name_and_a_story_at_a_time(endpoint):
    assert {*CASES, "groovist", "story_judge", "story_mauve"} == set(register())
    coref = evaluate.load("character_coref")
    coref.add(prediction=[list("abd")], reference=[list("abc")])
    result = coref.compute(variant="cai-strube", intervals=True)
    assert result["intervals"]["precision"] == pytest.approx([2 / 3] * 2)
    judged = evaluate.load("story_judge").compute(predictions=["a"], references=["b"], model=endpoint(lambda *_: "A"))
    assert judged["overall_tie"] == 1


def test_spaces_work_without_the_project(vistpp, python, tmp_path):
    assert vistpp("export", "metrics", tmp_path / "spaces")[0] == 0
    code = f"""import evaluate, json, os
modules = {{name: evaluate.load(f"spaces/{{name}}") for name in os.listdir("spaces")}}
print(json.dumps({{name: modules[name].compute(**inputs)[key] for name, (inputs, key, _) in {CASES!r}.items()}}))"""
    assert json.loads(python(code, without_project=True)) == pytest.approx(
        {name: case[2] for name, case in CASES.items()}
    )
