"""The tuned numbers of the `hands` pipeline. Weights have no unit, and were fitted on recordings of real hands."""

from dataclasses import dataclass

from gestured.pipelines.matching.index import Alignment
from gestured.pipelines.matching.parameters import ModelParameters


@dataclass(frozen=True)
class ActingHandParameters:
    """Heights are in palm sizes below where the higher hand mostly is."""

    new_hand_palms: float = 2.5  # a hand this far from where one was last is rather the other one
    forget_s: float = 1.0  # after which a hand's last place says nothing
    lowered_palms: float = 4.0  # further down, the hands are on their way to rest
    idle_palms: float = 3.5  # further down, the other hand is only hanging there
    two_handed_share: float = 0.33  # of the time for which the other hand is up, in a two-handed gesture
    # A hand's effort is the logarithm of how high it is, plus that of how much it moves.
    height_range_palms: tuple[float, float] = (-2, 3)  # beyond these, height makes no difference
    min_height_palms: float = 0.01  # keeps the logarithm finite
    min_movement_palms: float = 0.1  # a still hand's jitter
    movement_weight: float = 0.3  # less than height's, because a held pose does not move
    right_handed_log_odds: float = 0.8  # of two hands that work about as hard, the right one leads


@dataclass(frozen=True)
class HandModelParameters:
    # From palm sizes and unit vectors to a posture's unit.
    finger_scale: float = 0.15
    splay_scale: float = 0.1
    turn_scale: float = 0.12
    path_scales: tuple[float, ...] = (0.144, 0.144, 0.086)  # depth is the least certain axis
    smoothing_s: float = 1.0  # of a hand's size and side, which jitter from frame to frame
    other_hand_timeout_s: float = 0.4  # the other hand has been lowered if it is unseen for longer

    path_still_weights: tuple[float, ...] = (
        2,
        2,
        0.5,
    )  # so that small circles count as movement, and depth's noise not
    min_motion_ticks: int = 7  # in fewer, the hand was only glimpsed on its way
    min_slack_motion_ticks: int = 15  # in fewer, a hand that takes no shape is only being raised or lowered

    # A hand is at rest if it is slack and not held up, or if it hangs down.
    slack_spans: tuple[float, ...] = (
        1.05, 0.75, 0.55, 1.55, 0.8, 1.48, 1.55, 0.82, 1.5, 1.42, 0.75, 1.38, 1.3, 0.63, 1.24,
        0.5, 0.65, 0.25, 0.22, 0.3,
    )  # fmt: skip
    shape_distinctness: float = 0.25  # for each palm size from those spans
    upward_distinctness: float = 0.35  # of a hand that points straight up
    hanging_range: float = 0.4  # of the upward direction above straight down, within which the shape fades out

    min_hold_s: float = 0.5  # of a demonstrated pose
    min_fist_hold_s: float = 1.5  # longer, because people who show fingers rest with a fist
    folded_spans: tuple[float, ...] = (1.1, 1.25, 1.25, 1.15, 1.1)  # in a fist, each fingertip is nearer than this
    pose_weights: tuple[tuple[str, float], ...] = (("pointing", 0.6), ("facing", 0.62), ("apart", 0.6))


@dataclass(frozen=True)
class HandPathParameters:
    frames: int = 20
    depth_stretch: float = 1.5  # trackers flatten hands
    reach_palms: float = 2.0  # offsets saturate here, so that a hand that the tracker lost far away costs little
    heading_knee_palms: float = 0.05  # a frame: a slower hand has hardly any heading
    usual_curl: float = 0.5  # subtracted, so that a missing hand is like an average one
    usual_splay: float = 0.3
    # The weight of each kind of feature.
    bones: float = 0.15
    bends: float = 0.25
    facing: float = 0.25
    spans: float = 0.2
    change: float = 1.5
    path: float = 0.5
    heading: float = 0.35
    tips: float = 0.15
    other: float = 0.5
    apart: float = 0.25
    two_handed: float = 0.15


