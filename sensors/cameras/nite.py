"""NiTE2's skeletons, where that closed library is installed."""

import ctypes
import os
from pathlib import Path
from typing import Any

import numpy as np

from gestured.sensors.errors import SourceError
from gestured.sensors.frames import JOINTS, LEFT, OTHER_SIDE, RIGHT, SHOULDER, Person

# As NiTE 2.2's header lays a user out, in 664 bytes. The binding takes it for 668, and garbles the second user.
_JOINT = np.dtype([("type", "i4"), ("mm", "f4", 3), ("confidence", "f4"), ("orientation", "f4", 5)])
_USER = np.dtype(
    [("id", "i2"), ("box", "f4", 9), ("state", "i4"), ("joints", _JOINT, 15), ("skeleton", "i4"), ("poses", "i4", 4)],
    align=True,
)
_NAMES = "head neck shoulder_left shoulder_right elbow_left elbow_right hand_left hand_right spine hip_left hip_right"
_ORDER = [JOINTS.index(name) for name in f"{_NAMES} knee_left knee_right foot_left foot_right".split()]
_VISIBLE, _LOST = 1, 4  # bits of a user's state
_TRACKED = 2
_MIN_SHOULDER_WIDTH_M = 0.15  # across the picture: with less the person is side-on, and the sides stay as they were
_MIN_CONFIDENCE = 0.3  # it gives 0 for a guess, 0.5 for an inferred joint and 1 for a seen one


def nite_folder() -> Path | None:
    named = os.environ.get("NITE2_REDIST64") or os.environ.get("NITE2_REDIST")
    places = [named] if named else ["/usr/local/lib", "/usr/lib"]
    return next((Path(place) for place in places if Path(place, "libNiTE2.so").exists()), None)


class Skeletons:
    def __init__(self, device: Any, mirrored: bool) -> None:
        from openni import nite2, utils

        self._api, self._errors = nite2.c_api, (utils.NiteError, utils.InitializationError)
        self._axes = np.array([-1 if mirrored else 1, -1, 1], np.float32) / 1000  # its y is up
        self._swapped: dict[int, bool] = {}
        try:
            os.chdir(place := str(nite_folder()))  # it reads ./NiTE2/*.dat
            nite2.initialize(place)
            self._tracker = nite2.UserTracker(device)
        except self._errors as error:
            raise SourceError(f"NiTE2 does not start ({error}): is its NiTE2 data folder in {place}?") from None

    def read(self) -> tuple[Person, ...]:
        """In the order in which they came. Not through the binding's `read_frame`, which leaks every frame."""
        handle, frame = self._tracker._handle, ctypes.POINTER(self._api.NiteUserTrackerFrame)()
        try:
            self._api.niteReadUserTrackerFrame(handle, ctypes.byref(frame))
            users = np.frombuffer(ctypes.string_at(frame[0].pUser, frame[0].userCount * _USER.itemsize), _USER)
            self._api.niteUserTrackerFrameRelease(handle, frame)
            present = {int(user["id"]): user for user in users if not user["state"] & _LOST}
            for id_ in present.keys() - self._swapped.keys():
                self._tracker.start_skeleton_tracking(id_)
        except self._errors as error:
            raise SourceError(f"NiTE2 failed ({error})") from None
        self._swapped = {id_: self._swapped.get(id_, False) for id_ in (*self._swapped, *present) if id_ in present}
        tracked = (present[id_] for id_ in self._swapped if present[id_]["skeleton"] == _TRACKED)
        return tuple(self._person(user) for user in tracked if user["state"] & _VISIBLE)

    def _person(self, user: Any) -> Person:
        joints, id_, body = user["joints"], int(user["id"]), np.full((len(JOINTS), 3), np.nan, np.float32)
        body[_ORDER] = np.where(joints["confidence"][:, None] >= _MIN_CONFIDENCE, joints["mm"] * self._axes, np.nan)
        # Which side it calls left depends on the mirroring. NiTE assumes that people face it, so the shoulders tell.
        if abs(across := body[LEFT + SHOULDER, 0] - body[RIGHT + SHOULDER, 0]) > _MIN_SHOULDER_WIDTH_M:
            self._swapped[id_] = bool(across < 0)
        return Person(id_, body[OTHER_SIDE] if self._swapped[id_] else body, measured=True)
