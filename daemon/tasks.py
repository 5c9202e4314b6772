"""Racing coroutines."""

import asyncio
from collections.abc import Awaitable


async def first_of[Result](*runners: Awaitable[Result]) -> Result:
    """The outcome of whichever ends first. The others are cancelled, and have cleaned up when this returns."""
    tasks = [asyncio.ensure_future(runner) for runner in runners]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
