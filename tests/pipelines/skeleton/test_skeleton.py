"""What the default recogniser must find, and must not, through the public API."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import EnrollmentError, Recognizer
from gestured.pipelines.options import Options
from gestured.pipelines.skeleton.options import SkeletonOptions
from gestured.sensors.frames import JOINTS
from gestured.sensors.simulation.performer import DOWN, MOTIONS, POSES, Performer
from gestured.sensors.track import Track
from tests.harness import clip, shown, taught
from tests.processes import commands

GESTURES = [*MOTIONS, *POSES]


@pytest.fixture(scope="module")
def recognizer():
    return taught(*GESTURES)


def heard(recognizer, performance):
    return commands(recognizer.spot(clip(performance)))


def without(track, *names):
    body = track.body.copy()
    body[:, [joint.startswith(names) for joint in JOINTS]] = np.nan
    return replace(track, body=body)


@given(
    st.sampled_from(GESTURES),
    st.integers(1, 1000),
    st.floats(1.2, 2.05),
    st.floats(-30, 30),
    st.floats(0.5, 2),
    st.floats(10, 60),
    st.booleans(),
)
def test_size_turn_speed_frame_rate_and_sitting_do_not_matter(
    recognizer, gesture, seed, height, turn, speed, fps, seated
):
    performer = Performer(seed, height, turn, seated).rest(0.5).perform(gesture, speed).rest(0.5)
    assert heard(recognizer, performer.track(fps)) == [gesture]
    assert recognizer.rank(clip(performer.track(fps)))[0].gesture == gesture


@pytest.mark.parametrize(
    "missing",
    [
        ("wrist", "ankle", "pelvis"),
        ("hand", "neck", "spine", "head"),
        ("hip", "knee", "ankle", "foot", "pelvis"),
        ("elbow",),
    ],
    ids=["nite", "no middle", "upper body", "no elbows"],
)
def test_a_gesture_carries_over_between_sensors_with_other_joints(recognizer, missing):
    other = Recognizer()
    for gesture in GESTURES:
        other.enroll(gesture, clip(without(shown(gesture).track(), *missing)))
    for gesture in GESTURES:
        track = shown(gesture, seed=7).track()
        assert heard(recognizer, without(track, *missing)) == heard(other, track) == [gesture]


@given(st.sampled_from(GESTURES), st.integers(1, 1000))
def test_lost_frames_and_joints_change_nothing(recognizer, gesture, seed):
    track, random = shown(gesture, seed).track(), np.random.default_rng(seed)
    track.body[random.random(track.body.shape[:2]) < 0.05] = np.nan
    kept = random.random(len(track.t)) > 0.2
    events = recognizer.spot(clip(Track(track.t[kept], track.body[kept])))
    assert commands(events) == [gesture]


@pytest.mark.parametrize("gesture", GESTURES)
def test_one_gesture_alone_ignores_fidgeting_and_all_others(gesture):
    performer = Performer(11).fidget(20)
    for other in set(GESTURES) - {gesture}:
        performer.vary().perform(other).fidget(2)
    assert heard(taught(gesture), performer) == []


@pytest.mark.parametrize("gesture", ["swipe", "circle"])
def test_near_misses_are_no_gesture(gesture):
    recognizer, track, moves = taught(gesture), shown(gesture, seed=3).track(), MOTIONS[gesture]
    assert heard(recognizer, track) == [gesture]
    assert heard(recognizer, replace(track, body=track.body[::-1])) == [], "reversed"
    assert heard(recognizer, shown(gesture, other_hand=True)) == [], "the other arm"
    assert heard(recognizer, replace(track, body=track.body[0] + (track.body - track.body[0]) / 5)) == [], "tiny"
    assert heard(recognizer, Performer().move([*moves[: len(moves) // 2], (0.5, DOWN, DOWN)]).rest(1)) == [], (
        "cut short"
    )


def test_a_raised_hand_is_no_wave_but_a_longer_wave_is():
    recognizer, (up, *swings) = taught("wave"), MOTIONS["wave"]
    assert heard(recognizer, Performer().move([up]).rest(1.4).move([(0.5, DOWN, DOWN)]).rest(1)) == []
    assert heard(recognizer, Performer().move([up, *swings[:4], *swings, (0.5, DOWN, DOWN)]).rest(1)) == ["wave"]


def test_a_quick_repeat_is_two_events(recognizer):
    assert heard(recognizer, Performer(4).rest(0.5).perform("swipe", 1.5).perform("swipe", 1.5)) == ["swipe"] * 2


def test_a_gesture_that_starts_another_waits_for_it():
    def both(seed):
        return Performer(seed).rest(1).move([*MOTIONS["swipe"], *MOTIONS["wave"], (0.5, DOWN, DOWN)]).rest(1)

    recognizer = taught("swipe", "wave")
    recognizer.enroll("both", clip(both(0)))
    assert heard(recognizer, both(5)) == ["both"]
    assert heard(recognizer, shown("swipe", seed=5)) == ["swipe"]


@pytest.mark.parametrize("gesture", ["swipe", "stop"])
def test_either_hand_is_a_choice_and_the_side_is_told(gesture):
    assert heard(taught(gesture), shown(gesture, other_hand=True)) == []
    either = taught(gesture, either_hand=True)
    assert [either.spot(clip(shown(gesture, 2, other_hand=left)))[0].side for left in (True, False)] == [
        "left",
        "right",
    ]


def test_sensitivity_is_a_choice():
    sloppy = Performer(8).move([*MOTIONS["swipe"], (0.5, DOWN, DOWN)], sloppiness=0.15).rest(1)
    assert [heard(taught("swipe", sensitivity=value), sloppy) for value in (0.25, 1.5)] == [[], ["swipe"]]


def test_a_disabled_gesture_is_not_taken_for_its_neighbour():
    recognizer = taught("swipe", enabled=False)
    recognizer.enroll("alike", clip(Performer(8).move([*MOTIONS["swipe"], (0.5, DOWN, DOWN)], sloppiness=0.12).rest(1)))
    assert heard(recognizer, shown("swipe")) == []


def test_passing_through_a_pose_gives_nothing_and_leaving_the_picture_ends_it():
    recognizer = taught("stop")
    assert heard(recognizer, shown("stop", hold_s=0.1)) == []
    track = shown("stop", hold_s=4).track()
    track.body[track.t > 3] = np.nan
    assert recognizer.spot(clip(track))[-1].reason == "person_lost"
    assert recognizer.spot(clip(track.between(0, 2.9)))[-1].reason == "shutdown"


def test_enrolment_tells_the_kind_trims_and_can_be_overruled(recognizer):
    kinds = {name: gesture.settings.kind for name, gesture in recognizer.library.gestures.items()}
    assert kinds == dict.fromkeys(MOTIONS, "motion") | dict.fromkeys(POSES, "pose")
    fresh = Recognizer()
    padded = Performer().rest(6).fidget(2).rest(2).perform("swipe").rest(12)
    assert fresh.enroll("swipe", clip(padded)).gesture.examples[0].track.t[-1] < 3.6
    assert fresh.enroll("held", clip(shown("cross").track().between(2, 3.5))).gesture.settings.kind == "pose"
    fresh.enroll("lift", clip(shown("stop")), kind="motion")
    assert [(event.gesture, event.phase) for event in fresh.spot(clip(shown("stop", 3)))] == [("lift", "trigger")]


def test_unusable_takes_are_refused_with_the_reason():
    still = Performer().rest(3).track()
    endless = Performer().rest(1).move([*MOTIONS["circle"] * 10, (0.5, DOWN, DOWN)]).rest(1)
    for take, kind, reason in (
        (replace(still, body=still.body * np.nan), None, "nobody was seen"),
        (still, None, "neither a movement nor a distinct pose"),
        (Performer(seated=True).rest(3), None, "neither a movement nor a distinct pose"),
        (shown("swipe"), "pose", "no distinct pose"),
        (endless, None, "longer than 15 s"),
        (Performer().rest(200).track(fps=2), None, "longer than 15 s"),
    ):
        with pytest.raises(EnrollmentError, match=reason):
            Recognizer().enroll("x", clip(take), kind)


def test_enrolment_warns_of_twins_and_of_everyday_movements():
    recognizer = taught("wave", "stop")
    assert recognizer.enroll("circle", clip(shown("circle"))).warnings == []
    assert recognizer.enroll("wave", clip(shown("wave", 1))).warnings == []
    assert "'wave'" in recognizer.enroll("hello", clip(shown("wave", 2))).warnings[0]
    assert "'stop'" in recognizer.enroll("halt", clip(shown("stop", 2))).warnings[0]
    to_face = (0.6, DOWN, ((0, -0.9, 0.5), (-0.45, 0.9, 0.1)))
    scratch = Performer().rest(1).move([to_face]).rest(0.4).move([(0.6, DOWN, DOWN)]).rest(1)
    assert "touching the face" in recognizer.enroll("think", clip(scratch)).warnings[0]


def test_rank_lists_every_gesture_or_none(recognizer):
    matches = recognizer.rank(clip(shown("clap", 9)))
    assert {match.gesture for match in matches} == set(GESTURES)
    assert [match.score for match in matches] == sorted((match.score for match in matches), reverse=True)
    assert recognizer.rank(clip(without(shown("clap").track(), ""))) == []
    assert Recognizer().rank(clip(shown("clap"))) == []


def test_the_papers_setting_is_plain_dtw_on_raw_joints():
    options = Options(skeleton=SkeletonOptions("raw", "cityblock", window=10, neighbors=1, joints="arms"))
    recognizer = Recognizer(["skeleton"], options=options)
    (example,) = recognizer.enroll("swipe", clip(shown("swipe"))).gesture.examples
    moved = replace(example.track, body=example.track.body + np.float32([0, 0, 0.001]))
    assert recognizer.rank(clip(example.track))[0].score == 1
    # Six joints, each 1 mm off, in a total that is divided by twice the frames.
    assert recognizer.rank(clip(moved))[0].score == pytest.approx(1 / 1.003, abs=1e-5)


def test_a_turned_back_gives_no_command_unless_it_was_taught_so(recognizer):
    def from_behind(seed):
        return clip(Performer(seed, turn_deg=180).rest(1).perform("wave").rest(1))

    assert recognizer.spot(from_behind(1)) == []
    behind = Recognizer()
    behind.enroll("wave", from_behind(0))
    assert commands(behind.spot(from_behind(1))) == ["wave"]
