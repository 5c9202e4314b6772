"""Running a suite through the same recogniser that users get."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from gestured.clip import Clip
from gestured.evaluation.causes import MissFinder
from gestured.evaluation.scoring import RANKS, Tally
from gestured.evaluation.sensitivities import DEFAULT_SENSITIVITY, Variants, check_sensitivity
from gestured.evaluation.spool import FrameSpool
from gestured.evaluation.suite import Row, SuiteError, read_suite
from gestured.models.library.settings import EnrollmentError
from gestured.pipelines.options import Options
from gestured.progress import tqdm
from gestured.recognizer import Recognizer
from gestured.sensors.errors import GesturedError
from gestured.sensors.paths import exists

_ClipKey = tuple[Path, float | None, float | None]


@dataclass(frozen=True)
class Trial:
    """One clip to rank or to spot in, with its rows, and a recogniser that has learned its episode's gestures."""

    recognizer: Recognizer
    rows: Sequence[Row]
    clip: Clip


def evaluate(suite: Path, options: Options, sensitivities: Sequence[float] = ()) -> Tally:
    """Shows its progress if standard error is a terminal. Each of `sensitivities` adds a point to the trade-off."""
    for sensitivity in sensitivities:
        check_sensitivity(sensitivity)
    rows = read_suite(suite)
    if sensitivities and all(row.role != "spot" for row in rows):
        raise SuiteError(f"{suite} has no 'spot' row, so it has no misses or false events for a trade-off")
    tally = Tally(trade_off={sensitivity: Tally() for sensitivity in sorted(sensitivities)})
    finder, variants = MissFinder(), None
    for trial in _trials(suite, rows, options, tally):
        with _blamed(suite, first := trial.rows[0]):
            if first.role == "rank":
                matches = trial.recognizer.rank(trial.clip, top=max(RANKS))
                tally.add_ranking(first.label, [match.gesture for match in matches])
                continue
            if not variants or variants.original is not trial.recognizer:
                variants = Variants(trial.recognizer, _without_mode(options))
            _spot(trial, finder, variants, tally)
    return tally


def trials(suite: Path, options: Options, tally: Tally) -> Iterator[Trial]:
    """The tally counts the takes that were enrolled and refused."""
    return _trials(suite, read_suite(suite), options, tally)


def _spot(trial: Trial, finder: MissFinder, variants: Variants, tally: Tally) -> None:
    recognizer, rows, clip = trial.recognizer, trial.rows, trial.clip
    with ExitStack() as stack:
        spool = stack.enter_context(FrameSpool()) if tally.trade_off.keys() - {DEFAULT_SENSITIVITY} else None
        events, cause_of = finder.spot(
            recognizer, clip, spool.record(clip.frames(recognizer.tracking)) if spool else None
        )
        tally.add_stream(rows, events, clip.duration, cause_of)
        for sensitivity, own in tally.trade_off.items():
            if spool and sensitivity != DEFAULT_SENSITIVITY:
                own.add_stream(rows, variants.events(sensitivity, spool.replay()), clip.duration)
            else:
                own.add_stream(rows, events, clip.duration)


def _trials(suite: Path, rows: Sequence[Row], options: Options, tally: Tally) -> Iterator[Trial]:
    episodes: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if not exists(row.file, SuiteError):  # now, and not after an hour's work
            raise SuiteError(f"{suite}: line {row.line}: {row.file} does not exist")
        episodes[row.episode][row.role].append(row)
    if all(row.role == "enroll" for row in rows):
        raise SuiteError(f"{suite} has no 'rank' or 'spot' row, so there is nothing to measure")
    clips = _Clips(rows)
    with tqdm(total=len(rows), desc=suite.name, unit="row", disable=None, leave=False) as progress:
        for episode in episodes.values():
            recognizer = Recognizer(options=_without_mode(options))
            for row in episode["enroll"]:
                with _blamed(suite, row):
                    try:
                        recognizer.enroll(row.label, clips.take([row]))
                        tally.enrolled += 1
                    except EnrollmentError as refusal:
                        tally.refused.append({"line": row.line, "label": row.label, "reason": str(refusal)})
                progress.update()
            streams = defaultdict(list)
            for row in episode["spot"]:
                streams[row.file].append(row)
            for own in (*([row] for row in episode["rank"]), *streams.values()):
                with _blamed(suite, own[0]):
                    clip = clips.take(own)
                yield Trial(recognizer, own, clip)
                progress.update(len(own))


def _without_mode(options: Options) -> Options:
    """A configured mode names other gestures than the suite's."""
    return msgspec.structs.replace(options, mode=None)


@contextmanager
def _blamed(suite: Path, row: Row) -> Iterator[None]:
    try:
        yield
    except GesturedError as error:
        raise SuiteError(f"{suite}: line {row.line}: {error}") from None


class _Clips:
    """Keeps a clip, and so its landmarks and features, for as long as later rows need it."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._uses_left = Counter(map(self._key, rows))
        self._open: dict[_ClipKey, Clip] = {}

    def take(self, rows: Sequence[Row]) -> Clip:
        key = self._key(rows[0])
        clip = self._open.pop(key, None) or Clip(*key)
        self._uses_left[key] -= len(rows)
        if self._uses_left[key]:
            self._open[key] = clip
        return clip

    @staticmethod
    def _key(row: Row) -> _ClipKey:
        return (row.file, None, None) if row.role == "spot" else (row.file, row.start, row.end)
