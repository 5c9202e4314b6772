"""Requests that need the person to perform: telling them when."""

import json
import sys
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import zmq

from gestured.cli.output import say
from gestured.cli.target import daemon, events_endpoint
from gestured.client import connected

_INSTRUCTIONS = """Face the camera with your arms at rest.
  For a motion: make it once, return to rest, and keep still.
  For a pose: move into it, and hold it for two seconds."""
_PROMPTS = {"waiting": "Go ahead: show {}.", "recording": "Recording..."}


def performed(args: Namespace, op: str, **fields: Any) -> dict[str, Any]:
    control, name = daemon(args), fields.get("name")
    with connected(zmq.SUB, events_endpoint(args)) as progress:
        progress.subscribe("enrollment/")
        progress.subscribe("heartbeat/")
        say(_INSTRUCTIONS)
        for count in (3, 2, 1) if sys.stderr.isatty() else ():
            say(f"{count}...")
            time.sleep(1)
        progress.poll(500)  # a heartbeat shows that the first prompt will not be missed
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(control.request, op, timeout_s=args.timeout, **fields)
            try:
                while not reply.done():
                    if progress.poll(50):
                        notice = json.loads(progress.recv_multipart()[1])
                        if notice.get("name", "") == name and notice["state"] in _PROMPTS:
                            say(_PROMPTS[notice["state"]].format(f"'{name}'" if name else "the sign"))
            except KeyboardInterrupt:
                control.request("cancel")
            except OSError:  # the terminal has closed, and nobody is told when to perform
                control.request("cancel")
                raise
            return reply.result()
