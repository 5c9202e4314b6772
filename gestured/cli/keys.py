"""`gestured keys`: who may connect from another machine."""

from argparse import Namespace
from pathlib import Path

from gestured.cli.output import result, table
from gestured.daemon.config import load_config
from gestured.daemon.keys import RIGHTS, Keys


def keys(args: Namespace) -> None:
    folder = Keys(load_config(args.config).keys_path)
    if (args.action == "list") != (args.name is None):
        args.usage_error("add and remove need a NAME, and list takes none")
    if args.action == "add":
        file = args.output or Path(f"{args.name}.key")
        folder.add(args.name, "control" if args.may_control else "listen", file)
        result(args, {"ok": True, "file": str(file)}, f"Move {file} to the client, and name it there in GESTURED_KEY.")
    elif args.action == "remove":
        folder.remove(args.name)
        result(args, {"ok": True}, f"Removed '{args.name}'. Reload the daemon to end a connection that it still has.")
    else:
        rights = {name: right for right in RIGHTS for name in folder.clients(right)}
        result(args, {"clients": rights}, table(("client", "may"), sorted(rights.items())))
