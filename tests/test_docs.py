"""The manual's snippets and commands, as they stand in it."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from subprocess import PIPE, STDOUT

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from gestured.daemon.config import load_config
from gestured.sensors.registry import CAMERAS
from gestured.sensors.simulation.performer import Performer
from tests.harness import saved, shown, taught, write_video
from tests.processes import COMMAND, ROOT, gestured

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


@pytest.fixture
def desk(home, monkeypatch):
    """A user's folder with the files that the manual names. Landmark tracks stand in for videos and the webcam."""
    for folder in ("takes", "signs", "gestured"):
        (home / folder).mkdir()
    for seed, name in enumerate(("wave", "takes/wave", "takes/wave2", "signs/hello")):
        saved(shown("wave", seed), home / f"{name}.npz")
    saved(Performer().rest(12.3).perform("wave").rest(1), home / "takes/long.npz")
    saved(Performer().fidget(3), home / "takes/lunch.npz")
    saved(Performer().rest(1).perform("wave", 1.3).rest(1), home / "talk.npz")
    write_video(home / "film.mkv", np.zeros((3, 64, 64, 3), np.uint8))
    (home / "suite.csv").write_text(blocks("csv")[0].replace(".mp4", ".npz"))
    (home / "gestured/gestured.toml").write_text('sensors = [{ source = "../talk.npz", loop = true }]')
    (home / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(home)
    monkeypatch.setenv("GESTURED_EVENTS", f"ipc://{home}/events")
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("PATH", f"{Path(COMMAND).parent}:{os.environ['PATH']}")
    return home


@pytest.mark.parametrize("page", [page for page in PAGES if blocks("sh", [page])], ids=lambda page: page.name)
def test_the_commands_run_as_they_stand(desk, page):
    """But for those of other programs, and the system's files are written elsewhere."""
    script = "".join(blocks("sh", [page])).replace(".mp4", ".npz").replace("--source webcam", "--source film.mkv")
    script = script.replace("sudo gestured service install", "gestured service install --root root")
    lines = [shlex.split(line, comments=True) for line in script.splitlines() if re.match("gestured|python ex", line)]
    assert lines
    with ExitStack() as running:

        def start(words, until):
            process = running.enter_context(subprocess.Popen(words, stdout=PIPE, stderr=STDOUT, text=True))
            running.callback(process.terminate)
            assert any(until in line for line in process.stdout), words

        if ["gestured", "run"] not in lines:
            start(["gestured", "run"], "ready")
        for words in lines:
            if until := {"run": "ready", "monitor": "http://", "examples/controller.py": "turned round"}.get(words[1]):
                start(words, until)
            else:
                gestured(*words[1:])


def test_every_configuration_loads_and_the_reference_shows_the_defaults(tmp_path):
    for block in blocks("toml"):
        (tmp_path / "c.toml").write_text(block)
        config, default = load_config(tmp_path / "c.toml"), load_config(None)
        for sensor, kind in product(config.sensors, CAMERAS.values()):
            assert msgspec.convert(dict(sensor.camera_settings), kind.load().Settings) == kind.load().Settings()
        config = replace(config, sensors=tuple(replace(sensor, camera_settings=()) for sensor in config.sensors))
        for field in ("sensors", "pipelines", "mode", "operator", "skeleton", "hands", "signs", "alstf"):
            assert getattr(config, field) == getattr(default, field)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings], (
                    page.name,
                    anchor,
                )


def test_the_python_api_snippet_runs(tmp_path):
    saved(shown("wave"), tmp_path / "wave.npz")
    saved(shown("wave", 2).rest(2), tmp_path / "long.npz")
    (snippet,) = blocks("python", [ROOT / "docs/configuration.md"])
    done = subprocess.run(
        [sys.executable, "-c", snippet.replace(".mp4", ".npz")], cwd=tmp_path, capture_output=True, text=True
    )
    assert "wave trigger" in done.stdout, done.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/protocol.md"])
def test_the_subscriber_snippets_hear_a_wave(start, tmp_path, monkeypatch, page):
    taught("wave", library=tmp_path / "library.db")
    track = saved(Performer().rest(1).perform("wave", 1.5).rest(0.3), tmp_path / "cam.npz")
    daemon = start("--source", track, "--library", tmp_path / "library.db", "--loop")
    monkeypatch.setenv("GESTURED_EVENTS", daemon.events)
    monkeypatch.setenv("GESTURED_CONTROL", daemon.control)
    (snippet,) = blocks("python", [ROOT / page])
    with subprocess.Popen([sys.executable, "-uc", snippet], stdout=subprocess.PIPE, text=True) as subscriber:
        line = subscriber.stdout.readline()
        subscriber.kill()
    assert line.startswith("wave trigger")
