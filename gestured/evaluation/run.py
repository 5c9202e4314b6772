"""Running a suite through the same recogniser that users get."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from gestured.clip import Clip
from gestured.evaluation.scoring import RANKS, Tally
from gestured.evaluation.suite import Row, SuiteError, read_suite
from gestured.models.library.settings import EnrollmentError
from gestured.pipelines.options import Options
from gestured.progress import tqdm
from gestured.recognizer import Recognizer
from gestured.sensors.errors import GesturedError
from gestured.sensors.paths import exists

_ClipKey = tuple[Path, float | None, float | None]


def evaluate(suite: Path, options: Options) -> Tally:
    """Shows its progress if standard error is a terminal."""
    rows = read_suite(suite)
    episodes: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if not exists(row.file, SuiteError):  # now, and not after an hour's work
            raise SuiteError(f"{suite}: line {row.line}: {row.file} does not exist")
        episodes[row.episode][row.role].append(row)
    if all(row.role == "enroll" for row in rows):
        raise SuiteError(f"{suite} has no 'rank' or 'spot' row, so there is nothing to measure")
    tally, clips = Tally(), _Clips(suite, rows)
    with tqdm(total=len(rows), desc=suite.name, unit="row", disable=None, leave=False) as progress:
        for episode in episodes.values():
            recognizer = Recognizer(options=msgspec.structs.replace(options, mode=None))  # it names other gestures
            for row in episode["enroll"]:
                with clips.use([row]) as clip:
                    try:
                        recognizer.enroll(row.label, clip)
                        tally.enrolled += 1
                    except EnrollmentError as refusal:
                        tally.refused.append({"line": row.line, "label": row.label, "reason": str(refusal)})
                progress.update()
            for row in episode["rank"]:
                with clips.use([row]) as clip:
                    tally.add_ranking(row.label, [match.gesture for match in recognizer.rank(clip, top=max(RANKS))])
                progress.update()
            streams = defaultdict(list)
            for row in episode["spot"]:
                streams[row.file].append(row)
            for truth in streams.values():
                with clips.use(truth) as clip:
                    tally.add_stream(truth, recognizer.spot(clip), clip.duration)
                progress.update(len(truth))
    return tally


class _Clips:
    """Keeps a clip, and so its landmarks and features, for as long as later rows need it."""

    def __init__(self, suite: Path, rows: Sequence[Row]) -> None:
        self._suite = suite
        self._uses_left = Counter(map(self._key, rows))
        self._open: dict[_ClipKey, Clip] = {}

    @contextmanager
    def use(self, rows: Sequence[Row]) -> Iterator[Clip]:
        key = self._key(rows[0])
        try:
            self._open[key] = self._open.get(key) or Clip(*key)
            yield self._open[key]
        except GesturedError as error:
            raise SuiteError(f"{self._suite}: line {rows[0].line}: {error}") from None
        self._uses_left[key] -= len(rows)
        if not self._uses_left[key]:
            del self._open[key]

    @staticmethod
    def _key(row: Row) -> _ClipKey:
        return (row.file, None, None) if row.role == "spot" else (row.file, row.start, row.end)
