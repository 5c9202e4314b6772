"""A simulated performer, and the renderer that shows it to a simulated camera."""
