"""From pixels to metres: measured where there is depth, and otherwise from a typical body's or hand's size."""

import numpy as np

from gestured.sensors.frames import HAND, HEAD, LEFT, NECK, RIGHT, SPINE, Flags, Floats, Frame, Intrinsics

_TRUNK = [SPINE, NECK, HEAD, LEFT, RIGHT]
_PALM = [0, 5, 9, 13, 17]
# Further than this from where the network expects a joint, a reading is of something in front, or of what is behind.
_NEARER_M, _FURTHER_M = 0.45, 0.2
_LIMB_M = 0.06  # a joint may be this far beside its limb in the depth, which is seldom registered exactly
_AROUND = np.stack(np.meshgrid(*[(-1, -0.5, 0, 0.5, 1)] * 2), axis=-1).reshape(-1, 2)


class MetricLifter:
    """For one frame."""

    def __init__(self, frame: Frame, height: int, width: int) -> None:
        self._camera = frame.intrinsics or Intrinsics.typical(width, height)
        self._size = np.array([width, height])
        self._depth_mm = frame.depth if frame.depth is not None and frame.depth.dtype == np.uint16 else None

    def body(self, points: Floats, visible: Flags, metres_per_pixel: float) -> tuple[Floats, bool]:
        """(len(JOINTS), 3) metres, and whether they were measured."""
        behind = points[:, 2] * metres_per_pixel
        readings = self._readings(points, _LIMB_M / metres_per_pixel)
        trunk = (readings - behind)[_TRUNK]
        if measured := bool(np.isfinite(trunk).any()):
            expected = np.median(trunk[np.isfinite(trunk)]) + behind
            trusted = (readings > expected - _NEARER_M) & (readings < expected + _FURTHER_M)
            joints = self._placed(points, np.where(trusted, readings, expected))
        else:
            # The network's z is too rough to give perspective by.
            joints = self._placed(points, self._camera.fx * metres_per_pixel)
            joints[:, 2] += behind
        joints[~visible] = np.nan
        return joints, measured

    def hand_of(self, points: Floats, body: Floats, side: int, measured: bool, metres_per_pixel: float) -> Floats:
        """(21, 3) metres, in the frame of its `body`."""
        distance = float(np.nan_to_num(body[side + HAND, 2], nan=float(np.nanmedian(body[:, 2]))))
        hand = self._hand_at(points, distance if measured else self._camera.fx * metres_per_pixel)
        hand[:, 2] += distance - hand[_PALM, 2].mean()
        return hand

    def hand_alone(self, points: Floats, metres_per_pixel: float) -> tuple[Floats, bool]:
        readings = self._readings(points[_PALM], 0.01 / metres_per_pixel)
        known = readings[np.isfinite(readings)]
        return self._hand_at(
            points, float(np.median(known)) if len(known) else self._camera.fx * metres_per_pixel
        ), bool(len(known))

    def _hand_at(self, points: Floats, distance: float) -> Floats:
        hand = self._placed(points, distance)
        hand[:, 2] += points[:, 2] * (distance / self._camera.fx)
        return hand

    def _placed(self, points: Floats, distances: Floats | float) -> Floats:
        camera = self._camera
        rays = (points - (camera.cx, camera.cy, 0)) / (camera.fx, camera.fy, 1)
        rays[:, 2] = 1
        return np.asarray(rays * np.reshape(distances, (-1, 1)), np.float32)

    def _readings(self, points: Floats, radius: float) -> Floats:
        """Metres to the nearer surface around each point, because a limb is thin. NaN in holes and outside."""
        if self._depth_mm is None:
            return np.full(len(points), np.nan, np.float32)
        shares = (points[:, None, :2] + _AROUND * radius) / self._size
        columns, rows = (shares.clip(0, 0.9999) * self._depth_mm.shape[::-1]).astype(int).transpose(2, 0, 1)
        samples = self._depth_mm[rows, columns]
        valid = (samples > 0) & ((shares >= 0) & (shares < 1)).all(axis=-1)
        ordered = np.sort(np.where(valid, samples / 1000, np.nan), axis=1)
        return np.asarray(ordered[np.arange(len(points)), valid.sum(axis=1) // 4], np.float32)
