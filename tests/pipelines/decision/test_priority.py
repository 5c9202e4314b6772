"""Nothing masks a priority gesture, through the public API."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured import Clip, Recognizer
from gestured.pipelines.options import Options
from gestured.sensors.simulation.performer import DOWN, MOTIONS, POSES, Performer
from tests.harness import clip, filmed, shown
from tests.processes import commands


def with_twin(gesture, take=clip, copies=1, pipelines=None, mode=None, **twin_settings):
    """'twin' is the very performance that is then made, so it always scores better than 'halt'."""
    recognizer, performance = Recognizer(pipelines, options=Options(mode=mode)), take(shown(gesture, 1))
    recognizer.enroll("halt", take(shown(gesture, 2)), priority=True)
    for copy in range(copies):
        recognizer.enroll(f"twin{copy or ''}", performance, **twin_settings)
    return recognizer, performance


@pytest.mark.parametrize("gesture", ["swipe", "wave", "stop"])
@pytest.mark.parametrize("how", [{}, {"enabled": False}, {"mode": ()}, {"copies": 12}], ids=str)
def test_priority_wins_over_a_nearer_twin_whether_that_is_on_or_off(gesture, how):
    recognizer, performance = with_twin(gesture, **how)
    assert commands(recognizer.spot(performance)) == ["halt"]
    recognizer.library.change("halt", {"priority": False})
    assert commands(recognizer.spot(performance)) == ([] if {"enabled", "mode"} & how.keys() else ["twin"])


@pytest.mark.parametrize("pipeline", ["alstf", "voting"])
def test_priority_wins_in_the_depth_pipelines(pipeline):
    recognizer, performance = with_twin("circle", lambda performer: clip(filmed(performer)), pipelines=[pipeline])
    assert commands(recognizer.spot(performance)) == ["halt"]


def test_priority_wins_between_real_takes_of_one_gesture(data):
    """Wherever 'halt' is heard in a library of its own, it is heard beside its twin, and in that twin's place."""
    alone, beside = [], []
    for action in (1, 2, 3, 6, 9):
        for person in (1, 3, 5, 7):
            halt, twin, third = (Clip(data / f"kard/a{action:02}_s{person:02}_e{take}.npz") for take in (1, 2, 3))
            recognizer = Recognizer()
            recognizer.enroll("halt", halt, kind="motion", priority=True)
            if heard := commands(recognizer.spot(third)):
                recognizer.enroll("twin", twin, kind="motion")
                alone.append(heard)
                beside.append(commands(recognizer.spot(third)))
    assert len(alone) >= 15
    assert beside == alone


def chain(seed, *gestures):
    return (
        Performer(seed)
        .rest(1)
        .move([*(move for name in gestures for move in MOTIONS[name]), (0.5, DOWN, DOWN)])
        .rest(1)
    )


def test_a_priority_gesture_neither_waits_for_a_longer_one_nor_loses_to_its_own_beginning():
    recognizer = Recognizer()
    recognizer.enroll("short", clip(chain(0, "circle")), priority=True)
    alone = recognizer.spot(performance := clip(chain(5, "circle")))
    recognizer.enroll("long", clip(chain(0, "circle", "wave")))
    assert [(e.gesture, e.time) for e in recognizer.spot(performance)] == [("short", alone[0].time)]
    recognizer.library.change("short", {"priority": False})
    recognizer.library.change("long", {"priority": True})
    assert commands(recognizer.spot(clip(chain(5, "circle", "wave")))) == ["long"]
    assert commands(recognizer.spot(performance)) == ["short"]


def test_a_priority_pose_does_not_wait_for_a_motion_that_pauses_in_it():
    recognizer, performance = Recognizer(), clip(shown("stop", 3, hold_s=0.9))
    recognizer.enroll("lift", clip(shown("stop", hold_s=1)), kind="motion")
    recognizer.enroll("stop", clip(shown("stop")))
    assert commands(recognizer.spot(performance)) == ["lift"]
    recognizer.library.change("stop", {"priority": True})
    assert commands(recognizer.spot(performance)) == ["stop"]


@pytest.mark.parametrize("gesture", ["swipe", "stop"])
def test_only_its_own_counterexample_stops_a_priority_gesture(gesture):
    recognizer, performance = with_twin(gesture)
    recognizer.reject("twin", performance)
    assert commands(recognizer.spot(performance)) == ["halt"]
    recognizer.reject("halt", performance)
    assert "halt" not in commands(recognizer.spot(performance))


GESTURES = st.sampled_from([*MOTIONS, *POSES])


@settings(max_examples=15)
@given(
    GESTURES, st.lists(st.tuples(GESTURES, st.booleans(), st.booleans()), max_size=6), st.lists(GESTURES, max_size=3)
)
def test_a_priority_gesture_gives_the_events_that_it_would_give_alone(halt, others, script):
    performer = Performer(7).rest(0.5)
    for gesture in (*script, halt):
        performer.perform(gesture, hold_s=1)
    recognizer, performance = Recognizer(), clip(performer.rest(0.5))

    def heard():
        return [replace(e, run="", explain=None) for e in recognizer.spot(performance) if e.gesture == "halt"]

    recognizer.enroll("halt", clip(shown(halt)), priority=True)
    alone = heard()
    for seed, (gesture, enabled, priority) in enumerate(others):
        recognizer.enroll(str(seed), clip(shown(gesture, seed)), enabled=enabled, priority=priority)
    assert alone
    assert heard() == alone
