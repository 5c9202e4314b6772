"""What an Azure Kinect's frame costs to register: `python -m benchmarks.registration`."""

import timeit

from benchmarks.setting import DATA, one_core
from gestured.sensors.cameras.azure_kinect import library
from gestured.sensors.cameras.depth_registration import Registration

if __name__ == "__main__":
    one_core()
    with library().PyK4APlayback(DATA / "devices/azure-kinect.mkv") as playback:
        depth = playback.get_next_capture().depth
        register = Registration(playback.calibration, depth.shape, (720, 1280))
        milliseconds = 10 * timeit.timeit(lambda: register(depth), number=100)
        print(f"{depth.shape} to {register(depth).shape}: {milliseconds:.2f} ms")
