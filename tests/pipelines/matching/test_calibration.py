"""What a score promises, whatever numbers are fitted."""

from math import exp, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured.pipelines.matching.calibration import Calibration, ViewWeight, distance_term, fused, pipelines_of
from gestured.pipelines.matching.parameters import FUSION

VIEWS = ("skeleton.limbs", "signs.arms", "signs.path")
scores, shares = st.floats(0.05, 5), st.floats(0.05, 1)
modalities = st.lists(st.tuples(scores, shares), max_size=3)
distances = st.fixed_dictionaries(dict.fromkeys(VIEWS, st.floats(0, 5)))


@st.composite
def calibrations(draw):
    """The weights of the views add up to 1, as fitted ones do."""
    weights = {name: draw(shares) for name in VIEWS}
    views = {name: ViewWeight(own / sum(weights.values()), draw(st.floats(-2, 1))) for name, own in weights.items()}
    return Calibration(draw(st.floats(-1, 1)), {"unsteady": draw(shares)}, views)


def terms_of(by_view):
    return {name: distance_term(np.float64(distance)) for name, distance in by_view.items()}


def fuse(leading, *others):
    """others: (score, share) each."""
    return float(fused(*np.array([(leading, 1), *others]).T))


def test_a_known_answer():
    views = {"a.near": ViewWeight(0.75, -1), "b.far": ViewWeight(0.25, 1)}
    calibration, terms = Calibration(0.1, {"brief": 0.5}, views), {"a.near": -2.0, "b.far": 3.0, "brief": 0.4}
    found = [float(calibration.scores(terms, pipeline)) for pipeline in (None, "a", "b")]
    assert found == pytest.approx([exp(0.3 - 0.75 + 0.5), exp(0.3 - 1), exp(0.3 + 2)])
    assert pipelines_of(terms) == ["a", "b"]


@given(calibrations(), distances, st.sampled_from(VIEWS), st.floats(0.01, 3))
def test_a_score_rises_with_each_distance(calibration, measured, view, more):
    further = measured | {view: measured[view] + more}
    assert 0 < calibration.scores(terms_of(measured)) < calibration.scores(terms_of(further)) < np.inf


@given(calibrations(), distances, st.floats(0.1, 10))
def test_a_score_is_itself_a_distance(calibration, measured, factor):
    terms = terms_of(measured)
    scaled = {name: term + np.log(factor) for name, term in terms.items()}
    assert calibration.scores(scaled) == pytest.approx(factor * calibration.scores(terms))


@given(calibrations(), distances, st.floats(0.01, 2))
def test_a_doubt_raises_the_score_and_counts_as_none_unless_it_was_measured(calibration, measured, doubt):
    terms = terms_of(measured)
    plain = calibration.scores(terms)
    assert calibration.scores(terms | {"unsteady": 0.0}) == plain < calibration.scores(terms | {"unsteady": doubt})


@given(calibrations(), st.floats(-2, 2), st.sampled_from(["skeleton", "signs"]))
def test_one_pipeline_stands_in_for_all_when_they_are_equally_far_from_usual(calibration, excess, pipeline):
    terms = {name: view.usual + excess for name, view in calibration.views.items()}
    found = [float(calibration.scores(terms, chosen)) for chosen in (None, pipeline)]
    assert found == pytest.approx([exp(calibration.offset + excess)] * 2)


@given(calibrations(), distances, st.sampled_from(["skeleton", "signs"]))
def test_a_pipelines_own_score_is_what_it_would_give_if_it_ran_alone(calibration, measured, pipeline):
    own = {name: distance for name, distance in measured.items() if name.startswith(pipeline)}
    assert calibration.scores(terms_of(measured), pipeline) == pytest.approx(calibration.scores(terms_of(own)))


@given(calibrations(), st.lists(distances, min_size=1, max_size=4))
def test_templates_are_scored_together_as_each_would_be_alone(calibration, rows):
    together = calibration.scores(terms_of({name: [row[name] for row in rows] for name in VIEWS}))
    assert together == pytest.approx([float(calibration.scores(terms_of(row))) for row in rows])


@given(scores)
def test_a_modality_that_is_alone_keeps_its_score(score):
    assert fuse(score) == pytest.approx(score)


@given(scores, modalities, st.tuples(scores, shares), st.floats(0.01, 3))
def test_a_fused_score_never_falls_as_a_modalitys_rises(leading, others, last, more):
    before, (score, share) = fuse(leading, *others, last), last
    assert fuse(leading + more, *others, last) > before
    after = fuse(leading, *others, (score + more, share))
    assert after > before if score < FUSION.worst_score - 0.001 else after >= before


@given(scores, modalities, shares, st.integers(0, 3))
def test_a_modality_that_saw_nothing_changes_nothing(leading, others, share, at):
    assert fuse(leading, *others[:at], (nan, share), *others[at:]) == pytest.approx(fuse(leading, *others))


def test_each_template_is_fused_with_the_modalities_that_saw_it():
    leading, other = np.float32([0.8, 0.8, nan]), np.float32([nan, 0.4, 0.4])
    found = fused([leading, other], [np.ones(3), np.full(3, 0.5)])
    assert found == pytest.approx([0.8, fuse(0.8, (0.4, 0.5)), nan], nan_ok=True)


@given(scores, shares, st.sampled_from([FUSION.worst_score + 0.1, 1e6, np.inf]))
def test_an_objection_is_limited_unless_it_is_the_leading_modalitys(leading, share, objection):
    assert fuse(leading, (objection, share)) == pytest.approx(fuse(leading, (FUSION.worst_score, share)))
    assert fuse(1e6, (leading, share)) > 1e5


@given(shares)
def test_an_objection_outweighs_a_doubtful_match_but_not_a_sure_one(share):
    assert fuse(0.1, (np.inf, share)) < 1 < fuse(0.999, (np.inf, share))


@given(scores.filter(lambda score: score < FUSION.worst_score), st.lists(shares, min_size=1, max_size=3))
def test_modalities_that_agree_keep_their_score_so_that_one_threshold_serves_any_number(score, own_shares):
    assert fuse(score, *((score, share) for share in own_shares)) == pytest.approx(score)
