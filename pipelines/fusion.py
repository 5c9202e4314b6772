"""Weighing one pipeline's candidate against what the others made of the same performance."""

import math
from collections.abc import Mapping

from gestured.pipelines.base import Candidate, Verdict
from gestured.pipelines.options import DEPTH_PIPELINES

DECOY = "/"  # before a gesture's name, for its counterexamples. No real name holds it.
P = dict(near=1.5, near_depth=1.15, doubt=0.75, margin=0.1)
Scores = Mapping[str, Mapping[str, float]]  # by pipeline and gesture


def holds_up(candidate: Candidate, scores: Scores) -> bool:
    """Only a pipeline that was taught the gesture, and that saw the performance, has a say.

    Joints are quick and reject well, so they decide unless they are in doubt and the depth is sure of another gesture.
    The depth adds what they narrowly missed. Without joints, the two depth pipelines must nearly agree.
    """
    name = candidate.gesture
    others = {pipeline: own for pipeline, own in scores.items() if name in own and pipeline != candidate.pipeline}
    depth = [own for pipeline, own in others.items() if pipeline in DEPTH_PIPELINES]
    joints = [own for pipeline, own in others.items() if pipeline not in DEPTH_PIPELINES]
    if candidate.pipeline not in DEPTH_PIPELINES:
        objections = [min(own.values()) < min(own[name] - P["margin"], 1) for own in depth]
        return candidate.score < P["doubt"] or not (objections and all(objections))
    return all(own[name] < P["near"] for own in joints) and all(own[name] < P["near_depth"] for own in depth)


def explanation(candidate: Candidate, scores: Scores) -> dict[str, Verdict]:
    def verdict(pipeline: str, own: Mapping[str, float]) -> Verdict:
        score = candidate.score if pipeline == candidate.pipeline else own[candidate.gesture]
        rivals = {name: value for name, value in own.items() if name != candidate.gesture and math.isfinite(value)}
        rival = min(rivals, key=rivals.__getitem__, default=None)
        runner_up = rival and rival.replace(DECOY, "not "), round(rivals[rival], 3) if rival else None
        return Verdict(round(score, 3) if math.isfinite(score) else None, 1.0, *runner_up)

    known = {candidate.pipeline: {candidate.gesture: candidate.score}} | {
        p: s for p, s in scores.items() if candidate.gesture in s
    }
    return {pipeline: verdict(pipeline, own) for pipeline, own in known.items()}
