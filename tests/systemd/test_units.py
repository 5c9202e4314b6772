import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gestured.client import Control, Subscriber
from tests.faults import holding_arguments
from tests.processes import free_endpoint, gestured, need, refusal, squatter, wait_for


@pytest.fixture(autouse=True)
def systemd():
    need(shutil.which("systemd-analyze"), "systemd")


def installed(root, config="", *arguments):
    if config:
        (root / "etc/gestured").mkdir(parents=True)
        (root / "etc/gestured/gestured.toml").write_text(config)
    gestured("service", "install", "--root", root, *arguments)
    return root / "etc/systemd/system/gestured.service"


@pytest.mark.parametrize("arguments", [[], ["--k4a"]], ids=["plain", "k4a"])
def test_the_system_unit_is_valid_and_hardened(tmp_path, arguments):
    unit = installed(tmp_path, "", *arguments)
    for check in (["verify", "--recursive-errors=yes"], ["security", "--offline=true", "--threshold=25"]):
        done = subprocess.run(["systemd-analyze", *check, unit], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert f'ExecStart="{sys.executable}"' in unit.read_text()
    assert "IPAddressAllow" not in (unit.parent / "gestured.service.d/access.conf").read_text()
    assert (unit.parent / "gestured.service.d/k4a.conf").exists() == bool(arguments)
    assert (tmp_path / "etc/udev/rules.d/70-gestured.rules").exists()


def test_install_opens_what_the_configuration_needs_and_leaves_that_alone(tmp_path):
    config = 'remote_events = "tcp://*:5871"\nsensors = [{ source = "rtsp://me:secret@192.0.2.7/live" }]'
    access = (
        installed(tmp_path, config, "--allow", "198.51.100.0/24").parent / "gestured.service.d/access.conf"
    ).read_text()
    assert [line for line in access.splitlines() if "IPAddress" in line] == [
        "IPAddressAllow=198.51.100.0/24",
        "IPAddressAllow=192.0.2.7",
    ]
    assert (tmp_path / "etc/gestured/gestured.toml").read_text() == config


def test_the_socket_unit_holds_the_ports_that_no_key_guards(tmp_path):
    config = 'events = "tcp://localhost:6000"\ncontrol = "tcp://[::1]:6001"\nremote_events = "tcp://*:5871"'
    unit = installed(tmp_path, config)
    lines = unit.with_suffix(".socket").read_text().splitlines()
    assert [line for line in lines if "Listen" in line] == ["ListenStream=127.0.0.1:6000", "ListenStream=[::1]:6001"]
    (tmp_path / "etc/gestured/gestured.toml").write_text('events = "ipc:///run/gestured/events"')
    assert "gestured.socket" not in installed(tmp_path).read_text()
    assert sorted(path.name for path in unit.parent.iterdir()) == ["gestured.service", "gestured.service.d"]


def test_under_a_real_manager_it_starts_is_watched_reloads_and_stops_and_its_port_is_never_free(home, tmp_path):
    need(os.geteuid() == 0, "root, for a manager of its own")
    _, track, _, library, _ = holding_arguments(tmp_path)
    events, config = free_endpoint(), tmp_path / "a $config 100%.toml"

    def configure(name):
        config.write_text(
            f'events = "{events}"\nlibrary = "{library}"\n'
            f'sensors = [{{ source = "{track}", name = "{name}", loop = true }}]'
        )

    configure("first")
    gestured("service", "install", "--user", "--config", config, "--root", "/")
    (quicker := home / "systemd/user/gestured.service.d").mkdir()
    (quicker / "test.conf").write_text("[Service]\nWatchdogSec=8\nStandardOutput=null")
    script = Path(__file__).with_name("manager")
    with (
        subprocess.Popen(["bash", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as manager,
        Subscriber(events) as client,
    ):

        def systemctl(line):
            print(line, file=manager.stdin, flush=True)
            lines = []
            while not (answer := manager.stdout.readline()).startswith("done"):
                assert answer, "the manager has gone"
                lines.append(answer.strip())
            assert answer.strip() == "done 0", lines
            return lines

        def next_event(phase):
            while (event := client.poll(60)).phase != phase:
                pass
            return event

        def stays_stopped():
            """The subscriber connects again by itself."""
            wait_for(lambda: systemctl("show gestured-ports -P ActiveState") == ["active"])
            time.sleep(0.5)
            return systemctl("show gestured -P ActiveState") == ["inactive"]

        systemctl("start gestured.socket")  # as at boot
        with squatter(events) as successes:
            assert stays_stopped()
            systemctl("start gestured")
            assert Control().status()["state"] == "ok", "it is ready when systemd says so"
            runs = {next_event("begin").run}
            systemctl("kill --kill-whom=main --signal=SIGSTOP gestured")
            wait_for(lambda: systemctl("show gestured -P NRestarts") == ["1"], 30)
            runs.add(next_event("begin").run)
            systemctl("restart gestured")
            runs.add(next_event("begin").run)
            assert len(runs) == 3
            configure("second")
            systemctl("reload gestured")
            while next_event("begin").sensor != "second":
                pass
            systemctl("stop gestured")
            assert next_event("end").reason == "shutdown"
            assert sorted(systemctl("show gestured -P Result -P ExecMainStatus")) == ["0", "success"]
            assert stays_stopped()
            assert "gestured.socket holds it" in refusal("run", "--config", config)
        assert successes == []
        systemctl("stop gestured.socket")
        systemctl("start gestured")
        assert systemctl("show gestured.socket -P ActiveState") == ["active"], "the service brings its socket along"
        assert next_event("begin").run not in runs
