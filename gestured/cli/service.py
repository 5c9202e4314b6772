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

from gestured.cli.output import result
from gestured.client import DEFAULT_EVENTS
from gestured.daemon.config import Config, load_config
from gestured.daemon.listeners import host_and_port, is_beyond_loopback, tcp_address
from gestured.sensors import addresses
from gestured.sensors.errors import GesturedError
from gestured.sensors.files import write_whole
from gestured.sensors.paths import exists

_SYSTEM_CONFIG = Path("/etc/gestured/gestured.toml")
_SYSTEM_UNITS = Path("/etc/systemd/system")
_DROP_INS = _SYSTEM_UNITS / "gestured.service.d"
_HOMES = "/home", "/root", "/run/user"
_Texts = dict[Path, str | None]  # None for a file that is no longer wanted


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
        place = _below(args.root, path)
        if text is None:
            place.unlink(missing_ok=True)
            continue
        place.parent.mkdir(parents=True, exist_ok=True)
        write_whole(place, text.encode())
        written.append(place)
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


def _user_setup(args: Namespace) -> tuple[_Texts, list[list[str]]]:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    texts = _units(folder, "gestured-user.service", load_config(args.config), args.config)
    return texts, [["systemctl", "--user", "daemon-reload"]]


def _system_setup(args: Namespace) -> tuple[_Texts, list[list[str]]]:
    texts: _Texts = {Path("/etc/udev/rules.d/70-gestured.rules"): _shipped("70-gestured.rules")}
    commands = [["udevadm", "control", "--reload"]] if shutil.which("udevadm") else []
    if args.action == "udev":
        return texts, commands
    config_path = args.config or _below(args.root, _SYSTEM_CONFIG)
    if args.config or exists(config_path):
        config = load_config(config_path)
    else:
        config, texts[_SYSTEM_CONFIG] = Config(), _shipped("gestured.toml")
    texts |= _units(_SYSTEM_UNITS, "gestured.service", config, args.config or _SYSTEM_CONFIG)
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
        networks += [_address(addresses.parsed(s.source)) for s in config.sensors if s.kind == "stream"]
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


def _address(stream: addresses.Address) -> str:
    """systemd filters by address alone, and a name may come to mean any."""
    try:
        return "localhost" if stream.host_name == "localhost" else str(ipaddress.ip_address(stream.host_name))
    except ValueError:
        return "any"


def _units(folder: Path, service_unit: str, config: Config, config_path: Path | None) -> _Texts:
    words = [sys.executable, "-m", "gestured", "run", *(("--config", config_path.absolute()) if config_path else ())]
    values = {"ExecStart": [" ".join(_quoted(word).replace("$", "$$") for word in words)]}
    ports = _open_ports(config)
    return {
        folder / "gestured.service": _filled(service_unit, values if ports else values | {"Sockets": [], "Also": []}),
        folder / "gestured.socket": _filled("gestured.socket", {"ListenStream": ports}) if ports else None,
        folder / "gestured-ports.service": _shipped("gestured-ports.service") if ports else None,
    }


def _open_ports(config: Config) -> list[str]:
    """Those at which a client would believe anyone. Keys guard the other ports, and permissions guard a path."""
    endpoints = filter(None, (config.events or DEFAULT_EVENTS, config.control))
    try:
        places = [tcp_address(each) for each in endpoints if each.startswith("tcp://") and not is_beyond_loopback(each)]
    except ValueError as error:
        raise GesturedError(f"an address is unusable: {error}") from None
    return [host_and_port(host, port) for host, port in places if port]


def _filled(name: str, values: dict[str, list[str]]) -> str:
    """A shipped unit with a line for each of these values, in place of its own line for that key."""
    lines = []
    for line in _shipped(name).splitlines():
        key = line.partition("=")[0]
        lines += [f"{key}={value}" for value in values[key]] if key in values else [line]
    return "\n".join([*lines, ""])


def _quoted(word: object) -> str:
    return json.dumps(str(word), ensure_ascii=False).replace("%", "%%")


def _shipped(name: str) -> str:
    return files("gestured").joinpath("systemd", name).read_text()


def _below(root: Path | None, path: Path) -> Path:
    return root / path.relative_to("/") if root else path
