"""A simulated robot that drives while `open_palm` is held, and turns round on `victory`. `gestured starter` adds both.

It stops when the hold ends, for whatever reason: also when the daemon dies. That is still no emergency stop.
"""

import asyncio

from gestured.client import AsyncSubscriber

STEP_S = 0.05


class Robot:
    def __init__(self):
        self.position_m, self.heading, self.speed = 0.0, 1, 0.0

    def drive(self, speed, why):
        self.speed = speed
        print(f"{'driving' if speed else 'stopped'} at {self.position_m:.2f} m: {why}", flush=True)

    async def run(self):
        while True:
            await asyncio.sleep(STEP_S)
            self.position_m += self.heading * self.speed * STEP_S


async def control(robot):
    def report(notice):
        print(f"daemon: {notice.kind}", flush=True)

    async with AsyncSubscriber(gestures=["open_palm", "victory"], on_notice=report) as gestures:
        async for event in gestures:
            match event.gesture, event.phase:
                case "open_palm", "begin":
                    robot.drive(0.3, "open palm")
                case "open_palm", "end":
                    robot.drive(0.0, event.reason)
                case "victory", "begin":
                    robot.heading *= -1


async def main():
    robot = Robot()
    await asyncio.gather(robot.run(), control(robot))


asyncio.run(main())
