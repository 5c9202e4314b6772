import os

from gestured.cli.main import ONE_THREAD

os.environ |= ONE_THREAD  # as the commands do, before NumPy loads
