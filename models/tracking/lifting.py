"""From pixels to metres: measured where there is depth, and otherwise from a typical body's or hand's size."""

from dataclasses import dataclass

import numpy as np

from gestured.sensors.frames import HAND, HEAD, LEFT, NECK, RIGHT, SPINE, Flags, Floats, Frame, Intrinsics

_TRUNK = [SPINE, NECK, HEAD, LEFT, RIGHT]
_PALM = [0, 5, 9, 13, 17]

_AROUND = np.stack(np.meshgrid(*[(-1, -0.5, 0, 0.5, 1)] * 2), axis=-1).reshape(-1, 2)


@dataclass(frozen=True)
class LiftingParameters:
    nearer_m: float = 0.45  # than the network expects a joint: a reading that is nearer still is of something in front
    further_m: float = 0.2  # and one that is further still is of the background
    limb_radius_m: float = 0.06  # a joint may be this far beside its limb, since depth is seldom registered exactly
    palm_radius_m: float = 0.01  # keeps the samples on the palm
    surface_quantile: float = 0.25  # of the readings around a point: a thin limb covers only some of them


PARAMS = LiftingParameters()


class MetricLifter:
    """For one frame."""

    def __init__(self, frame: Frame, height: int, width: int) -> None:
        self._camera = frame.intrinsics or Intrinsics.typical(width, height)
        self._size = np.array([width, height])
        self._depth_mm = frame.depth if frame.depth is not None and frame.depth.dtype == np.uint16 else None

    def body(self, points: Floats, visible: Flags, metres_per_pixel: float) -> tuple[Floats, bool]:
        """(len(JOINTS), 3) metres, and whether they were measured."""
        behind = points[:, 2] * metres_per_pixel
        readings = self._readings(points, PARAMS.limb_radius_m / metres_per_pixel)
        trunk = (readings - behind)[_TRUNK]
        if measured := bool(np.isfinite(trunk).any()):
            expected = np.median(trunk[np.isfinite(trunk)]) + behind
            trusted = (readings > expected - PARAMS.nearer_m) & (readings < expected + PARAMS.further_m)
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
        readings = self._readings(points[_PALM], PARAMS.palm_radius_m / metres_per_pixel)
        known = readings[np.isfinite(readings)]
        distance = float(np.median(known)) if len(known) else self._camera.fx * metres_per_pixel
        return self._hand_at(points, distance), bool(len(known))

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
        ranks = (valid.sum(axis=1) * PARAMS.surface_quantile).astype(int)
        return np.asarray(ordered[np.arange(len(points)), ranks], np.float32)
