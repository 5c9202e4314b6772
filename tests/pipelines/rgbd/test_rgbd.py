"""`alstf` and `voting`, each alone, on the simulated performer in colour and depth."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import Clip, EnrollmentError, Recognizer
from gestured.models.weights.codebooks import Codebooks
from gestured.models.weights.train_codebooks import trained
from gestured.pipelines.options import Options
from gestured.pipelines.rgbd import descriptors, keypoints, training
from gestured.pipelines.rgbd.options import AlstfOptions
from gestured.sensors.simulation.performer import DOWN, MOTIONS, Performer
from gestured.sensors.simulation.rendering import rendered
from tests.harness import clip, filmed, saved, shown, write_video
from tests.pipelines.rgbd import literal_alstf as literal
from tests.processes import commands

seeds = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def takes():
    return {gesture: clip(filmed(shown(gesture, speed=0.85))) for gesture in MOTIONS}


@pytest.fixture(scope="module", params=["alstf", "voting"])
def recognizer(request, takes):
    recognizer = Recognizer([request.param])
    for gesture, take in takes.items():
        recognizer.enroll(gesture, take)
    return recognizer


@given(seeds, st.integers(1, 300))
def test_otsu_splits_where_the_plain_one_does(seed, count):
    values = np.random.default_rng(seed).gamma(1, 1, (1, count)).astype(np.float32)
    assert ((values < keypoints.otsu(values)) == (values < literal.otsu(values))).all()


@given(seeds)
def test_motion_regions_are_the_papers(seed):
    random = np.random.default_rng(seed)
    grey, depth = (random.normal(0, 1, (2, 60, 80)) * random.gamma(0.5, 1, (2, 60, 1))).astype(np.float32)
    grey[:5] = depth[:5] = 0
    assert (keypoints.moving_lines(grey, depth) == literal.moving_lines(grey, depth)).all()


@given(seeds)
def test_descriptors_are_the_papers(seed):
    random = np.random.default_rng(seed)
    space, flows = random.uniform(0, 255, (3, 2, 40, 50)).astype("f"), random.normal(0, 2, (2, 40, 50, 2)).astype("f")
    level, y, x = point = random.integers((0, 8, 8), (3, 30, 40))
    patches = [picture[y - 8 : y + 9, x - 8 : x + 9] for picture in (*space[level], *flows)]
    expected = literal.descriptor(*patches, floors=np.array(descriptors.FLOORS) * descriptors.PATCH)
    assert descriptors.described(space, flows, point[None], 4)[0] == pytest.approx(expected, abs=1e-4)


def test_a_corner_is_a_keypoint_and_an_edge_is_none():
    space = np.zeros((3, 2, 60, 60), np.float32)
    space[:, :, 30:, 30:] = 100
    space = np.array(
        [
            [keypoints.cv2.GaussianBlur(p, (0, 0), s) for p in level]
            for level, s in zip(space, keypoints.SIGMAS, strict=True)
        ]
    )
    points = keypoints.corners(space, keypoints.corner_strengths(space), np.ones((60, 60), bool), 42)
    assert set(points[:, 0]) == {0, 1, 2}
    assert np.abs(points[:, 1:] - 30).max() <= 3


def test_someone_else_somewhere_else_at_another_resolution(recognizer):
    performer = Performer(5).rest(0.5)
    for gesture, speed in (("circle", 0.8), ("clap", 1.0), ("swipe", 1.2), ("wave", 0.9)):
        performer.vary().rest(2).fidget(1).perform(gesture, speed).rest(0.5)
    stream = clip(filmed(performer, width=480, seed=3))
    assert commands(recognizer.spot(stream)) == ["circle", "clap", "swipe", "wave"]
    for cue in performer.cues:
        matches = recognizer.rank(part := clip(stream.track.between(cue.start, cue.end)))
        assert matches[0].gesture == cue.gesture
        assert recognizer.rank(part, top=2) == matches[:2], "UB_Pro changes no answer"


@pytest.mark.parametrize("pipeline", ["alstf", "voting"])
def test_depth_alone_and_eight_bits(pipeline):
    def plain(frame):
        levels = np.where(frame.depth > 0, (frame.depth / 5 - 350).clip(1, 255), 0)
        return replace(frame, color=None, depth=levels.astype(np.uint8), intrinsics=None)

    recognizer = Recognizer([pipeline])
    for gesture in ("circle", "wave"):
        recognizer.enroll(gesture, clip(filmed(shown(gesture), change=plain)))
    stream = filmed(shown("circle", 4).perform("clap").perform("wave").rest(1), change=plain)
    assert commands(recognizer.spot(clip(stream))) == ["circle", "wave"]


@pytest.mark.parametrize("pipeline", ["alstf", "voting"])
def test_one_gesture_alone_rejects_the_others_and_near_misses(pipeline, takes):
    recognizer = Recognizer([pipeline])
    recognizer.enroll("circle", takes["circle"])
    others = Performer(2).fidget(3).perform("clap").perform("wave").perform("circle", other_hand=True)
    others.move([*MOTIONS["circle"][::-1], (0.5, DOWN, DOWN)]).rest(1)
    assert commands(recognizer.spot(stream := clip(filmed(others)))) == []
    recognizer.library.change("circle", {"either_hand": True})
    assert commands(recognizer.spot(stream)) == ["circle"]


def test_noise_flicker_and_a_shadow_in_an_empty_room_give_nothing(recognizer):
    def empty(frame):
        color, depth = frame.color * (0.8 + 0.2 * np.sin(40 * frame.t)), frame.depth.copy()
        color[60:200, int(frame.t * 60) :][:, :50] *= 0.4
        depth[100:, 140:200] //= 2  # a cupboard, which will do as a head
        return replace(frame, color=color.astype(np.uint8), depth=depth)

    track = Performer().rest(5).track(10)
    room = filmed(replace(track, body=track.body * np.nan), change=empty)
    assert len(np.unique(room.crops.pictures, axis=0)) == 1, "every frame but the first was skipped"
    assert recognizer.spot(clip(room)) == []
    with pytest.raises(EnrollmentError, match="neither a movement"):
        recognizer.enroll("nothing", clip(room))


def wiggle(seed, speed):
    up, beside = (((0.35, -0.9, 0.3), (x, 1, 0.3)) for x in (-0.15, 0.2))
    performer = Performer(seed).move([(0.1, DOWN, up)], sloppiness=0).rest(1)
    performer.move([(0.5, DOWN, arm) for arm in (beside, up) * 2], speed, 0.02).rest(1.5)
    return filmed(performer.track(30, 0).between(0.2, None))


@pytest.mark.parametrize("pipeline", ["alstf", "voting"])
def test_a_small_slow_movement_that_repeats_itself_is_one_event_although_frames_are_skipped(pipeline):
    recognizer = Recognizer([pipeline])
    recognizer.enroll("wiggle", clip(wiggle(0, 0.5)))
    for speed in (0.7, 0.5, 0.42, 0.35):
        events = recognizer.spot(clip(track := wiggle(1, speed)))
        assert commands(events) == ["wiggle"]
        assert events[0].start > 1.1, "the rest before the movement is no part of it"
    assert any((a == b).all() for a, b in pairwise(track.crops.pictures))


def test_the_papers_setting_does_not_mind_the_order():
    def both(first, second):
        return clip(filmed(Performer().rest(1).perform(first).perform(second).rest(1)))

    margins = []
    for options in (AlstfOptions(), AlstfOptions(order=False, place=False)):
        recognizer = Recognizer(["alstf"], options=Options(alstf=options))
        recognizer.enroll("one way", both("clap", "circle"))
        margins.append(recognizer.rank(both("circle", "clap"))[0].score)
    assert margins[1] > margins[0] + 0.1


def test_they_stand_in_for_a_hidden_body_and_stay_out_of_its_way():
    recognizer = Recognizer()
    recognizer.enroll("circle", clip(filmed(shown("circle"), keep_people=True)))
    track = filmed(shown("circle", 6), keep_people=True)
    assert [event.pipelines[0] for event in recognizer.spot(clip(track))] == ["skeleton"]
    (event,) = recognizer.spot(clip(replace(track, body=None)))
    assert set(event.pipelines) <= {"alstf", "voting"}


def test_live_enrolment_from_16_bit_video_and_the_reason_for_an_idle_pipeline(start, tmp_path):
    frames = list(rendered(Performer(1).rest(2).perform("circle").rest(3).perform("circle").rest(1.5).track(15)))
    video = write_video(tmp_path / "cam.mkv", [frame.color for frame in frames], 15)
    write_video(tmp_path / "cam.depth.mkv", [frame.depth for frame in frames], 15, "ffv1", ("gray16le",) * 2)
    daemon = start("--source", video, "--pipelines", "alstf,voting")
    assert daemon.ask(op="enroll", name="circle")["gesture"]["kind"] == "motion"
    assert commands(daemon.finish()) == ["circle"]
    assert Clip(video).track.crops is not None

    status = start("--source", saved(Performer().rest(20), tmp_path / "joints.npz")).ask(op="status")
    assert status["state"] == "ok"
    assert status["pipelines"]["alstf"] == {"age_ms": None, "error": "it needs depth, which joints does not give"}
    assert status["pipelines"]["skeleton"]["error"] is None


def test_a_track_with_shots_plays_through_the_daemon(start, takes, tmp_path):
    Recognizer(library=tmp_path / "library.db").enroll("circle", takes["circle"])
    daemon = start(
        "--source", saved(filmed(shown("circle", 3)), tmp_path / "cam.npz"), "--library", tmp_path / "library.db"
    )
    assert commands(daemon.finish()) == ["circle"]


def test_training_is_seeded_and_its_trees_are_balanced():
    sets = training.generated(movements=3, performers=2)
    first, second = (trained(sets) for _ in range(2))
    assert all((first[name] == second[name]).all() for name in first)
    leaves = Codebooks.of(first).mfsk(sets["mfsk"].descriptors)
    assert np.bincount(leaves.ravel()).max() < 0.1 * len(leaves)
