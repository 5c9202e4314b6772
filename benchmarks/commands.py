"""Each command and call, with a usual library and with ten and a hundred times that: `python -m benchmarks.commands`.

The gestures are a simulated performer's random movements, with body and hands, on which nothing was tuned.
"""

import sys
import time

from benchmarks.setting import private_home, timed
from gestured import Clip, Recognizer
from gestured.cli.output import table
from gestured.sensors.simulation.performer import Performer
from tests.harness import saved
from tests.processes import Daemon, gestured

SIZES = 20, 200, 2000


def take(number, seed=0):
    return Performer(seed).rest(0.7).improvise(number).rest(1).track(hands=True)


def stream(minutes):
    performer = Performer(1)
    while performer.now < 60 * minutes:
        performer.fidget(1).improvise(len(performer.cues) % 40).rest(1)
    return performer.track(hands=True)


def measured(home, size, minute, ten_minutes):
    """Yields what was done, and its seconds."""
    (takes := home / "takes").mkdir(parents=True)
    files = [saved(take(number), takes / f"g{number}.npz") for number in range(size)]
    library, query, export = home / "library.db", saved(take(3, seed=5), home / "query.npz"), home / "export.json"
    rows = [f"enroll,{file},{file.stem}" for file in files] + [f"rank,{query},g3"] * 20
    (suite := home / "suite.csv").write_text("\n".join(["role,file,label", *rows]))

    recognizer = Recognizer()
    yield "`enroll`, each", timed(lambda: [recognizer.enroll(file.stem, Clip(file)) for file in files]) / size
    yield "`rank`, first", timed(recognizer.rank, Clip(query))
    yield "`rank`, again", timed(recognizer.rank, Clip(query))
    yield "`spot` a minute, first", timed(recognizer.spot, Clip(minute))
    yield "`spot` a minute, again", timed(recognizer.spot, Clip(minute))
    yield "`spot` ten minutes", timed(recognizer.spot, Clip(ten_minutes))
    yield "`evaluate`", timed(gestured, "evaluate", suite)
    yield "`enroll --from` a folder", timed(gestured, "enroll", "--from", takes, "--library", library)

    def commands(way, *target):
        for title, *arguments in (
            ("list",),
            ("enroll", "new", "--from", query),
            ("set", "new", "--no-enabled"),
            ("rename", "new", "old"),
            ("remove", "old"),
            ("export", export),
            ("import", export),
            ("search", query),
            ("recognize", minute),
        ):
            yield f"`{title}`, {way}", timed(gestured, title, *arguments, *target)

    yield from commands("on the file", "--library", library)
    started = time.monotonic()
    with Daemon(home, "--source", ten_minutes, "--library", library) as daemon:
        yield "`run`, until ready", time.monotonic() - started
        yield "`status`", timed(gestured, "status", "--control", daemon.control)
        yield from commands("through the daemon", "--control", daemon.control)


if __name__ == "__main__":
    with private_home() as home:
        sizes = list(map(int, sys.argv[1:])) or SIZES
        streams = [saved(stream(minutes), home / f"{minutes}.npz") for minutes in (1, 10)]
        columns = [dict(measured(home / str(size), size, *streams)) for size in sizes]
        print(table(("seconds", *sizes), [(title, *(f"{c[title]:.3g}" for c in columns)) for title in columns[0]]))
