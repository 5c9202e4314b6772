import json
import os
import re
import signal
import subprocess
import sys

import pytest

from gestured.sensors.simulation.performer import Performer
from tests.harness import saved, shown, taught
from tests.processes import COMMAND, commands, gestured, refusal


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_library_is_built_and_used_with_no_daemon(tmp_path):
    library, other = ("--library", tmp_path / "a.db"), ("--library", tmp_path / "b.db")
    take = saved(shown("wave"), tmp_path / "wave.npz")
    assert "as a motion" in gestured("enroll", "wave", "--from", take, *library).stdout
    assert "very like 'wave'" in gestured("enroll", "again", "--from", take, *library).stdout
    gestured("remove", "again", *library)
    gestured("rename", "wave", "Hallo Ä", *library)
    gestured("set", "Hallo Ä", "--either-hand", *library)
    gestured("export", tmp_path / "out.json", *library)
    assert (tmp_path / "out.json").stat().st_mode & 0o077 == 0
    gestured("import", tmp_path / "out.json", *other)
    assert gestured("list", *other).stdout.splitlines()[1].startswith("Hallo Ä  motion  1")

    stream = saved(shown("wave", seed=4, other_hand=True), tmp_path / "stream.npz")
    (event,) = lines(gestured("recognize", stream, "--json", *other))
    assert (event["gesture"], event["side"], event["file"]) == ("Hallo Ä", "left", str(stream))


def test_bad_input_gets_one_line_and_leaves_the_library_alone(tmp_path):
    path = tmp_path / "a.db"
    taught("wave", library=path)
    before, still = path.read_bytes(), saved(Performer().rest(3), tmp_path / "still.npz")
    for arguments, cause in (
        (("enroll", "a/b", "--from", still), "'/'"),
        (("enroll", "a", "--from", still), "neither a movement nor a distinct pose"),
        (("enroll", "a", "--from", tmp_path / "absent.mp4"), "does not exist"),
        (("enroll", "a", "--from", still, "--start", 9), "outside"),
        (("recognize", path), "no video"),
        (("recognize", still, "--pipelines", "magic"), "magic"),
        (("remove", "bow"), "no gesture named 'bow'"),
        (("set", "wave", "--sensitivity", "nan"), "sensitivity"),
        (("import", still), "not JSON"),
        (("import", tmp_path / "absent.json"), "No such file"),
        (("export", path), "would overwrite"),
    ):
        assert cause in refusal(*arguments, "--library", path)
    assert path.read_bytes() == before
    assert "does not exist" in refusal("list", "--library", tmp_path / "typo.db")
    assert "gestured run" in refusal("status")


@pytest.mark.parametrize("arguments", [(), ("dance",), ("enroll",), ("enroll", "a", "--library", "x"), ("set", "a")])
def test_wrong_usage_exits_2(arguments):
    assert "usage:" in gestured(*arguments, status=2).stderr


def test_the_commands_drive_a_running_daemon(start, tmp_path, monkeypatch):
    daemon = start("--source", saved(Performer(1).rest(1.5).perform("swipe").rest(1), tmp_path / "cam.npz"), "--loop")
    monkeypatch.setenv("GESTURED_CONTROL", daemon.control)
    done = gestured("enroll", "swipe")
    assert "keep still" in done.stderr
    assert "Go ahead" in done.stderr
    assert "as a motion" in done.stdout
    gestured("enroll", "stop", "--from", saved(shown("stop"), tmp_path / "stop.npz"))
    assert [gesture["kind"] for gesture in lines(gestured("list", "--json"))[0]["gestures"]] == ["motion", "pose"]
    assert commands(lines(gestured("recognize", tmp_path / "stop.npz", "--json"))) == ["stop"]
    assert "state:    ok" in gestured("status").stdout
    assert lines(gestured("status", "--json"))[0]["sensors"]["cam"]["fps"] > 15

    with subprocess.Popen([COMMAND, "watch", "--json"], stdout=subprocess.PIPE) as watch:
        assert json.loads(watch.stdout.readline())["gesture"] == "swipe"
        watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0


def test_quick_commands_load_nothing_heavy():
    script = "import sys, gestured.cli.main, gestured.cli.library, gestured.cli.observe, gestured.daemon.config\n"
    loaded = subprocess.check_output([sys.executable, "-c", script + "print(*sys.modules)"], text=True).split()
    assert not {"numpy", "numba", "cv2", "av"} & set(loaded)


def test_the_demo_hears_what_was_taught(home):
    done = gestured("demo", "--json")
    assert "simulated" in done.stderr
    assert re.findall(r"makes '(\w+)'", done.stderr) == ["swipe", "wave", "clap", "stop", "wave"]
    assert commands(lines(done)) == ["swipe", "wave", "stop", "wave"]
    assert not list(home.iterdir()), "the user's own library is not touched"


def test_compiling_shows_progress_and_the_cache_shows_none(tmp_path):
    code = "from gestured.cli.compiling import *\nwith compiler_progress(): import gestured.sensors.hand_geometry"
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.run([sys.executable, "-c", code], env=env, capture_output=True) for _ in range(2))
    assert re.search(rb"Compiling.* [1-9]\d* functions", first.stderr)
    assert (second.returncode, second.stderr) == (0, b"")


def test_a_file_in_a_forbidden_folder_is_not_taken_for_an_absent_one(home):
    """An unread configuration would lose its zone, and an unread library all its gestures."""
    (folder := home / "gestured").mkdir(mode=0)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    elsewhere = {"XDG_CONFIG_HOME": str(home / "elsewhere")}
    for arguments, env, file in (
        (["run"], {}, "gestured.toml"),
        (["run"], elsewhere, "library.db"),
        (["list"], elsewhere, "library.db"),
        (["enroll", "a", "--from", folder / "a.npz", "--library", home / "b.db"], elsewhere, "a.npz"),
    ):
        command = [*as_user, COMMAND, *arguments]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=30)
        assert done.returncode == 1
        assert done.stderr.endswith(f"gestured: cannot reach {folder / file}: Permission denied\n")
