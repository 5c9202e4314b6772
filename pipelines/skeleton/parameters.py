"""The tuned numbers of the `skeleton` pipeline. Distances are metres on a body of standard size."""

from dataclasses import dataclass

from gestured.pipelines.matching.index import Alignment
from gestured.pipelines.matching.parameters import ModelParameters


@dataclass(frozen=True)
class BodyModelParameters:
    axis_weights: tuple[float, ...] = (1, 1, 0.75)  # depth is the least certain axis, and a guess on a webcam
    # In the order of LIMBS. Legs swing further than arms for the same intent, and the trunk less far.
    limb_weights: tuple[float, ...] = (1, 1, 1, 1, 0.7, 0.7, 0.7, 0.7, 1.3, 0.5)
    arm_timeout_s: float = 0.5  # an arm that is unseen for longer has dropped out of the picture

    min_hold_s: float = 1.2  # a motion may well pause for a second at its peak
    idle_arm_pose_weight: float = 0.3  # lets the other arm hang or lie on a desk, but not rise
    least_range: float = 0.02  # keeps a logarithm or a share of no movement finite
    ordinary_lean: float = 0.15  # of the trunk, which still counts as rest

    # An arm that only goes up to show its hand is left to `hands`.
    webcam_lean_discount: float = 0.5  # seen by a webcam, the trunk seems to lean whenever an arm goes up
    showing_outward: tuple[float, float] = (-0.22, 0.42)  # from the shoulder: where people hold a hand to show it
    showing_down: tuple[float, float] = (-0.25, 0.35)
    showing_elbow: float = 0.13  # below the shoulder, at least
    showing_detour: float = 1.15  # times the straight way up and down
    showing_slack: float = 0.05  # added to that, for a short way
    showing_drift: float = 0.2  # sideways, between where the hand starts and ends
    jitter_per_step: float = 0.015  # over two ticks, which does not count as travel

    min_arm_involvement: float = 0.6  # with less, the gesture is the legs' or the trunk's, and has no side
    both_arms_share: float = 0.5  # of the busier arm's involvement, from which the other counts as acting too


@dataclass(frozen=True)
class BodyPathParameters:
    """For describing a whole clip, in `skeleton` and in `signs`."""

    head_above_shoulders: float = 0.2  # assumed where the head is not seen
    usual_turn_rad: float = 0.15  # sensors misjudge a turn by about this much, so less is not undone
    lasting_turn_quantiles: tuple[float, float] = (0.1, 0.9)  # a turn that is briefer belongs to the gesture
    trim_shares: tuple[float, float] = (0.15, 0.15)  # of the furthest reach, at each end: clips are cut differently
    axis_weights: tuple[float, ...] = (1.0, 0.7, 0.75)  # every gesture goes up and down, and depth is uncertain
    # People make one gesture large and small, so a path counts partly in metres and partly at unit size.
    metric_weight: float = 0.9
    unit_size_weight: float = 0.65
    min_size: float = 0.05  # keeps jitter from being enlarged to unit size
    heading_knee: float = 0.8  # travelled over the whole clip: a slower point has hardly any heading


@dataclass(frozen=True)
class BodyPathWeights:
    """points: by kind. place: of the points' means. focus: the power by which a still point's heading counts less."""

    frames: int
    points: tuple[tuple[str, float], ...]
    place: float
    heading: float
    focus: float


@dataclass(frozen=True)
class SkeletonRankingParameters:
    """Weights have no unit. They were fitted on recordings of real people."""

    weight: float = 2.25  # beside the other pipelines' views
    alignment: Alignment = Alignment(window=8, penalty=0.1)  # the configuration's `window` replaces this one
    path: BodyPathWeights = BodyPathWeights(
        frames=24,
        points=(("elbow", 1.0), ("wrist", 1.0), ("between", 0.5), ("knee", 0.7), ("ankle", 0.7), ("trunk", 2.0)),
        place=0.45,
        heading=0.32,
        focus=1.0,
    )


BODY_MODEL, BODY_PATH, RANKING = BodyModelParameters(), BodyPathParameters(), SkeletonRankingParameters()
MATCHING = ModelParameters(
    min_movement=0.13,  # less is a fidget, or the tracker's noise
    still_spread=0.025,  # a steady 0.2 m/s
    trim_share=0.15,
    confirm_ticks=2,
    rough_threshold=0.8,
    pose_radius=0.19,  # for one arm: about 18° at the shoulder
    held_radius=0.05,
    settling=((6, 0.007), (9, 0.012)),
    max_unsteadiness=2,
)
