"""The start of every new interpreter: `python -m gestured.daemon.process ROLE CHANNEL SUPERVISOR`."""

import socket
import sys

from gestured.daemon.process.roles import run_role
from gestured.sensors.process.channel import Channel

if __name__ == "__main__":
    run_role(sys.argv[1], Channel(socket.socket(fileno=int(sys.argv[2]))), int(sys.argv[3]))
