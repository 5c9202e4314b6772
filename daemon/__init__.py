"""The service: supervisor, rings, workers, sockets and configuration."""
