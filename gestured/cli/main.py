"""The commands and their arguments."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from gestured import __version__
from gestured.client import ClientError
from gestured.sensors.errors import GesturedError
from gestured.sensors.registry import CAMERAS

# Our own processes and threads already share the cores. The libraries' pools on top only spin and contend.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
_SHARED: dict[str, dict[str, Any]] = {
    "--config": {"type": Path, "metavar": "FILE", "help": "TOML configuration"},
    "--library": {"type": Path, "metavar": "PATH", "help": "use this library file, with no daemon"},
    "--control": {"metavar": "EP", "help": "the control endpoint (or GESTURED_CONTROL)"},
    "--events": {"metavar": "EP", "help": "the events endpoint (or GESTURED_EVENTS)"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--depth": {"type": Path, "metavar": "FILE", "help": "the video's depth, if it is not NAME.depth.EXT beside it"},
    "--start": {"type": float, "metavar": "S", "help": "where in the recording to begin, in seconds"},
    "--end": {"type": float, "metavar": "S", "help": "where in the recording to stop"},
    "--timeout": {"type": float, "default": 15.0, "metavar": "S", "help": "how long to wait for it to begin, live"},
    "--pipelines": {
        "type": lambda names: names.lower().replace(",", " ").split(),
        "metavar": "A,B",
        "help": "only these",
    },
}
_SOURCES = f"{', '.join(kind.usage for kind in CAMERAS.values())} or a recording"
_CLIENT = ("--control", "--events", "--json")
_LIBRARY = ("--library", "--config", *_CLIENT)
_CLIP = ("--start", "--end", "--depth", "--pipelines")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The message quotes what was typed, which under systemd goes to the journal."""
        from gestured.sensors.addresses import is_like_address

        if any(map(is_like_address, message.split())):
            message = "an address is out of place: it goes after --source. It is not shown, as it may hold a password"
        super().error(message)


