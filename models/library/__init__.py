"""Gestures, their settings, and the files that store them."""
