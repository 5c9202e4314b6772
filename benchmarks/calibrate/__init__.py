"""Fitting the matcher's calibration. docs/benchmarks.md has the method."""
