"""`gestured search`: the best matches for one sign."""

from argparse import Namespace
from dataclasses import asdict

from gestured.cli.live import performed
from gestured.cli.output import result, table
from gestured.sensors.errors import GesturedError


def search(args: Namespace) -> None:
    if args.top < 1:
        args.usage_error("--top must be at least 1")
    if args.file:
        from gestured.cli.offline import taught
        from gestured.clip import Clip

        clip = Clip(args.file, args.start, args.end, args.depth)
        matches = list(map(asdict, taught(args).rank(clip, args.top)))
    else:
        if args.library or args.depth or args.pipelines or args.start is not None or args.end is not None:
            args.usage_error("--library, --pipelines, --depth, --start and --end need a FILE")
        matches = performed(args, "search", top=args.top)["matches"]
    if not matches:
        raise GesturedError(f"{args.file or 'the performance'} shows nothing that can be compared with the gestures")
    rows = [(place, match["gesture"], f"{match['score']:.3f}") for place, match in enumerate(matches, 1)]
    result(args, {"file": args.file and str(args.file), "matches": matches}, table(("", "gesture", "score"), rows))
