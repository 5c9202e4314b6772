"""One vocabulary at several sensitivities."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from gestured.models.library.settings import Settings
from gestured.pipelines.decision.events import Event
from gestured.pipelines.options import Options
from gestured.recognizer import Recognizer, log
from gestured.sensors.frames import Frame

DEFAULT_SENSITIVITY = Settings("motion").sensitivity
# Closest together around the default, where a user is likeliest to settle. Each costs one more pass of the matcher.
SENSITIVITIES = (0.5, 0.7, 0.85, DEFAULT_SENSITIVITY, 1.15, 1.4, 2.0)


def check_sensitivity(sensitivity: float) -> None:
    Settings("motion").changed({"sensitivity": sensitivity})


class Variants:
    """Copies of a recogniser, in each of which all gestures have one sensitivity. Each is made when first needed."""

    def __init__(self, original: Recognizer, options: Options) -> None:
        self.original, self._options = original, options
        self._copies: dict[float, Recognizer] = {}

    def events(self, sensitivity: float, frames: Iterable[Frame]) -> list[Event]:
        if sensitivity not in self._copies:
            copy, change = Recognizer(options=self._options), {"sensitivity": sensitivity}
            gestures = self.original.library.gestures.values()
            copy.library.merge([replace(each, settings=each.settings.changed(change)) for each in gestures], "refuse")
            self._copies[sensitivity] = copy
        log.addFilter(_is_no_warning)  # the original has given the same ones
        try:
            return list(self._copies[sensitivity].events_in(frames))
        finally:
            log.removeFilter(_is_no_warning)


def _is_no_warning(record: logging.LogRecord) -> bool:
    return record.levelno != logging.WARNING