def main(arguments: Sequence[str] | None = None) -> int:
    os.environ.update(ONE_THREAD)  # before the libraries load, and for the daemon's children too
    args = (parser := _parser()).parse_args(arguments)
    if "handler" not in args:
        parser.exit(2, parser.format_help())
    module, function = args.handler.split(".")
    try:
        getattr(import_module(f"gestured.cli.{module}"), function)(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
    except (GesturedError, ClientError, OSError) as error:
        print(f"gestured: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gestured", description="Show a gesture once; robots hear it over ZeroMQ.", suggest_on_error=True
    )
    parser.add_argument("--version", action="version", version=f"gestured {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")

    def command(name: str, handler: str, summary: str, *shared: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(handler=handler, usage_error=sub.error)
        for flag in shared:
            sub.add_argument(flag, **_SHARED[flag])
        return sub

    sub = command("demo", "demo.demo", "teach and recognise a simulated performer's gestures, with no camera", "--json")
    sub.add_argument("--monitor", action="store_true", help="then go on, and open the monitor's page")

    sub = command("run", "run.run", "run the daemon", "--config", "--control", "--events", "--depth", "--pipelines")
    sub.add_argument("--source", action="append", metavar="SRC", help=f"{_SOURCES}; may be repeated")
    sub.add_argument("--library", type=Path, metavar="PATH", help="the library file")
    sub.add_argument("--loop", action="store_true", help="play recordings again and again")

    sub = command(
        "enroll", "enroll.enroll", "teach a gesture, live or from a recording", *_LIBRARY, *_CLIP, "--timeout"
    )
    sub.add_argument("name", nargs="?", metavar="NAME", help="may be left out with a folder or a suite")
    sub.add_argument(
        "--from", dest="recording", type=Path, metavar="FILE", help="a recording, a folder of them, or a suite (.csv)"
    )
    _add_settings(sub)
    command("starter", "library.starter", "add six common hand poses, generated and not recorded", *_LIBRARY)
    command("cancel", "library.cancel", "stop the enrolment that is under way", *_CLIENT)

    command("list", "library.show", "list the gestures", *_LIBRARY)
    command("remove", "library.remove", "remove a gesture", *_LIBRARY).add_argument("name", metavar="NAME")
    sub = command("rename", "library.rename", "rename a gesture", *_LIBRARY)
    sub.add_argument("name", metavar="NAME")
    sub.add_argument("to", metavar="NEW")
    sub = command("set", "library.change", "change a gesture's settings", *_LIBRARY)
    sub.add_argument("name", metavar="NAME")
    _add_settings(sub)
    sub = command(
        "reject", "library.reject", "say that the last event was no gesture, so that it is not again", *_CLIENT
    )
    sub.add_argument("name", nargs="?", metavar="NAME", help="the last event of this gesture")
    sub = command(
        "mode", "library.mode", "switch on only these gestures, until the daemon restarts or reloads", *_CLIENT
    )
    sub.add_argument("names", nargs="*", metavar="NAME", help="without any, all")
    sub = command("export", "library.export", "write all gestures to a JSON file", *_LIBRARY)
    sub.add_argument("file", type=Path, nargs="?", metavar="FILE", help="standard output if left out")
    sub = command("import", "library.import_", "add the gestures of an exported file", *_LIBRARY)
    sub.add_argument("file", type=Path, metavar="FILE")
    conflict = sub.add_mutually_exclusive_group()
    for choice, effect in (("merge", "add the examples to it"), ("replace", "replace it")):
        conflict.add_argument(
            f"--{choice}", dest="conflict", action="store_const", const=choice, help=f"if a name is taken, {effect}"
        )
    command("repair", "library.repair", "write back what the file has lost, and drop damaged examples", *_LIBRARY)

    command("watch", "observe.watch", "print events as they come", *_CLIENT)
    sub = command("monitor", "monitor.monitor", "serve a web page for aiming the camera and teaching", *_CLIENT)
    sub.add_argument("--port", type=int, default=0, metavar="N", help="on 127.0.0.1; otherwise any free one")
    sub.add_argument("--open", action="store_true", help="open it in the browser")
    command("status", "observe.status", "show health, rates, drops and latency", *_CLIENT)

    sub = command("recognize", "offline.recognize", "print the events in recordings", *_LIBRARY, *_CLIP)
    sub.add_argument("--explain", action="store_true", help="also print each pipeline's score and runner-up")
    sub.add_argument("files", type=Path, nargs="+", metavar="FILE")
    sub = command("search", "search.search", "list the best matches for one sign", *_LIBRARY, *_CLIP, "--timeout")
    sub.add_argument("file", type=Path, nargs="?", metavar="FILE", help="a recording; without one, make the sign live")
    sub.add_argument("--top", type=int, default=20, metavar="N", help="how many to list (20)")
    summary = "measure how well a vocabulary works on labelled recordings"
    sub = command("evaluate", "evaluate.evaluate", summary, "--pipelines", "--config", "--json")
    sub.add_argument("suite", type=Path, metavar="SUITE.csv")
    sub.add_argument(
        "--confusions", type=Path, metavar="PICTURE", help="draw what is taken for what (.png, .svg, .pdf)"
    )
    summary = "try several sensitivities, and draw misses against false events an hour (.png, .svg, .pdf)"
    sub.add_argument("--trade-off", type=Path, metavar="PICTURE", help=summary)

    sub = command(
        "record", "record.record", "save a source, so that it replays to the same events", "--config", "--json"
    )
    sub.add_argument("file", type=Path, metavar="FILE", help=".mkv for its pictures, or .npz for its landmarks alone")
    sub.add_argument("--source", metavar="SRC", help=f"{_SOURCES}; otherwise the first configured one")
    sub.add_argument("--seconds", type=float, default=float("inf"), metavar="S", help="stop after this long")
    sub = command("doctor", "doctor.doctor", "list cameras, check libraries and permissions", "--config", "--json")
    sub.add_argument("--source", action="append", metavar="SRC", help="measure this one; may be repeated")

    sub = command(
        "service", "service.service", "install the systemd unit, or the udev rules alone", "--config", "--json"
    )
    sub.add_argument("action", choices=("install", "udev"))
    sub.add_argument("--user", action="store_true", help="a unit of your own, not the system's")
    sub.add_argument("--k4a", action="store_true", help="let it use the display, for an Azure Kinect's depth engine")
    sub.add_argument("--allow", action="append", metavar="NET", help="where remote clients are, such as 10.0.0.0/24")
    sub.add_argument("--root", type=Path, metavar="DIR", help="only write the files, below this folder")
    sub = command("keys", "keys.keys", "manage the keys of clients on other machines", "--config", "--json")
    sub.add_argument("action", choices=("add", "remove", "list"))
    sub.add_argument("name", nargs="?", metavar="NAME")
    sub.add_argument("--may-control", action="store_true", help="let it enrol and change gestures, besides listening")
    sub.add_argument("--output", type=Path, metavar="FILE", help="the client's key file (NAME.key)")
    return parser


def _add_settings(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--kind", choices=("motion", "pose"), help="overrule what the demonstration looks like")
    sub.add_argument("--sensitivity", type=float, metavar="X", help="0.25 (strict) to 2 (lenient); 1 is usual")
    for flag, effect in (
        ("--enabled", "give events"),
        ("--either-hand", "also accept its mirror image"),
        ("--priority", "go on working during enrolment, and win over other gestures"),
        ("--anyone", "accept it from bystanders too"),
        ("--resume", "let a pose that is still held begin again at once, as suits 'stop'"),
    ):
        sub.add_argument(flag, action=argparse.BooleanOptionalAction, help=effect)
