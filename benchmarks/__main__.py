"""Every benchmark, one after the other: `python -m benchmarks`. It takes about two hours."""

import subprocess
import sys

NAMES = "daemon commands transport tracker rgbd registration search spotting suites faults"

for name in NAMES.split():
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
