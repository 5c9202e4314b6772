"""Trains the codebooks on a simulated performer: `python -m gestured.pipelines.rgbd.training`."""

from dataclasses import dataclass

import numpy as np

from gestured.models.tracking.depth_crop import DepthCropper
from gestured.models.weights.codebooks import WEIGHTS
from gestured.models.weights.train_codebooks import TrainingSet, trained
from gestured.pipelines.rgbd.descriptors import MFSK, SFRF, VALUES, per_value
from gestured.pipelines.rgbd.features import KeypointExtractor
from gestured.sensors.frames import CROP_RATE_HZ, Floats, Indices
from gestured.sensors.simulation.performer import Performer, random_motion
from gestured.sensors.simulation.rendering import rendered


@dataclass(frozen=True)
class TrainingDataParameters:
    movements: int = 24
    performers: int = 6  # of each movement, in other clothes
    heights_m: tuple[float, float] = (1.5, 1.95)
    turns_deg: tuple[float, float] = (-15, 15)
    speeds: tuple[float, float] = (0.5, 1.1)
    rest_s: float = 0.2  # before a movement, for the resting depth
    noise_m: float = 0.001
    keypoint_step: int = 3  # neighbouring keypoints are much alike
    space_weights: tuple[float, ...] = (0.7, 1, 0.35, 0.35)  # the flow's gradients are noisy
    gradient_plane_weights: tuple[float, ...] = (0.5, 0.5, 0.5, 1)  # planes with grey depend on clothes and light


PARAMS = TrainingDataParameters()


def generated(movements: int = PARAMS.movements, performers: int = PARAMS.performers) -> dict[str, TrainingSet]:
    random = np.random.default_rng(0)
    found: tuple[list[tuple[Floats, Indices]], ...] = [], []
    for label in range(movements):
        moves = random_motion(random, label)
        for seed in range(label * performers, (label + 1) * performers):
            performer = Performer(seed, random.uniform(*PARAMS.heights_m), random.uniform(*PARAMS.turns_deg))
            performer.rest(PARAMS.rest_s).move(moves, random.uniform(*PARAMS.speeds))
            cropper, extractor = DepthCropper(), KeypointExtractor()
            for frame in map(cropper.observe, rendered(performer.track(CROP_RATE_HZ, PARAMS.noise_m), seed=seed)):
                if frame.crop:
                    features = extractor.step(frame.t, frame.crop)
                    for samples, keypoints in zip(found, (features.moving, features.salient), strict=True):
                        descriptors = keypoints.descriptors[:: PARAMS.keypoint_step]
                        samples.append((descriptors, np.full(len(descriptors), label)))
    moving, salient = ((np.concatenate([d for d, _ in rows]), np.concatenate([c for _, c in rows])) for rows in found)
    weights = per_value(np.array(PARAMS.space_weights)[:, None] * (PARAMS.gradient_plane_weights, *[(1, 1, 1, 1)] * 3))
    return {
        name: TrainingSet(*samples, used, weights[used])
        for name, used, samples in (
            ("words", np.arange(VALUES), moving),
            ("mfsk", MFSK, moving),
            ("sfrf", SFRF, salient),
        )
    }


if __name__ == "__main__":
    np.savez_compressed(WEIGHTS, allow_pickle=False, **trained(generated()))
