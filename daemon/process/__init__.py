"""Starting child processes, talking to them, and keeping them running."""
