"""The daemon's recognition without the daemon."""

import logging
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from gestured.clip import Clip
from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.library import Library
from gestured.models.library.settings import Kind
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.pipelines.coverage import Coverage, option_problems
from gestured.pipelines.decision.decider import Decider
from gestured.pipelines.decision.events import Event
from gestured.pipelines.engine import Engine, Match
from gestured.pipelines.matching.motion_spotting import Trace
from gestured.pipelines.options import Options, TrackingOptions
from gestured.sensors.frames import Frame

log = logging.getLogger(__name__)


@dataclass
class Enrollment:
    gesture: Gesture
    _review: Callable[[Gesture], list[str]] = field(repr=False)

    @cached_property
    def warnings(self) -> list[str]:
        """Worked out when asked for, because it compares the example with every other."""
        return self._review(self.gesture)


class Recognizer:
    """pipelines: their names, or None for all. library: a file, or None to keep the gestures in memory.

    `options` has the pipelines' settings, which a configuration file would give.
    """

    def __init__(
        self,
        pipelines: Sequence[str] | None = None,
        library: str | PathLike[str] | None = None,
        options: Options | None = None,
    ) -> None:
        self._engine = Engine((options or Options()).with_pipelines(pipelines))
        check_kind = self._engine.check_kind
        self.library = Library(check_kind) if library is None else StoredLibrary(Path(library), check_kind=check_kind)
        self._learned = self._checked = -1
        self._warned: set[str] = set()

    @property
    def tracking(self) -> TrackingOptions:
        return self._engine.options.tracking

    def enroll(self, name: str, clip: Clip, kind: Kind | None = None, **settings: Any) -> Enrollment:
        """Teach a gesture, or add an example to a known one. `EnrollmentError` says why a take is unusable."""
        self.library.refresh()
        usual = self.library.kind_to_teach(name, kind)
        shown = self._engine.examine(clip.seen(self.tracking), kind, usual)
        gesture = self.library.add(name, shown.kind, shown.example, settings)
        return Enrollment(gesture, lambda gesture: self._taught().warnings(gesture.intact()))

    def reject(self, name: str, clip: Clip) -> Gesture:
        """What the clip shows is not this gesture, however like it."""
        self.library.refresh()
        return self.library.add_counterexample(name, Example(clip.seen(self.tracking).from_zero()))

    def rank(self, clip: Clip, top: int | None = None) -> list[Match]:
        """Every gesture or the `top` ones, best first, for a clip that holds one. Empty where nothing can be seen."""
        if top is not None and top < 1:
            raise ValueError(f"top must be at least 1, not {top}")
        return self._taught().rank(clip.seen(self.tracking), top)

    def spot(self, clip: Clip) -> list[Event]:
        """The events that the daemon would give, in the seconds of the clip's file."""
        return list(self.events(clip))

    def events(self, clip: Clip) -> Iterator[Event]:
        """The same, one by one as they are found."""
        return self.events_in(clip.frames(self.tracking), clip.path.stem)

    def events_in(self, frames: Iterable[Frame], sensor: str = "", trace: Trace | None = None) -> Iterator[Event]:
        """For frames that are tracked already. `trace` is called with every judgement of the matcher."""
        options, stream = self._engine.options, self._taught().stream(sensor, trace)
        decider = Decider(secrets.token_hex(8), options.operator, options.mode)
        decider.learn({name: gesture.settings for name, gesture in self.library.gestures.items()})
        if self._checked != self._learned:
            self._checked = self._learned
            self._warn(self._unheard())
        for frame in frames:
            yield from decider.step(stream.step(frame))
        yield from decider.step(stream.finish())
        yield from decider.end_holds("shutdown")

    def problems(self) -> list[str]:
        """A sentence for each thing in the library or the options that keeps a gesture from being heard."""
        self.library.refresh()
        return self.library.problems() + self._unheard()

    def _unheard(self) -> list[str]:
        gestures = self.library.intact()
        coverage = Coverage.of({g.name: self._engine.inputs(g) for g in gestures if g.settings.enabled})
        return [*coverage.problems(), *option_problems(self._engine.options, {g.name: g.settings for g in gestures})]

    def _warn(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._warned:
                log.warning("%s", problem)
        self._warned.update(problems)

    def _taught(self) -> Engine:
        self.library.refresh()
        if self.library.changes != self._learned:
            self._learned = self.library.changes
            self._warn(self.library.problems())
            self._engine.learn(self.library.intact())
        return self._engine
