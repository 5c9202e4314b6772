"""MediaPipe's own solutions, run by benchmarks/peers.py in their own environment: `mediapipe_peer.py TASK IN OUT`.

IN is a .npy file of RGB pictures, and the result is saved to OUT.
"""

import sys
import time

import numpy as np
from mediapipe.python.solutions import hands, holistic, selfie_segmentation


def timed(solution, pictures, count_hands):
    """CPU seconds, and the hands found in all pictures."""
    with solution:
        solution.process(pictures[0])  # loads its models
        started = time.process_time()
        found = sum(count_hands(solution.process(picture)) for picture in pictures)
        return time.process_time() - started, found


def time_holistic(pictures):
    return timed(holistic.Holistic(), pictures, lambda r: bool(r.left_hand_landmarks) + bool(r.right_hand_landmarks))


def time_hands(pictures):
    return timed(hands.Hands(), pictures, lambda r: len(r.multi_hand_landmarks or ()))


def outline(pictures):
    """Whether each pixel belongs to a person."""
    with selfie_segmentation.SelfieSegmentation(1) as solution:
        return [solution.process(picture).segmentation_mask > 0.5 for picture in pictures]


TASKS = {"holistic": time_holistic, "hands": time_hands, "outline": outline}

if __name__ == "__main__":
    task, source, target = sys.argv[1:]
    np.save(target, TASKS[task](np.load(source)))
