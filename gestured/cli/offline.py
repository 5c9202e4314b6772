"""The commands that run recognition on recordings."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from gestured.cli.output import describe_event, describe_explanation, result, say, show_text, warn
from gestured.cli.target import library_file, request
from gestured.clip import Clip
from gestured.daemon.config import load_config
from gestured.models.library.exports import imported
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.recognizer import Recognizer
from gestured.sensors.errors import GesturedError
from gestured.sensors.paths import exists


def recognizer_for(args: Namespace, library: Path | None) -> Recognizer:
    return Recognizer(args.pipelines, library, load_config(args.config))


def recognize(args: Namespace) -> None:
    if args.depth and len(args.files) > 1:
        args.usage_error("--depth goes with a single file")
    clips = [Clip(file, args.start, args.end, args.depth) for file in args.files]
    recognizer = taught(args, library_file(args))
    for clip in clips:
        found = False
        for event in recognizer.events(clip):
            found = True
            if args.json or event.phase != "hold":
                fields = asdict(event) | {"file": str(clip.path)}
                result(args, fields, f"{clip.path}  {event.start:7.2f} to {event.end:7.2f} s  {describe_event(fields)}")
                for line in describe_explanation(asdict(event)["explain"]) if args.explain and not args.json else ():
                    show_text(f"    {line}")
        if not found:
            say(f"{clip.path}: no gestures")


def recognizer_with_gestures(args: Namespace, path: Path | None) -> Recognizer:
    """With a copy in memory of the library file's gestures, or else of the running daemon's."""
    recognizer = recognizer_for(args, None)
    if path:
        library = StoredLibrary(path)
        gestures, problems = library.intact(), library.problems()
    else:
        reply = request(args, "export")
        gestures, problems = imported(reply["library"]), reply["problems"]
    warn(problems)
    recognizer.library.merge(gestures, "refuse")
    return recognizer


def taught(args: Namespace, path: Path | None) -> Recognizer:
    if path and not exists(path):
        raise GesturedError(f"the library {path} does not exist: teach a gesture with `gestured enroll`")
    recognizer = recognizer_with_gestures(args, path)
    if not recognizer.library.gestures:
        raise GesturedError("the library is empty: teach a gesture with `gestured enroll`")
    return recognizer
