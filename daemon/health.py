"""What the heartbeat, `status` and the log say about the daemon's health."""

import logging
import math
from collections.abc import Sequence
from typing import Any

from gestured.daemon.sensor_runner import SensorRunner
from gestured.pipelines.coverage import INPUTS

log = logging.getLogger(__name__)

_MAX_PROBLEMS = 20  # a heartbeat goes out ten times a second, and must stay small


def sensors_health(runners: Sequence[SensorRunner], now: float, with_statistics: bool) -> dict[str, Any]:
    running = [runner for runner in runners if not runner.ended]
    states = {runner.state(now) for runner in running}
    sensors, pipelines = {}, dict[str, Any]()
    for runner in runners:
        sensors[runner.name], own = runner.health(now)
        if with_statistics:
            sensors[runner.name] |= runner.statistics(now)
        for name, health in own.items():
            pipelines[name] = min(pipelines.get(name, health), health, key=lambda h: h["age_ms"] or math.inf)
    return {
        "state": next((state for state in ("degraded", "starting") if state in states), "ok"),
        "sensors": sensors,
        "pipelines": pipelines,
    }


def unheard_gestures(runners: Sequence[SensorRunner]) -> list[str]:
    """Every worker has the same pipelines, and a gesture needs only one sensor that can see it."""
    running = [runner for runner in runners if not runner.ended]
    coverage = next((runner.coverage for runner in running if runner.coverage), None)
    available = {kind for runner in running for kind in (INPUTS if runner.inputs is None else runner.inputs)}
    behind = [
        f"{runner.name} goes on with the gestures from before the last change: {runner.learning_error}"
        for runner in running
        if runner.learning_error
    ]
    return behind + (coverage.problems(available) if coverage else [])


def shortened(problems: Sequence[str]) -> list[str]:
    more = ["there are more problems: see `gestured list`"] if len(problems) > _MAX_PROBLEMS else []
    return [*problems[:_MAX_PROBLEMS], *more]


class ProblemLog:
    """Logs each problem when it arises, and when it is over."""

    def __init__(self) -> None:
        self._known: list[str] = []

    def update(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._known:
                log.warning("%s", problem)
        for problem in self._known:
            if problem not in problems:
                log.info("no longer: %s", problem.partition(": ")[0])
        self._known = problems
