"""A folder of CURVE keys: the daemon's own, and the public ones of clients that may listen, or also control."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import zmq

from gestured.sensors.errors import GesturedError
from gestured.sensors.files import write_whole

Right = Literal["listen", "control"]
RIGHTS: tuple[Right, ...] = get_args(Right)


class KeysError(GesturedError):
    code = "bad_keys"


@dataclass(frozen=True)
class Access:
    """The daemon's secret key if it can be read, and the public keys of the clients that have one right."""

    secret: bytes | None
    clients: frozenset[bytes]


class Keys:
    def __init__(self, folder: Path) -> None:
        self.folder, self._secret_file = folder, folder / "server.secret"

    def secret(self) -> bytes:
        try:
            secret = self._secret_file.read_bytes().strip()
            zmq.curve_public(secret)
        except (OSError, ValueError, zmq.ZMQError) as error:
            raise KeysError(f"it needs CURVE and a list of clients: run `gestured keys add NAME` ({error})") from None
        return secret

    def clients(self, right: Right) -> dict[str, bytes]:
        """Whoever may control may also listen."""
        files = (
            file for each in RIGHTS[RIGHTS.index(right) :] for file in sorted(self.folder.glob(f"{each}/*.public"))
        )
        clients = {}
        for file in files:
            with suppress(OSError):  # one key that cannot be read must not shut the others out
                clients[file.stem] = file.read_bytes().strip()
        return clients

    def access(self, right: Right) -> Access:
        try:
            return Access(self.secret(), frozenset(self.clients(right).values()))
        except KeysError:
            return Access(None, frozenset())

    def check_set_up(self, right: Right) -> None:
        """Passes also if every client has since been removed, so that revoking access never keeps a daemon down."""
        self.secret()
        if not any((self.folder / each).is_dir() for each in RIGHTS[RIGHTS.index(right) :]):
            raise KeysError(f"it needs CURVE and a list of clients, and none in {self.folder} may {right}")

    def add(self, name: str, right: Right, client_file: Path) -> None:
        """The client's secret goes into its file, and is kept nowhere else."""
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise KeysError(f"a client's name is up to 64 letters, digits, '.', '-' and '_', not {name!r}")
        if name in self.clients("listen"):
            raise KeysError(f"there already is a client named '{name}'")
        if client_file.exists():
            raise KeysError(f"{client_file} exists, and would be overwritten")
        (self.folder / right).mkdir(parents=True, exist_ok=True)
        if not self._secret_file.exists():
            # The service's folder hands its group down, and the service reads through that.
            mode = 0o640 if self.folder.stat().st_mode & 0o2000 else 0o600
            write_whole(self._secret_file, zmq.curve_keypair()[1] + b"\n", mode)
        public, secret = zmq.curve_keypair()
        keys = {"server": zmq.curve_public(self.secret()), "public": public, "secret": secret}
        write_whole(client_file, json.dumps({role: key.decode() for role, key in keys.items()}).encode() + b"\n", 0o600)
        try:
            write_whole(self.folder / right / f"{name}.public", public + b"\n", 0o644)
        except GesturedError:
            client_file.unlink()  # it would open nothing, and be in the way of a second try
            raise

    def remove(self, name: str) -> None:
        if name not in self.clients("listen"):
            raise KeysError(f"there is no client named '{name}'")
        for right in RIGHTS:
            (self.folder / right / f"{name}.public").unlink(missing_ok=True)
