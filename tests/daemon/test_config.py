from pathlib import Path

import pytest

from gestured.daemon.config import ConfigError, load_config
from tests.processes import refusal


def test_no_file_is_needed(home):
    config = load_config(None)
    assert [sensor.source for sensor in config.sensors] == ["webcam"]
    assert config.library_path == home / "gestured" / "library.db"


def test_paths_start_at_the_file_and_a_windows_editor_changes_nothing(tmp_path):
    text = 'library = "l.db"\n\n[[sensors]]\nsource = "a.mp4"\n[[sensors]]\nsource = "webcam:2"\n'
    (tmp_path / "c.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    config = load_config(tmp_path / "c.toml")
    assert config.library_path == tmp_path / "l.db"
    assert [Path(sensor.source) for sensor in config.sensors] == [tmp_path / "a.mp4", Path("webcam:2")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'libary = "x"', "libary"),
        (b'[[sensors]]\nsource = "webcam"\nlop = true', "lop"),
        (b'sensors = [{ source = "k4a", depth_mode = "wide" }]', "wide.*depth_mode"),
        (b"library = 3", "library"),
        (b'pipelines = ["skelton"]', "skelton"),
        (b"sensors = []", "sensors"),
        (b"\nlibrary = x", "line 2"),
        (b"\xff\xfel\0", "UTF-8"),
        (b"a = " + b"[" * 5000, "c.toml"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(tmp_path, content, cause):
    (tmp_path / "c.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        load_config(tmp_path / "c.toml")


def test_the_daemon_reports_it_in_one_line(tmp_path):
    (tmp_path / "c.toml").write_text("colour = true")
    assert "colour" in refusal("run", "--config", tmp_path / "c.toml")
    assert "No such file" in refusal("run", "--config", tmp_path / "absent.toml")
