"""`gestured monitor`."""

import os
from argparse import Namespace

from gestured.cli.output import result
from gestured.cli.target import daemon
from gestured.client import Control
from gestured.monitor.server import Monitor


def monitor(args: Namespace) -> None:
    if not 0 <= args.port < 65536:
        args.usage_error("--port must be from 1 to 65535")
    control = daemon(args)
    serve(
        args,
        control,
        args.events or os.environ.get("GESTURED_EVENTS") or control.status()["events"],
        args.port,
        args.open,
    )


def serve(args: Namespace, control: Control, events: str, port: int, open_browser: bool) -> None:
    with Monitor(control, events, port) as server:
        result(
            args,
            {"url": server.url},
            f"The monitor is at {server.url}\nWhoever has that address can teach. Ctrl-C ends it.",
        )
        server.serve(open_browser)
