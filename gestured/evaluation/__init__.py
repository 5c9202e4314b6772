"""Measuring a vocabulary on labelled recordings."""
