"""`gestured run`."""

import os
from argparse import Namespace
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from gestured.client import default_events, own_control
from gestured.daemon.config import Config, ConfigError, load_config
from gestured.daemon.journal import start_logging
from gestured.daemon.service import run_daemon
from gestured.sensors.addresses import is_like_address
from gestured.sensors.process.start import retitle
from gestured.sensors.settings import Source


def run(args: Namespace) -> None:
    if args.depth and len(args.source or ()) > 1:
        args.usage_error("--depth goes with a single source")
    if any(map(is_like_address, args.source or ())):
        retitle("run")  # every user can read a command line, and so a password in it
    start_logging()
    run_daemon(partial(_configured, args))


def _configured(args: Namespace) -> Config:
    config = load_config(args.config)
    sensors = tuple(map(Source, args.source)) if args.source else config.sensors
    if args.depth:
        if len(sensors) > 1:
            raise ConfigError("--depth goes with a single source")
        sensors = (replace(sensors[0], depth=str(args.depth)),)
    return replace(
        config,
        sensors=tuple(replace(sensor, loop=sensor.loop or args.loop).located(Path()) for sensor in sensors),
        library=str(args.library) if args.library else config.library,
        pipelines=config.with_pipelines(args.pipelines).pipelines,
        events=args.events or os.environ.get("GESTURED_EVENTS") or config.events or default_events(),
        control=args.control or os.environ.get("GESTURED_CONTROL") or config.control or own_control(),
    )
