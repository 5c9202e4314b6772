"""Which gestures are commands just now: enabling, the mode, enrolment and engaging."""

import math
from collections.abc import Mapping

from gestured.models.library.settings import Settings
from gestured.pipelines.options import OperatorOptions


class Permissions:
    """Its methods take the time of the latest frame."""

    def __init__(self, options: OperatorOptions) -> None:
        self._engage, self._engage_s = options.engage, options.engage_s
        self.settings: Mapping[str, Settings] = {}
        self.mode: frozenset[str] | None = None
        self._is_enrolling = False
        self._engaged_t = self._engaged_until = -math.inf
        self._added_t: dict[str, float] = {}
        self._switched_on_t: dict[str, float] = {}

    def learn(self, settings: Mapping[str, Settings], now: float) -> None:
        self._note_those_off(now)
        self._added_t = {name: self._added_t.get(name, now) for name in settings}
        self._switched_on_t = {name: t for name, t in self._switched_on_t.items() if name in settings}
        self.settings = settings

    def set_mode(self, names: frozenset[str] | None, now: float) -> None:
        self._note_those_off(now)
        self.mode = names

    def set_enrolling(self, is_enrolling: bool, now: float) -> None:
        self._note_those_off(now)
        self._is_enrolling = is_enrolling

    def is_on(self, name: str) -> bool:
        settings = self.settings.get(name)
        is_in_mode = self.mode is None or name in self.mode or name == self._engage
        return (
            settings is not None and settings.enabled and (settings.priority or (is_in_mode and not self._is_enrolling))
        )

    def is_priority(self, name: str) -> bool:
        return self.is_on(name) and self.settings[name].priority

    def is_command(self, name: str, now: float) -> bool:
        return self.is_on(name) and (not self._needs_engaging(name) or now <= self._engaged_until)

    def added_t(self, name: str) -> float:
        return self._added_t[name]

    def switched_on_t(self, name: str) -> float:
        return self._switched_on_t.get(name, -math.inf)

    def engaged_t(self, name: str) -> float:
        """When the present engagement began, for a gesture that needs one."""
        return self._engaged_t if self._needs_engaging(name) else -math.inf

    def note_command(self, name: str, now: float) -> None:
        """The engage gesture opens the window, and every command keeps it open."""
        if name == self._engage and now > self._engaged_until:
            self._engaged_t = self._engaged_until = now
        if now <= self._engaged_until:
            self._engaged_until = now + self._engage_s

    def _needs_engaging(self, name: str) -> bool:
        return self._engage not in (None, name) and not self.settings[name].priority

    def _note_those_off(self, now: float) -> None:
        """Called before each change, which may switch them on."""
        self._switched_on_t |= {name: now for name in self.settings if not self.is_on(name)}
