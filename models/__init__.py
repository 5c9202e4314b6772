"""What is learned or stored: the tracker's networks and the gesture library."""
