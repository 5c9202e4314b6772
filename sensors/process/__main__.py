"""The start of every new interpreter: `python -m gestured.sensors.process ROLE SERVER CHANNEL PARENT`."""

import socket
import sys

from gestured.sensors.process.channel import Channel
from gestured.sensors.process.start import Role, run_role

if __name__ == "__main__":
    name, server, channel, parent = sys.argv[1:]
    run_role(Role(name, server), Channel(socket.socket(fileno=int(channel))), int(parent))
