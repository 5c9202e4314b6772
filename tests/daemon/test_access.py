import json

import pytest

from gestured.client import ClientError, Control, Subscriber
from tests.faults import holding_arguments
from tests.processes import free_endpoint, gestured, refusal


def test_listening_and_controlling_are_separate_rights_and_a_stranger_has_neither(start, tmp_path):
    events, control, config = free_endpoint(), free_endpoint(), tmp_path / "gestured.toml"
    config.write_text(f'remote_events = "{events}"\nremote_control = "{control}"')
    arguments = "--config", config
    assert "gestured keys add" in refusal("run", *arguments, "--events", free_endpoint())
    gestured("keys", "add", "robot", *arguments, cwd=tmp_path)
    assert "may control" in refusal("run", *arguments, "--events", free_endpoint())
    gestured("keys", "add", "desk", "--may-control", *arguments, cwd=tmp_path)
    assert json.loads(gestured("keys", "list", "--json", *arguments).stdout) == {
        "clients": {"robot": "listen", "desk": "control"}
    }
    assert "already" in refusal("keys", "add", "desk", *arguments)
    assert "name is" in refusal("keys", "add", "../desk", *arguments)
    assert {(tmp_path / name).stat().st_mode & 0o077 for name in ("robot.key", "keys/server.secret")} == {0}

    daemon = start(*holding_arguments(tmp_path), *arguments)

    def rights(name):
        key = name and str(tmp_path / f"{name}.key")
        with Subscriber(events, key=key) as subscriber:
            subscriber.poll(1)
            listens = subscriber.heartbeat is not None
        try:
            return listens, Control(control, 1, key).status()["ok"]
        except ClientError:
            return listens, False

    assert [rights(name) for name in ("desk", "robot", None)] == [(True, True), (True, False), (False, False)]
    gestured("keys", "remove", "robot", *arguments)
    assert rights("robot") == (False, False)
    assert daemon.ask(op="status")["ok"], "the local socket needs no key"


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "[::]", "eth0"])
def test_an_endpoint_beyond_loopback_is_refused_without_keys(host):
    assert "needs CURVE and a list of clients" in refusal("run", "--events", f"tcp://{host}:0")
