import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vist_plus_plus.align import align
from vist_plus_plus.align.beliefs import beliefs_alone, choose, left_by_rivals
from vist_plus_plus.audit import audit
from vist_plus_plus.record import as_record
from vist_plus_plus.sources import read_source
from vist_plus_plus.textual.reading import Reading


def person(number, kind, *photos, x=0):
    return {"id": number, "kind": kind, "appearances": [{"photo": p, "box": [x, 0, x + 50, 90]} for p in photos]}


def ids_in(record):
    return re.findall(r"\((#.*?)\)", "".join(record.markup))


def random_odds(chains, figures, seed):
    rng = np.random.default_rng(seed)
    return np.exp(rng.normal(0, 3, (chains, figures))), np.exp(rng.normal(0, 2, (chains, 4)))


@given(st.integers(1, 6), st.integers(0, 999))
def test_a_chains_beliefs_are_those_of_trying_every_set(figures, seed):
    odds, count_odds = random_odds(1, figures, seed)
    sets = np.array(list(itertools.product([0, 1], repeat=figures)))
    weights = (odds**sets).prod(1) * count_odds[0, sets.sum(1).clip(0, 3)]
    beliefs = beliefs_alone(odds, count_odds)
    assert beliefs.figures[0] == pytest.approx(weights @ sets / weights.sum(), abs=1e-6)
    assert beliefs.log_total[0] == pytest.approx(np.log(weights.sum()), abs=1e-6)


@given(st.integers(1, 6), st.sampled_from([1, 2, 5, 3000]), st.integers(0, 999))
def test_no_figure_is_given_to_two_chains(chains, figures, seed):
    odds, count_odds = random_odds(chains, figures, seed)
    beliefs = beliefs_alone(odds * left_by_rivals(odds, count_odds), count_odds)
    taken = [figure for _, figure in choose(beliefs)]
    assert np.isfinite(beliefs.figures).all() and len(taken) == len(set(taken))


def test_number_and_gender_count_and_the_unseen_stay_unseen(annotator):
    cast = [person(1, "man", 0, 1), person(2, "woman", 0, 1, x=60), person(3, "man", 2), person(4, "woman", 2, x=60)]
    marked = [
        "[The bride](#9) smiled.",
        "[She](#9) kissed [the groom](#8).",
        "[An old couple](#7) danced.",
        "[I](#6) slept.",
    ]
    (record,) = annotator([{"markup": marked, "characters": cast}])
    assert ids_in(record) == ["#2", "#2", "#1", "#3, #4", "#5"]


@pytest.mark.parametrize(("role", "ids"), [("The astronaut", ["#1"]), ("The photographer", ["#2"])])
def test_a_role_points_at_whoever_looks_it(annotator, annotated, work, role, ids):
    # Of one kind, so that looks decide and the gender that a role suggests does not.
    both = [c.model_dump(exclude={"mentions"}) | {"kind": "man"} for c in annotated.cast]
    cast = [c | {"appearances": [a | {"photo": 0} for a in c["appearances"] if a["photo"] == 2]} for c in both]
    given_all = {"photos": annotated.photos[2:3], "characters": cast, "markup": [f"[{role}](#1) waited."]}
    assert ids_in(next(annotator([given_all], work))) == ids


def test_the_papers_alignment_is_the_dot_product():
    record = as_record(
        {"markup": ["[a](#1)", "[b](#2) [a](#1)", "[c](#3)"], "characters": [person(1, None, 1), person(2, None, 0, 1)]}
    )
    assert align(record, Reading(mentions=record.mentions()), "dot").markup == ["[a](#2)", "[b](#1) [a](#2)", "[c](#3)"]


def test_the_aligner_keeps_its_accuracy(annotator, data):
    gold = read_source(data / "vist/grounded_dev.jsonl")[:30]
    assert audit(gold, annotator, ["alignment"])["alignment"]["alignment"]["f1"] > 0.84
