"""Each cause of a miss, brought about with the simulated performer."""

from dataclasses import replace

import numpy as np
import pytest

from gestured import Recognizer
from gestured.evaluation.causes import CAUSES, MissFinder
from gestured.evaluation.run import evaluate
from gestured.models.library.gestures import Example
from gestured.pipelines.options import OperatorOptions, Options, Zone
from gestured.pipelines.spans import Span
from gestured.sensors.frames import ELBOW, HAND, LEFT, RIGHT
from gestured.sensors.simulation.performer import DOWN, MOTIONS, POSES, Performer
from tests.harness import clip, filmed, saved, shown, taught
from tests.processes import commands

WHOLE = Span(-np.inf, np.inf)


@pytest.fixture
def misses(tmp_path):
    """Of a suite in which the performance is labelled 'it', but for its first second and its last."""

    def run(performance, takes, **options):
        track = performance.track() if isinstance(performance, Performer) else performance
        rows = [f"enroll,{saved(take, tmp_path / f'{name}.npz')},{name}" for name, take in takes.items()]
        rows.append(f"spot,{saved(track, tmp_path / 'stream.npz')},it,1,{track.t[-1] - 1}")
        (tmp_path / "suite.csv").write_text("\n".join(["role,file,label,start,end", *rows]))
        spot = evaluate(tmp_path / "suite.csv", Options(**options)).figures()["spot"]
        assert tuple(spot["misses"]) == CAUSES
        assert sum(spot["misses"].values()) == spot["gestures"] - spot["hits"]
        return [cause for cause, count in spot["misses"].items() if count]

    return run


def hidden(performer, joints):
    track = performer.track()
    track.body[15:-15, joints] = np.nan
    return track


def arm(side):
    return slice(side + ELBOW, side + HAND + 1)


@pytest.mark.parametrize("gesture", ["wave", "stop"])
def test_a_hit_has_no_cause(misses, gesture):
    assert misses(shown(gesture), {"it": shown(gesture)}) == []


@pytest.mark.parametrize("gesture", ["wave", "stop"])
@pytest.mark.parametrize("joints", [slice(None), arm(RIGHT)], ids=["everything", "the acting arm"])
def test_not_tracked(misses, gesture, joints):
    assert misses(hidden(shown(gesture), joints), {"it": shown(gesture)}) == ["not tracked"]


def test_an_idle_arm_that_is_hidden_is_not_to_blame(misses):
    assert misses(hidden(Performer().rest(4), arm(LEFT)), {"it": shown("wave")}) == ["not proposed"]


def test_a_sign_of_the_fingers_is_not_tracked_if_only_the_body_is(misses):
    take = replace(shown("victory").track(noise_m=0.002, hands=True), body=None)
    assert misses(shown("victory"), {"it": take}) == ["not tracked"]


def test_depth_that_no_chosen_pipeline_reads_is_no_tracking(misses):
    assert misses(filmed(shown("swipe")), {"it": shown("swipe")}, pipelines=("skeleton",)) == ["not tracked"]


@pytest.mark.parametrize("takes", [{"it": Performer().rest(2)}, {"other": shown("clap")}], ids=["refused", "no take"])
def test_enrolled_wrongly(misses, takes):
    assert misses(shown("wave"), takes) == ["enrolled wrongly"]


def test_a_stored_example_that_does_not_match_itself_is_enrolled_wrongly():
    recognizer, wave = Recognizer(), taught("wave").library.gestures["wave"]
    recognizer.library.merge([replace(wave, examples=(Example(Performer().rest(2).track()),))], "refuse")
    events, cause_of = MissFinder().spot(recognizer, clip(shown("wave")))
    assert (events, cause_of("wave", WHOLE)) == ([], "enrolled wrongly")


@pytest.mark.parametrize("gesture", ["wave", "stop"])
def test_not_proposed(misses, gesture):
    assert misses(Performer().rest(4), {"it": shown(gesture)}) == ["not proposed"]


@pytest.mark.parametrize("gesture", ["swipe", "stop"])
def test_lost_to_another_gesture(misses, gesture):
    """The twin is the very performance. It is first, and so also wins if the two takes are the same."""
    for seed in (1, 2):
        takes = {"twin": shown(gesture, 1), "it": shown(gesture, seed)}
        assert misses(shown(gesture, 1), takes) == ["lost to another gesture"]


@pytest.mark.parametrize("gesture", ["swipe", "stop"])
def test_as_the_threshold_tightens_a_hit_falls_under_it_and_at_last_is_not_proposed(gesture):
    """A sweep, so that it does not matter where the threshold lies."""
    sloppy = Performer(4).rest(1).move((MOTIONS | POSES)[gesture], sloppiness=0.15).rest(2 * (gesture in POSES) + 0.01)
    recognizer, performance, outcomes = taught(gesture), clip(sloppy.move([(0.55, DOWN, DOWN)]).rest(1)), []
    for sensitivity in np.geomspace(2, 0.25, 14).tolist():
        recognizer.library.change(gesture, {"sensitivity": sensitivity})
        events, cause_of = MissFinder().spot(recognizer, performance)
        assert commands(events) == commands(recognizer.spot(performance)), "watching changes nothing"
        outcomes.append("hit" if events else cause_of(gesture, WHOLE))
    order = ["hit", "under the threshold", "not proposed"]
    assert outcomes == sorted(outcomes, key=order.index)
    assert set(outcomes) >= set(order[:2])


@pytest.mark.parametrize("gesture", ["wave", "stop"])
@pytest.mark.parametrize(
    "rule", [{"engage": "clap"}, {"zone": Zone(z=(5, 6))}], ids=["not engaged", "outside the zone"]
)
def test_dropped_by_a_rule(misses, gesture, rule):
    takes = {"it": shown(gesture), "clap": shown("clap")}
    assert misses(shown(gesture), takes, operator=OperatorOptions(**rule)) == ["dropped by a rule"]


def test_a_turned_back_is_dropped_by_a_rule(misses):
    assert misses(Performer(turn_deg=180).rest(1).perform("wave").rest(1), {"it": shown("wave")}) == [
        "dropped by a rule"
    ]


def test_each_miss_is_explained_by_its_own_span():
    recognizer = Recognizer(options=Options(operator=OperatorOptions(engage="clap")))
    for gesture in ("wave", "clap"):
        recognizer.enroll(gesture, clip(shown(gesture)))
    track = (performer := shown("wave").rest(8)).track()
    track.body[track.t > 9] = np.nan
    _, cause_of = MissFinder().spot(recognizer, clip(track))
    spans = Span(1, performer.cues[0].end), Span(6, 8), Span(10, 12)
    assert [cause_of("wave", span) for span in spans] == ["dropped by a rule", "not proposed", "not tracked"]
