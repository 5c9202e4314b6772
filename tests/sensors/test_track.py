import io
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import SourceError
from gestured.sensors.frames import JOINTS
from gestured.sensors.track import read_track
from tests.harness import shown

TRACK = shown("wave").track(fps=5)
BODY = {"t": TRACK.t, "body": TRACK.body, "joints": JOINTS}


def packed(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


@given(st.lists(st.sampled_from(range(len(JOINTS))), min_size=1, unique=True), st.sampled_from(["f2", "f4", ">f8"]))
def test_any_subset_of_joints_in_any_order_and_float_type(order, dtype):
    track = read_track(packed(t=TRACK.t, body=TRACK.body[:, order].astype(dtype), joints=[JOINTS[i] for i in order]))
    assert np.allclose(track.body[:, order], TRACK.body[:, order], atol=0.002)
    assert np.isnan(np.delete(track.body, order, axis=1)).all()


@pytest.mark.parametrize("name", ["LEFT_WRIST", "WristLeft", "left wrist", b"wrist_left"])
def test_other_spellings_of_a_joint(name):
    track = read_track(packed(t=[0], body=np.ones((1, 1, 3)), joints=[name]))
    assert np.isfinite(track.body[0, :, 0]).nonzero()[0].tolist() == [JOINTS.index("wrist_left")]


def test_frames_without_landmarks_have_no_people_and_repeated_times_count_once():
    hands = np.ones((4, 2, 21, 3))
    hands[1], hands[3] = np.nan, np.inf
    frames = list(read_track(packed(t=[0, 1, 1, 2], hands=hands[[0, 1, 0, 3]])).frames())
    assert [(frame.t, len(frame.people)) for frame in frames] == [(0, 1), (1, 0), (2, 0)]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"t": TRACK.t}, "'body' or 'hands'"),
        ({"t": TRACK.t, "body": TRACK.body}, "needs 'joints'"),
        (BODY | {"t": TRACK.t[::-1]}, "never go back"),
        (BODY | {"t": TRACK.t[1:]}, "shape"),
        (BODY | {"joints": [f"j{i}" for i in range(20)]}, "none of these names"),
        (BODY | {"joints": np.array(JOINTS, object)}, "pickle"),
        ({"t": [], "hands": np.empty((0, 2, 21, 3))}, "no frames"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(arrays, cause):
    with pytest.raises(SourceError, match=cause):
        read_track(packed(**arrays))


@given(st.integers(0, 3000), st.integers(0, 255))
def test_a_damaged_file_is_refused_or_unharmed(at, byte):
    content = bytearray(TRACK.to_bytes())
    content[at] = byte
    with pytest.raises(SourceError):
        read_track(bytes(content[:at]))
    try:
        body = read_track(bytes(content)).body
    except SourceError:
        return
    assert np.array_equal(body, TRACK.body)


@pytest.mark.filterwarnings("ignore:Overlapped entries")
def test_damage_to_the_table_of_contents_never_drops_or_changes_an_array():
    """It is the one part of a zip file that has no checksum."""
    short = TRACK.between(None, 0.3)
    whole = replace(short, hands=np.ones((len(short.t), 2, 21, 3), np.float32)).to_bytes()
    for at in range(whole.index(b"PK\1\2"), len(whole)):
        for damage in (*(bytes([whole[at] ^ 1 << bit]) for bit in range(8)), bytes(8), b"\xff" * 8):
            with suppress(SourceError):
                assert read_track(whole[:at] + damage + whole[at + len(damage) :]).to_bytes() == whole, (at, damage)


def test_a_coordinate_that_stands_for_unknown_is_not_seen():
    body = TRACK.body.copy()
    body[:, 0, 1] = np.finfo(np.float32).max
    assert np.isnan(read_track(packed(**BODY | {"body": body})).body).any(axis=(0, 2)).nonzero()[0].tolist() == [0]


def test_the_unpacked_size_is_limited():
    with pytest.raises(SourceError, match="unpacks to more"):
        read_track(TRACK.to_bytes(), max_bytes=1000)
