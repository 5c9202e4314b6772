"""Weighing one pipeline's candidate against what the others made of the same performance."""

import math
import statistics
from collections.abc import Mapping

from gestured.pipelines.protocol import Candidate, PipelineScore
from gestured.pipelines.registry import DEPTH_PIPELINES

# Before the name of a gesture that another pipeline spots, or of its counterexamples. No real name holds a slash.
DECOY, COUNTER = "/", "/not "
_SURE = 0.8
_WORST = 1.2  # a pipeline that saw nothing like it may have been fooled by clothes or light
_LIMIT = 0.99
Scores = Mapping[str, Mapping[str, float]]  # by pipeline and gesture


def holds_up(candidate: Candidate, scores: Scores) -> bool:
    """Whether it passes on average, over the pipelines that were taught the gesture and saw the performance.

    Landmarks are the same for everyone, so a sure match of theirs needs no support.
    """
    name = candidate.gesture
    others = [own[name] for pipeline, own in scores.items() if name in own and pipeline != candidate.pipeline]
    if not others or (candidate.pipeline not in DEPTH_PIPELINES and candidate.score < _SURE):
        return True
    return statistics.fmean([candidate.score, *(min(score, _WORST) for score in others)]) < _LIMIT


def explanation(candidate: Candidate, scores: Scores) -> dict[str, PipelineScore]:
    def verdict(pipeline: str, own: Mapping[str, float]) -> PipelineScore:
        score = candidate.score if pipeline == candidate.pipeline else own[candidate.gesture]
        rivals = {name: value for name, value in own.items() if name != candidate.gesture and math.isfinite(value)}
        rival = min(rivals, key=rivals.__getitem__, default=None)
        runner_up = rival and rival.removeprefix(DECOY), round(rivals[rival], 3) if rival else None
        return PipelineScore(round(score, 3) if math.isfinite(score) else None, 1.0, *runner_up)

    known = {candidate.pipeline: {candidate.gesture: candidate.score}} | {
        p: s for p, s in scores.items() if candidate.gesture in s
    }
    return {pipeline: verdict(pipeline, own) for pipeline, own in known.items()}
