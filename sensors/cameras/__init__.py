"""One file for each kind of camera, with its settings and its `doctor` checks."""
