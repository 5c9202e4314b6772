"""The TOML configuration. Every key has a default, and an unknown key is an error."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec

from gestured.pipelines.options import Options
from gestured.sensors.errors import GesturedError
from gestured.sensors.paths import exists, located_path
from gestured.sensors.registry import DEVICES
from gestured.sensors.settings import Source, Text, with_camera_settings

_MAX_BYTES = 1 << 20


class ConfigError(GesturedError):
    code = "bad_config"


class Config(Options, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Unset endpoints are left to the command line, whose defaults the clients share."""

    sensors: Annotated[tuple[Source, ...], msgspec.Meta(min_length=1)] = (Source("webcam"),)
    library: Text | None = None
    models: Text | None = None
    events: Text | None = None
    control: Text | None = None
    remote_events: Text | None = None
    remote_control: Text | None = None
    keys: Text | None = None

    def named_sensors(self) -> dict[str, Source]:
        named, uses = {}, Counter[str]()
        for source in self.sensors:
            uses[name := source.label] += 1
            if uses[name] > 1 and (source.name or source.kind in DEVICES):
                raise ConfigError(f"there are two sensors named '{name}'")
            named[name if uses[name] == 1 else f"{name}-{uses[name]}"] = source
        return named

    @property
    def keys_path(self) -> Path:
        return Path(self.keys) if self.keys else _xdg("XDG_CONFIG_HOME", ".config") / "keys"

    @property
    def library_path(self) -> Path:
        if self.library:
            return Path(self.library)
        return Path(os.environ.get("STATE_DIRECTORY") or _xdg("XDG_DATA_HOME", ".local/share")) / "library.db"


def load_config(path: Path | None) -> Config:
    """Without a path: the user's file if there is one, or else the defaults."""
    if path is None:
        path = _xdg("XDG_CONFIG_HOME", ".config") / "gestured.toml"
        if not exists(path, ConfigError):
            return Config()
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_BYTES + 1)
        if len(text) > _MAX_BYTES:
            raise ConfigError(f"{path}: a configuration may not be larger than 1 MiB")
        tables = msgspec.toml.decode(text)
        if isinstance(sensors := tables.get("sensors"), list):
            tables["sensors"] = [with_camera_settings(each) if isinstance(each, dict) else each for each in sensors]
        config = msgspec.convert(tables, Config)
    except OSError as error:
        raise ConfigError(f"cannot read the configuration {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: a configuration must be UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {str(error).replace('$.', '')}") from None

    def beside(name: str | None) -> str | None:
        return name and str(located_path(name, path.parent))

    if models := beside(config.models):
        os.environ.setdefault("GESTURED_MODELS", models)  # so it reaches the workers too
    sensors, keys = tuple(sensor.located(path.parent) for sensor in config.sensors), beside(config.keys or "keys")
    return msgspec.structs.replace(config, sensors=sensors, library=beside(config.library), models=models, keys=keys)


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "gestured"
