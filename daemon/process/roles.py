"""The daemon's child processes. docs/architecture.md says what each does."""

from gestured.sensors.process.start import Role

_SERVERS = {
    "sensor": "gestured.daemon.sensor:Sensor",
    "worker": "gestured.daemon.worker:Worker",
    "launcher": "gestured.daemon.process.launcher:Launcher",
    "control": "gestured.daemon.control.gateway:Gateway",
    "library": "gestured.daemon.control.library:LibraryServer",
    "analysis": "gestured.daemon.control.analysis:AnalysisServer",
}
ROLES = {name: Role(name, server) for name, server in _SERVERS.items()}
