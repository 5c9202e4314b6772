"""Finger poses and motions, through the public API."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import Clip, Recognizer
from gestured.pipelines.hands.attention import Attention
from gestured.pipelines.hands.options import HandsOptions
from gestured.pipelines.hands.states import extracted
from gestured.pipelines.options import Options
from gestured.sensors.simulation.performer import DOWN, FINGERS, Performer
from tests.harness import clip, saved, shown
from tests.processes import commands, gestured


def handed(performer, body=True, fps=30):
    track = performer.track(fps, noise_m=0.002, hands=True)
    return track if body else replace(track, body=None)


@pytest.fixture(scope="module")
def recognizer():
    """With every pipeline, and a body in view."""
    recognizer = Recognizer()
    for gesture in FINGERS:
        recognizer.enroll(gesture, clip(handed(shown(gesture))))
    return recognizer


@given(st.sampled_from(list(FINGERS)), st.integers(1, 1000), st.booleans(), st.floats(15, 60))
def test_the_fingers_decide_and_not_the_raised_arm(recognizer, gesture, seed, body, fps):
    performance = clip(handed(shown(gesture, seed), body, fps))
    events = recognizer.spot(performance)
    assert commands(events) == [gesture]
    assert events[0].pipelines[0] == "hands"


def test_an_arm_raised_with_a_slack_hand_is_nothing(recognizer):
    performer = Performer().rest(1).move([(0.6, *[((0.35, -0.9, 0.3), (0, 1, 0.3))] * 2)]).rest(3)
    assert recognizer.spot(clip(handed(performer))) == []


@pytest.mark.parametrize("gesture", ["grab", "victory"])
def test_the_arm_that_shows_a_hand_is_not_taken_for_a_gesture_of_the_arm(gesture):
    def lift(seed):
        ups = [(0.6, DOWN, ((0.35, -0.9, 0.3), (x, 1, 0.3))) for x in (0.2, -0.25, 0.2)]
        return clip(handed(Performer(seed).rest(1).move([*ups, (0.55, DOWN, DOWN)], sloppiness=0.02).rest(1.2)))

    recognizer, performance = Recognizer(), clip(handed(shown(gesture, 1, hold_s=1.2)))
    recognizer.enroll("lift", lift(0), kind="motion", sensitivity=1.5)
    assert commands(recognizer.spot(performance)) == ["lift"], "it is near enough"
    recognizer.enroll(gesture, clip(handed(shown(gesture, hold_s=1.2))))
    assert commands(recognizer.spot(performance)) == [gesture]
    assert commands(recognizer.spot(lift(2))) == ["lift"]


def test_real_signs_with_the_same_way_up_and_down_are_told_apart(data):
    signs = {sign: Clip(data / f"intel/{sign}.mkv") for sign in ("yes", "student", "thanks", "want", "no")}
    recognizer = Recognizer()
    for sign in ("yes", "student", "want"):
        recognizer.enroll(sign, signs[sign])
    heard = [[(e.gesture, e.confidence > 0.9) for e in recognizer.spot(take)] for take in signs.values()]
    assert heard == [[("yes", True)], [("student", True)], [], [("want", True)], []]


def test_a_pose_begins_within_250_ms_and_lasts_through_lost_frames(recognizer):
    track = handed(performer := shown("victory", 3, hold_s=3))
    settled = performer.cues[0].end - 3 - 0.55
    track.hands[(track.t > settled + 1) & (track.t < settled + 1.2)] = np.nan
    events = recognizer.spot(clip(track))
    assert [event.phase for event in events] == ["begin", *["hold"] * (len(events) - 2), "end"]
    assert events[0].time - settled < 0.25
    assert (events[0].side, events[-1].reason) == ("right", "released")


def test_passing_through_a_pose_gives_nothing(recognizer):
    performer = Performer().rest(1).perform("point", hold_s=0.05).perform("victory", hold_s=0.05).rest(1)
    assert recognizer.spot(clip(handed(performer))) == []


def test_the_other_hand_is_a_choice(recognizer):
    left = handed(shown("point", 2), body=False)
    left.hands[..., 0] *= -1
    assert recognizer.spot(clip(left)) == []
    either = Recognizer()
    either.enroll("point", clip(handed(shown("point"))), either_hand=True)
    assert [(event.gesture, event.side) for event in either.spot(clip(left))[:1]] == [("point", "left")]


@pytest.mark.parametrize("order", [False, True])
def test_only_the_order_tells_opening_from_closing(order):
    def change(first, second, seed):
        return clip(handed(Performer(seed).shape(first, 0.01).rest(0.6).shape(second, 0.3).rest(0.6), body=False))

    recognizer = Recognizer(["hands"], options=Options(hands=HandsOptions(order, False, False, False, False)))
    for name, shapes in (("close", ("open", "fist")), ("open", ("fist", "open")), ("point", ("fist", "point"))):
        recognizer.enroll(name, change(*shapes, 0), kind="motion")
    scores = {match.gesture: match.score for match in recognizer.rank(change("open", "fist", 1))}
    assert (scores["close"] - scores["open"] > 0.15) == order
    assert scores["close"] > scores["point"]


def test_states_are_the_stretches_that_last():
    codes = np.float32([[1] * 8 + [3, 5] + [-2, -2.2] * 4]).T.copy()
    states, sums = extracted(codes, 0.4, 6)
    assert sums == pytest.approx([1 - 2.1])
    assert states[[7, 9, -1], 0] == pytest.approx([1, 5, -2.1])
    assert (extracted(codes[:12].copy(), 0.4, 6)[0] == states[:12]).all(), "no later frame matters"


def test_tuning_the_attention_follows_its_gradient():
    frames = np.random.default_rng(0).normal(0.3, 1, (9, 4)).astype(np.float32)
    attention = Attention([frames])
    tuned, gradient = attention.likeness(frames)
    nudge = np.random.default_rng(1).normal(0, 1e-5, gradient.shape)
    attention.weights += nudge
    assert attention.likeness(frames)[0] - tuned == pytest.approx((gradient * nudge).sum(), rel=1e-3)
    attention.weights[2] = 0
    assert attention.likeness(frames)[0] < tuned
    assert (attention(frames) == frames).all()


def test_the_starter_poses_work_on_real_hands_and_replace_nothing(data, tmp_path):
    library = tmp_path / "library.db"
    gestured("enroll", "fist", "--from", saved(shown("wave"), tmp_path / "wave.npz"), "--library", library)
    reply = json.loads(gestured("starter", "--library", library, "--json").stdout)
    assert (len(reply["imported"]), reply["kept"]) == (5, ["fist"])
    recognizer = Recognizer(library=library)
    for file, pose in (
        ("Num2_p1_1", "victory"),
        ("Num5_p2_1", "open_palm"),
        ("LightOn_p5_1", "thumb_up"),
        ("LightOff_p1_1", "thumb_down"),
    ):
        assert commands(recognizer.spot(Clip(data / f"smarthome/{file}.mp4"))) == [pose]


def test_a_hand_that_leaves_the_picture_is_enrolled_and_searched_live(start, tmp_path):
    track = handed(Performer().rest(1.5).perform("grab").rest(2.5).perform("grab").rest(3), body=False)
    track.hands[track.hands[:, 0, 0, 1] > 0.05] = np.nan
    daemon = start("--source", saved(track, tmp_path / "cam.npz"))
    assert daemon.ask(op="enroll", name="grab")["gesture"]["kind"] == "motion"
    found = json.loads(gestured("search", "--control", daemon.control, "--json").stdout)
    assert [match["gesture"] for match in found["matches"]] == ["grab"]
    assert commands(daemon.finish()) == [], "a sign that is looked up is no command"
