"""The tuned numbers of the `alstf` and `voting` pipelines. Pixels and depth levels are a depth crop's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FeatureParameters:
    max_moving_keypoints: int = 42  # seven for each picture of the scale space: more cost time and add little
    max_salient_keypoints: int = 24  # four for each
    salient_levels: int = 14  # 7 cm nearer than at rest, which breathing and swaying are not
    resting_s: float = 5  # whatever stays for this long is the new resting depth


@dataclass(frozen=True)
class VoteParameters:
    reach_pixels: float = 45.0  # half a metre; a vote counts half at two fifths of it
    rest_weight: float = 3.0  # in keypoints: a crop with fewer mostly shows stillness, and is like others that do
    min_keypoints: int = 12  # in a whole clip: fewer are noise
    contrast: float = 0.7  # the power of the votes: one crop that fits very well must not make up for many that do not
    phases: int = 12  # in which a clip is ranked: enough for the order of three or four strokes
    warp_penalty: float = 0.02
    trim: tuple[float, float] = (0.02, 0.98)  # quantiles of the keypoints' times: the rest are strays
    voting_weight: float = 2.0  # beside the other pipelines' views
    alstf_weight: float = 0.5  # less, since it has the same keypoints with coarser codes


@dataclass(frozen=True)
class DepthSpottingParameters:
    pixel_movement: float = (
        0.015  # a pixel of the keypoints' travel, in a posture's unit: a hand goes further than they
    )
    confirm_ticks: int = 1
    max_duration_ratio: float = 2.5  # of a span to a template, either way
    reversal_weight: float = 2.0  # of how much better a span fits backwards
    max_window_crops: int = 42  # two elevenths of the longest span
    prefix_shares: tuple[float, ...] = (0.34, 0.5, 0.67)  # of a template: the beginnings that are waited for
    prefix_duration_ratio: float = 1.6
    pause_s: float = 0.1  # for which any template is taken to keep still
    usual_travel_ratio: float = 1.3  # optical flow misses more of a faster movement, so this much means nothing
    least_travel: float = 2.0  # added to both sides of each ratio
    least_s: float = 0.1
    tracked_share: float = 0.5  # of a live take: with joints in more, they tell a gesture from a fidget better


FEATURES, VOTES, SPOTTING = FeatureParameters(), VoteParameters(), DepthSpottingParameters()
