"""`gestured watch` and `gestured status`."""

import time
from argparse import Namespace
from contextlib import suppress

from gestured.cli.output import describe_event, result, say, table, warn
from gestured.cli.target import daemon, events_endpoint
from gestured.client import ClientError, Subscriber


def watch(args: Namespace) -> None:
    endpoint = state = None
    problems: list[str] = []
    with suppress(ClientError):  # it may start later, at the usual endpoint
        endpoint = events_endpoint(args)
    with suppress(KeyboardInterrupt), Subscriber(endpoint) as subscriber:
        while True:
            event = subscriber.poll(0.5)
            if state != (state := subscriber.state):
                say(f"[the daemon at {subscriber.endpoint} is {state}]")
            if subscriber.heartbeat:
                warn(problem for problem in subscriber.heartbeat["problems"] if problem not in problems)
                problems = subscriber.heartbeat["problems"]
            if event and (args.json or event.phase != "hold"):
                clock = time.strftime("%H:%M:%S", time.localtime(event.time))
                result(args, vars(event), f"{clock}  {describe_event(vars(event))}")


def status(args: Namespace) -> None:
    reply = daemon(args).status()
    operator = reply["operator"]
    sensors = [
        (name, s["fps"], s["frames"], s["dropped"], *(_ms(ms) for ms in s["latency_ms"].values()), _condition(s))
        for name, s in reply["sensors"].items()
    ]
    lines = [
        f"state:    {reply['state']}",
        f"operator: {'person {person} at {sensor}'.format(**operator) if operator else 'nobody'}",
        f"gestures: {reply['gestures']} in {reply['library']}",
        f"events:   {reply['events']}",
        *(f"problem:  {problem}" for problem in reply["problems"]),
        "",
        table(("sensor", "fps", "frames", "dropped", "latency", "p99", "last frame"), sensors),
        "",
        table(("pipeline", "last frame"), [(name, _condition(p)) for name, p in reply["pipelines"].items()]),
    ]
    result(args, reply, "\n".join(lines))


def _ms(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f} ms"


def _condition(part: dict[str, float | None]) -> str:
    return str(part["error"] or ("none yet" if part["age_ms"] is None else f"{_ms(part['age_ms'])} ago"))
