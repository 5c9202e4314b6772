"""`gestured service`: setting up systemd and udev from an installed package."""

import ipaddress
import json
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from gestured.cli.output import result
from gestured.daemon.config import Config, load_config
from gestured.daemon.sockets import is_beyond_loopback
from gestured.sensors.errors import GesturedError
from gestured.sensors.paths import exists

_SYSTEM_CONFIG = Path("/etc/gestured/gestured.toml")
_DROP_INS = Path("/etc/systemd/system/gestured.service.d")
_HOMES = "/home", "/root", "/run/user"


def service(args: Namespace) -> None:
    if args.user and (args.action == "udev" or args.k4a or args.allow):
        args.usage_error(
            "udev, --k4a and --allow are for the system: a user's unit has that user's display and network"
        )
    if not (args.user or args.root or os.geteuid() == 0):
        raise GesturedError("this needs root: run it with sudo, or install a unit of your own with --user")
    texts, commands = _user_setup(args) if args.user else _system_setup(args)
    written = []
    for path, text in texts.items():
        written.append(place := _below(args.root, path))
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_text(text)
    for command in () if args.root else commands:
        if subprocess.run(command, check=False).returncode:
            raise GesturedError(f"the files are written, but `{' '.join(command)}` failed")
    if args.action == "install" and not (args.user or args.root):
        (keys := _SYSTEM_CONFIG.with_name("keys")).mkdir(exist_ok=True)
        shutil.chown(keys, group="gestured")
        keys.chmod(0o2750)
    lines = [f"Wrote {path}" for path in written]
    if args.action == "install":
        lines.append(f"Start it with: systemctl {'--user ' * args.user}enable --now gestured")
    result(args, {"ok": True, "files": list(map(str, written))}, "\n".join(lines))


def _user_setup(args: Namespace) -> tuple[dict[Path, str], list[list[str]]]:
    load_config(args.config)
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    return {folder / "gestured.service": _unit("gestured-user.service", args.config)}, [
        ["systemctl", "--user", "daemon-reload"]
    ]


def _system_setup(args: Namespace) -> tuple[dict[Path, str], list[list[str]]]:
    texts = {Path("/etc/udev/rules.d/70-gestured.rules"): _shipped("70-gestured.rules")}
    commands = [["udevadm", "control", "--reload"]] if shutil.which("udevadm") else []
    if args.action == "udev":
        return texts, commands
    config_path = args.config or _below(args.root, _SYSTEM_CONFIG)
    if args.config or exists(config_path):
        config = load_config(config_path)
    else:
        config, texts[_SYSTEM_CONFIG] = Config(), _shipped("gestured.toml")
    texts[Path("/etc/systemd/system/gestured.service")] = _unit("gestured.service", args.config or _SYSTEM_CONFIG)
    texts[Path("/etc/sysusers.d/gestured.conf")] = _shipped("gestured.sysusers")
    texts[_DROP_INS / "access.conf"] = _access(config, args)
    if args.k4a or any(sensor.kind == "k4a" for sensor in config.sensors):
        texts[_DROP_INS / "k4a.conf"] = _shipped("k4a.conf")
    return texts, [["systemd-sysusers", "gestured.conf"], *commands, ["systemctl", "daemon-reload"]]


def _access(config: Config, args: Namespace) -> str:
    """What this installation needs beyond the unit's sandbox."""
    try:
        clients = [str(ipaddress.ip_network(net, strict=False)) for net in args.allow or ()] or ["any"]
        endpoints = filter(None, (config.events, config.control, config.remote_events, config.remote_control))
        networks = clients if any(map(is_beyond_loopback, endpoints)) else []
        networks += [_address(urlsplit(s.source).hostname or "") for s in config.sensors if s.kind == "stream"]
    except ValueError as error:
        raise GesturedError(f"an address is unusable: {error}") from None
    lines = [f"IPAddressAllow={network}" for network in dict.fromkeys(networks)]
    code = Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2]
    needed = [
        *code,
        *([args.config.absolute().parent] if args.config else []),
        *([Path(config.models)] if config.models else []),
    ]
    if hidden := [path for path in dict.fromkeys(needed) if any(map(path.is_relative_to, _HOMES))]:
        lines += ["ProtectHome=tmpfs", *(f"BindReadOnlyPaths={_quoted(path)}" for path in hidden)]
    if config.library:
        lines.append(f"ReadWritePaths={_quoted(config.library_path.parent)}")
    return "\n".join(["# Written by `gestured service install`, from the configuration.", "[Service]", *lines, ""])


def _address(host: str) -> str:
    """systemd filters by address alone, and a name may come to mean any."""
    try:
        return host if host == "localhost" else str(ipaddress.ip_address(host))
    except ValueError:
        return "any"


def _unit(name: str, config: Path | None) -> str:
    words = [sys.executable, "-m", "gestured", "run", *(("--config", config.absolute()) if config else ())]
    start = "ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in words)
    return "".join(f"{start if line.startswith('ExecStart=') else line}\n" for line in _shipped(name).splitlines())


def _quoted(word: object) -> str:
    return json.dumps(str(word), ensure_ascii=False).replace("%", "%%")


def _shipped(name: str) -> str:
    return files("gestured").joinpath("systemd", name).read_text()


def _below(root: Path | None, path: Path) -> Path:
    return root / path.relative_to("/") if root else path
