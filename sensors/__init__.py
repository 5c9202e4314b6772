"""Frames, and the cameras and recordings that give them."""
