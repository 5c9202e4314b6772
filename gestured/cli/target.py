"""Where a command's requests go: to a daemon, or straight to a library file."""

import base64
import os
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gestured.cli.output import say
from gestured.client import ClientError, Control, default_control, is_absent
from gestured.models.library.settings import Settings

if TYPE_CHECKING:
    from gestured.models.library.gestures import Gesture
    from gestured.sensors.track import Track

_BULK_TIMEOUT_S = 120.0  # a dictionary of thousands takes a while to pack and unpack


def library_file(args: Namespace) -> Path | None:
    """None if the daemon is to be asked."""
    if args.library:
        return Path(args.library)
    if args.control or os.environ.get("GESTURED_CONTROL") or not is_absent(_endpoint(args)):
        return None
    from gestured.daemon.config import load_config

    path = load_config(args.config).library_path
    say(f"No daemon is running, so this uses the library {path}")
    return path


def daemon(args: Namespace) -> Control:
    endpoint = _endpoint(args)
    if is_absent(endpoint):
        raise ClientError("no_daemon", f"no daemon listens at {endpoint}: start one with `gestured run`")
    return Control(endpoint, timeout_s=3.0)


def patient(args: Namespace) -> Control:
    """For a request that may take long. It fails soon if nobody is there."""
    control = daemon(args)
    control.status()
    control.timeout_s = _BULK_TIMEOUT_S
    return control


def events_endpoint(args: Namespace) -> str:
    return str(args.events or os.environ.get("GESTURED_EVENTS") or daemon(args).status()["events"])


def request(args: Namespace, op: str, /, **fields: Any) -> dict[str, Any]:
    """A request that a library file can answer as well as a daemon."""
    if path := library_file(args):
        return {"ok": True, **_apply_to_file(args, path, {"op": op, **fields})}
    return patient(args).request(op, **fields)


def _apply_to_file(args: Namespace, path: Path, fields: dict[str, Any]) -> dict[str, Any]:
    from gestured.daemon.config import load_config
    from gestured.daemon.control.editing import apply
    from gestured.daemon.control.requests import library_request
    from gestured.models.library.sqlite_file import StoredLibrary

    def check_kind(gesture: Gesture) -> None:
        from gestured.pipelines.engine import Engine  # takes a second to load

        Engine(load_config(args.config)).check_kind(gesture)

    library = StoredLibrary(path, bool(args.library) and fields["op"] != "import", check_kind)
    # A file that is named by itself belongs to no configuration.
    engage = None if args.library and not args.config else load_config(args.config).operator.engage
    return apply(*library_request(fields), library, engage)


def encoded(track: Track) -> str:
    return base64.b64encode(track.to_bytes()).decode()


def settings(args: Namespace) -> dict[str, Any]:
    return {name: value for name in Settings.__struct_fields__ if (value := getattr(args, name)) is not None}


def _endpoint(args: Namespace) -> str:
    if args.control or os.environ.get("GESTURED_CONTROL"):
        return str(args.control or default_control())
    from gestured.daemon.config import load_config

    return load_config(getattr(args, "config", None)).control or default_control()
