"""SIGHUP: what it changes, what it must leave alone, and what it refuses."""

import os
import signal
import socket
import time

import pytest
import zmq

from gestured.client import ClientError, Control, Subscriber, connected
from tests.faults import holding_arguments, is_gone
from tests.harness import shown
from tests.loads import in_base64
from tests.processes import free_endpoint, gestured, squatter, wait_for


class Reloadable:
    def __init__(self, start, folder):
        _, self.track, _, self.library, _ = holding_arguments(folder)
        self.config, self._start = folder / "gestured.toml", start

    def configure(self, more="", name="cam", source=None, library=None):
        sensors = f'sensors = [{{ source = "{source or self.track}", name = "{name}", loop = true }}]'
        self.config.write_text(f'library = "{library or self.library}"\n{sensors}\n{more}')

    def start(self, **options):
        self.daemon = self._start("--config", self.config, **options)
        return self.daemon

    def add_key(self, *arguments):
        gestured("keys", "add", *arguments, "--config", self.config, cwd=self.config.parent)
        return str(self.config.with_name(f"{arguments[0]}.key"))


@pytest.fixture
def service(start, tmp_path):
    return Reloadable(start, tmp_path)


def test_a_good_configuration_applies_and_otherwise_the_old_one_stays(service, tmp_path):
    (tmp_path / "notes.db").write_text("my shopping list, which is long enough to be looked at")
    service.configure(name="first")
    daemon = service.start()
    service.configure(name="second")
    daemon.reload()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for change, cause in (
            ({"more": "lop = 1"}, "stays: .*unknown field `lop`"),
            ({"more": f"x = {'9' * 5000}"}, "stays: "),
            ({"more": f'remote_events = "tcp://127.0.0.1:{taken.getsockname()[1]}"'}, "stays: .*already in use"),
            ({"more": '[operator]\nengage = "wvae"'}, "stays: the engage gesture 'wvae' is not enrolled"),
            ({"library": tmp_path / "notes.db"}, "stays: .*not a database"),
            ({"source": "~nobody-at-all/a.npz", "library": tmp_path / "other.db"}, "is back: .*does not exist"),
        ):
            service.configure(name="third", **change)
            daemon.reload()
            daemon.expect_problem(cause)
            status = daemon.ask(op="status")
            assert (list(status["sensors"]), status["gestures"]) == (["second"], 1)
    assert daemon.expect("gesture/stop/", phase="begin")["sensor"] == "second"
    service.configure()
    daemon.reload()
    assert daemon.ask(op="status")["problems"] == []


def test_reloads_never_free_the_port_nor_lose_a_client_or_a_reply(service):
    events = free_endpoint()
    service.configure()
    daemon = service.start(events=events)
    with (
        squatter(events) as successes,
        connected(zmq.SUB, events) as listener,
        connected(zmq.REQ, daemon.control) as req,
    ):
        ends = [sock.get_monitor_socket(zmq.EVENT_DISCONNECTED) for sock in (listener, req)]
        for pause_s in (0, 0.01, 0.03, 0.1, 0.2, 0.5) * 2:
            daemon.process.send_signal(signal.SIGHUP)
            until = time.monotonic() + pause_s
            while True:
                req.send_json({"op": "set", "name": "stop", "sensitivity": 1})
                assert req.poll(10_000)
                assert req.recv_json()["ok"]
                if time.monotonic() > until:
                    break
        service.configure(source="absent.npz")
        daemon.reload()
        assert not [end for end in ends if end.poll(0)]
        for sock, end in zip((listener, req), ends, strict=True):
            sock.disable_monitor()
            end.close()
    assert successes == []
    daemon.drain()
    daemon.expect("gesture/stop/", phase="begin")


def test_a_reload_answers_a_waiting_enrolment_and_moves_an_endpoint_that_changed(service):
    old, new = free_endpoint(), free_endpoint()
    service.configure(f'remote_events = "{old}"')
    key = service.add_key("robot")
    daemon = service.start()
    waiting = daemon.send({"op": "capture", "kind": "motion"})
    daemon.expect("enrollment/", state="waiting")
    service.configure(f'remote_events = "{new}"')
    daemon.reload()
    assert waiting.recv_json()["error"]["code"] == "cancelled"
    with Subscriber(new, key=key) as subscriber, squatter(old) as successes:
        subscriber.wait_ready()
        wait_for(lambda: successes)


def test_a_reload_does_not_wait_for_an_enrolment_that_is_being_stored(service):
    service.configure()
    daemon = service.start()
    take = in_base64(shown("wave").track())
    assert daemon.ask(op="search", track=take)["ok"], "so that the analysis process is up"
    os.kill(worker := daemon.children()["worker"], signal.SIGSTOP)
    waiting = daemon.send({"op": "enroll", "name": "wave", "track": take})
    wait_for(lambda: daemon.ask(op="status")["gestures"] == 2)  # and the worker is given long to learn it
    started = time.monotonic()
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: is_gone(worker))
    assert time.monotonic() - started < 2
    assert waiting.recv_json()["gesture"]["name"] == "wave"


def test_revoking_ends_that_clients_connections_and_no_events(service, tmp_path):
    events, control = free_endpoint(), free_endpoint()
    service.configure(f'remote_events = "{events}"\nremote_control = "{control}"')
    robot, desk = service.add_key("robot"), service.add_key("desk", "--may-control")
    daemon = service.start()
    with (
        Subscriber(events, key=robot) as stays,
        Subscriber(events, key=desk) as goes,
        connected(zmq.REQ, control, desk) as req,
    ):
        for subscriber in (stays, goes):
            subscriber.wait_ready()
        req.send_json({"op": "enroll", "name": "new", "kind": "motion", "timeout_s": 600})
        daemon.expect("enrollment/", state="waiting")
        gestured("keys", "remove", "desk", "--config", service.config)
        daemon.expect("enrollment/", state="cancelled", timeout_s=3)
        daemon.reload()
        daemon.expect_problem("no client's key may control")
        run = daemon.ask(op="status")["run"]
        while (event := stays.poll(10)).run != run or event.phase != "begin":
            pass
        while goes.poll(0.1):
            pass
        assert (goes.state, goes.heartbeat["run"] == run) == ("silent", False)
    with pytest.raises(ClientError, match="May this key control it"):
        Control(control, 1, desk).status()

    daemon.process.kill()
    daemon.restart()
    daemon.drain()
    daemon.expect("gesture/stop/", phase="begin", timeout_s=60)
    assert Control(control, 5, service.add_key("laptop", "--may-control")).status()["ok"]
    wait_for(lambda: daemon.ask(op="status")["problems"] == [])

    (tmp_path / "keys").rename(tmp_path / "no keys")
    daemon.reload()
    daemon.expect_problem("no client's key may listen")
    daemon.expect("gesture/stop/", phase="begin")
