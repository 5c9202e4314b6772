"""`gestured run`."""

import logging
import os
from argparse import Namespace

from msgspec.structs import replace

from gestured.client import default_events, own_control
from gestured.daemon.config import SensorConfig, load_config
from gestured.daemon.supervisor import run_daemon


def run(args: Namespace) -> None:
    config = load_config(args.config)
    sensors = tuple(map(SensorConfig, args.source)) if args.source else config.sensors
    if args.depth:
        if len(sensors) > 1:
            args.usage_error("--depth goes with a single source")
        sensors = (replace(sensors[0], depth=str(args.depth)),)
    config = replace(
        config,
        sensors=tuple(replace(sensor, loop=sensor.loop or args.loop) for sensor in sensors),
        library=str(args.library) if args.library else config.library,
        pipelines=config.with_pipelines(args.pipelines).pipelines,
    )
    logging.basicConfig(level=logging.INFO, format="gestured: %(message)s")
    run_daemon(
        config,
        events=args.events or os.environ.get("GESTURED_EVENTS") or config.events or default_events(),
        control=args.control or os.environ.get("GESTURED_CONTROL") or config.control or own_control(),
    )
