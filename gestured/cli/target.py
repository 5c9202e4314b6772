"""Where a command's requests go: to a daemon, or straight to a library file."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from gestured.cli.output import say
from gestured.client import ClientError, Control, default_control, is_absent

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


def request(args: Namespace, op: str, /, **fields: Any) -> dict[str, Any]:
    """A request that a library file can answer as well as a daemon."""
    if path := library_file(args):
        from gestured.daemon.requests import apply, library_request
        from gestured.models.stored import StoredLibrary

        library = StoredLibrary(path, must_exist=bool(args.library) and op != "import")
        return {"ok": True, **apply(library_request({"op": op, **fields}), library)}
    control = daemon(args)
    if op in ("import", "export"):
        control.status()  # fails soon if nobody is there
        control.timeout_s = _BULK_TIMEOUT_S
    return control.request(op, **fields)


def settings(args: Namespace) -> dict[str, Any]:
    given = {
        name: getattr(args, name) for name in ("kind", "enabled", "either_hand", "sensitivity", "priority", "anyone")
    }
    return {name: value for name, value in given.items() if value is not None}


def _endpoint(args: Namespace) -> str:
    if args.control or os.environ.get("GESTURED_CONTROL"):
        return str(args.control or default_control())
    from gestured.daemon.config import load_config

    return load_config(getattr(args, "config", None)).control or default_control()
