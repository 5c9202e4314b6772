"""The web page for aiming the camera and teaching gestures, and the client process that serves it."""
