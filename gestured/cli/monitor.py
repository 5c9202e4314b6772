"""`gestured monitor`."""

from argparse import Namespace

from gestured.cli.output import result
from gestured.cli.target import daemon, events_endpoint
from gestured.client import Control
from gestured.monitor.server import Monitor


def monitor(args: Namespace) -> None:
    if not 0 <= args.port < 65536:
        args.usage_error("--port must be from 1 to 65535")
    serve(args, daemon(args), events_endpoint(args), args.port, args.open)


def serve(args: Namespace, control: Control, events: str, port: int, open_browser: bool) -> None:
    with Monitor(control, events, port) as server:
        result(
            args,
            {"url": server.url},
            f"The monitor is at {server.url}\nWhoever has that address can teach. Ctrl-C ends it.",
        )
        server.serve(open_browser)
