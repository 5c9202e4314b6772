"""The manual's snippets and commands, as they stand in it."""

import re
import shlex
import subprocess
import sys

import pytest

from gestured.cli.main import _parser
from gestured.daemon.config import load_config
from gestured.sensors.performer import Performer
from tests.harness import ROOT, saved, shown, taught

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def test_every_command_is_understood():
    lines = [
        shlex.split(line.removeprefix("sudo "), comments=True) for block in blocks("sh") for line in block.splitlines()
    ]
    handlers = {_parser().parse_args(words[1:]).handler for words in lines if words[:1] == ["gestured"]}
    assert len(handlers) > 6


def test_every_configuration_loads_and_the_reference_shows_the_defaults(tmp_path):
    for block in blocks("toml"):
        (tmp_path / "c.toml").write_text(block)
        config, default = load_config(tmp_path / "c.toml"), load_config(None)
        for field in ("sensors", "pipelines", "operator", "skeleton", "hands", "signs", "alstf"):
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
