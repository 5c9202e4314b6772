"""A simulated robot that drives while a pose is held, and turns round on another gesture.

    python controller.py [--drive open_palm] [--turn victory]    # `gestured starter` adds those two

It stops when the hold ends, for whatever reason: also when the daemon dies. That is still no emergency stop.
"""

import argparse
import asyncio
from contextlib import suppress

from gestured.client import AsyncSubscriber

STEP_S = 0.05


class Robot:
    def __init__(self):
        self.position_m, self.heading, self.speed = 0.0, 1, 0.0

    def drive(self, speed, why):
        self.speed = speed
        print(f"{'driving' if speed else 'stopped'} at {self.position_m:.2f} m: {why}", flush=True)

    def turn(self, why):
        self.heading *= -1
        print(f"turned round at {self.position_m:.2f} m: {why}", flush=True)

    async def run(self):
        while True:
            await asyncio.sleep(STEP_S)
            self.position_m += self.heading * self.speed * STEP_S


async def control(robot, drive, turn):
    def report(notice):
        print(f"daemon: {notice.kind}", flush=True)

    async with AsyncSubscriber(gestures=[drive, turn], on_notice=report) as gestures:
        async for event in gestures:
            if event.gesture == turn and event.phase in ("trigger", "begin"):
                robot.turn(turn)
            elif event.gesture == drive and event.phase == "begin":
                robot.drive(0.3, drive)
            elif event.gesture == drive and event.phase == "end":
                robot.drive(0.0, event.reason)


async def main(names):
    robot = Robot()
    await asyncio.gather(robot.run(), control(robot, names.drive, names.turn))


parser = argparse.ArgumentParser()
parser.add_argument("--drive", default="open_palm", metavar="POSE")
parser.add_argument("--turn", default="victory", metavar="GESTURE")
with suppress(KeyboardInterrupt):
    asyncio.run(main(parser.parse_args()))