@dataclass(frozen=True)
class KeyShapeParameters:
    lasting_ticks: int = 5  # a shape that is kept for less is a passing one, or the tracker's mistake
    # For each of `finger_spans`: its weight, and in hundredths of a palm its length in a fist and halfway open.
    span_weights: tuple[float, ...] = (1.3,) * 3 + (1,) * 12 + (1.6,) * 5
    folded: tuple[int, ...] = (86, 56, 46, 106, 56, 116, 96, 51, 111, 91, 51, 106, 91, 51, 101, 46, 46, 36, 36, 36)
    halfway: tuple[int, ...] = (100, 65, 50, 140, 65, 135, 140, 70, 140, 130, 65, 130, 115, 55, 115, 55, 70, 30, 30, 35)
    saturation_palms: float = 0.64  # further from halfway, a difference counts for less
    open_quantile: float = 0.8  # of a hand's frames, by which the more open of two is told
    widest_quantile: float = 0.7  # the frames above it show how the hand is turned
    scale: float = 0.4  # of the whole, to the size of the other views' distances
    closed_weight: float = 0.25  # of the most closed and the usual shape, beside the most open
    pointing_weight: float = 0.65
    facing_weight: float = 0.3
    thumb_weight: float = 0.3
    other_weight: float = 0.8
    other_turn_weight: float = 0.5
    two_handed: float = 0.5  # the distance that having a second hand adds


@dataclass(frozen=True)
class StrokeParameters:
    frames: int = 24
    fingertip_share: float = 0.2  # of the drawing point: the palm is steadier, but people draw with the finger
    jitter_palms: float = 0.012  # a tick, which does not count as travel
    pause_share: float = 0.03  # of the mean step: a pause takes up a little of the figure
    sure_palms: float = 0.8  # a path of this size counts half: a smaller one is mostly swaying
    heading_knee: float = 0.05  # of the figure's size, a frame
    place_weight: float = 0.5
    heading_weight: float = 0.6
    size_weight: float = 0.2
    spin_weight: float = 0.83  # of the way round, which tells a circle from its reverse
    spin_damping: float = 0.3  # square palms: keeps jitter from having a spin


@dataclass(frozen=True)
class StateParameters:
    threshold: float = 0.4  # standard deviations of a code, by which it must stray to end a state
    min_state_s: float = 0.4  # the paper's best is 11 to 16 frames, at 25 or 30 fps
    frames: int = 20
    path_weight: float = 2.0
    other_weight: float = 0.5
    # Tuning the attention takes few steps, because there are few examples.
    attention_steps: int = 5
    attention_learning_rate: float = 0.01
    attention_momentum: float = 0.9
    attention_batch: int = 20


@dataclass(frozen=True)
class HandsRankingParameters:
    states_weight: float = 0.3
    path_weight: float = 1.1
    key_shapes_weight: float = 2.0
    stroke_weight: float = 1.0
    alignment: Alignment = Alignment(window=6, penalty=0.02)
    stroke_alignment: Alignment = Alignment(window=8, penalty=0.02)
    # These multiply all four weights.
    relevance_with_body: float = 1.3  # where the hands were seen throughout
    relevance_alone: float = 2.5  # fixed features are best for a small vocabulary
    half_relevance_gestures: int = 80  # with more, the metric that `signs` learns is better
    raised_m: float = 0.1  # a hand should be seen unless its wrist is further than this below the elbow
    min_seen_relevance: float = 1e-3  # never 0, in case no other view has the gesture


ACTING, HAND_MODEL, HAND_PATH = ActingHandParameters(), HandModelParameters(), HandPathParameters()
KEY_SHAPES, STROKE, STATES, RANKING = (
    KeyShapeParameters(),
    StrokeParameters(),
    StateParameters(),
    HandsRankingParameters(),
)
MATCHING = ModelParameters(
    min_movement=0.1,
    still_spread=0.025,
    trim_share=0.1,
    confirm_ticks=4,
    rough_threshold=0.85,
    pose_radius=0.13,
    held_radius=0.03,
    settling=((3, 0.0015), (6, 0.003), (15, 0.005)),
    max_unsteadiness=4,
)
