"""`gestured enroll`: teaching, and telling the person what to do."""

import base64
import json
import sys
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import zmq

from gestured.cli.output import result, say
from gestured.cli.target import daemon, library_file, settings
from gestured.client import Control
from gestured.models.settings import EnrollmentError, checked_name

_INSTRUCTIONS = """Face the camera with your arms at rest.
  For a motion: make it once, return to rest, and keep still.
  For a pose: move into it, and hold it for two seconds."""
_PROMPTS = {"waiting": "Go ahead: show '{name}'.", "recording": "Recording..."}


def enroll(args: Namespace) -> None:
    if args.recording and (args.recording.is_dir() or args.recording.suffix.lower() in (".csv", ".tsv", ".txt")):
        from gestured.cli.dictionary import enroll_many

        if args.depth or args.start is not None or args.end is not None:
            args.usage_error("--depth, --start and --end go with a single recording")
        return enroll_many(args)
    if args.name is None:
        args.usage_error("NAME is needed, unless --from names a folder or a suite")
    checked_name(args.name)
    if args.recording is None:
        if args.library or args.depth or args.start is not None or args.end is not None:
            args.usage_error("--library, --depth, --start and --end need --from FILE: live enrolment is the daemon's")
        reply = _live(daemon(args), args)
    else:
        reply = _from_recording(args, library_file(args))
    gesture = reply["gesture"]
    examples = f" (example {gesture['examples']})" if gesture["examples"] > 1 else ""
    lines = [
        f"Enrolled '{args.name}' as a {gesture['kind']}{examples}.",
        *(f"Warning: {w}." for w in reply["warnings"]),
    ]
    return result(args, reply, "\n".join(lines))


def _from_recording(args: Namespace, library: Path | None) -> dict[str, Any]:
    from gestured.clip import Clip

    clip = Clip(args.recording, args.start, args.end, args.depth)
    if library:
        from gestured.cli.offline import recognizer_for

        enrollment = recognizer_for(args, library).enroll(args.name, clip, **settings(args))
        return {"ok": True, "gesture": enrollment.gesture.summary(), "warnings": enrollment.warnings}
    control = daemon(args)
    control.status()
    if not len(clip.track.t):
        raise EnrollmentError.nobody_seen()
    return control.enroll(args.name, track=base64.b64encode(clip.track.to_bytes()).decode(), **settings(args))


def _live(control: Control, args: Namespace) -> dict[str, Any]:
    events = args.events or control.status()["events"]
    with zmq.Context() as context, context.socket(zmq.SUB) as progress:
        progress.ipv6 = "[" in events
        progress.subscribe("enrollment/")
        progress.subscribe("heartbeat/")
        progress.connect(events)
        say(_INSTRUCTIONS)
        for count in (3, 2, 1) if sys.stderr.isatty() else ():
            say(f"{count}...")
            time.sleep(1)
        progress.poll(500)  # a heartbeat shows that the first prompt will not be missed
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(control.enroll, args.name, timeout_s=args.timeout, **settings(args))
            try:
                while not reply.done():
                    if progress.poll(50):
                        notice = json.loads(progress.recv_multipart()[1])
                        if notice.get("name") == args.name and notice["state"] in _PROMPTS:
                            say(_PROMPTS[notice["state"]].format(name=args.name))
            except KeyboardInterrupt:
                control.request("cancel")
            return reply.result()
