"""`gestured search`: the best matches for one sign."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from gestured.cli.live import performed
from gestured.cli.output import result, table
from gestured.cli.target import daemon, encoded, library_file, patient
from gestured.sensors.errors import GesturedError


def search(args: Namespace) -> None:
    if args.top < 1:
        args.usage_error("--top must be at least 1")
    if args.file:
        matches = _for_recording(args)
    else:
        if args.library or args.depth or args.pipelines or args.start is not None or args.end is not None:
            args.usage_error("--library, --pipelines, --depth, --start and --end need a FILE")
        matches = performed(args, "search", top=args.top)["matches"]
    if not matches:
        raise GesturedError(f"{args.file or 'the performance'} shows nothing that can be compared with the gestures")
    rows = [(place, match["gesture"], f"{match['score']:.3f}") for place, match in enumerate(matches, 1)]
    result(args, {"file": args.file and str(args.file), "matches": matches}, table(("", "gesture", "score"), rows))


def _for_recording(args: Namespace) -> list[dict[str, Any]]:
    from gestured.clip import Clip

    clip, library = Clip(args.file, args.start, args.end, args.depth), library_file(args)
    # A daemon keeps its index, which takes long to make for a dictionary. But it has settings of its own.
    if not (library or args.pipelines or args.config) and daemon(args).status()["gestures"]:
        return list(patient(args).request("search", top=args.top, track=encoded(clip.track))["matches"])
    from gestured.cli.offline import taught

    return list(map(asdict, taught(args, library).rank(clip, args.top)))
