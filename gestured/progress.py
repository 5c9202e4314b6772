"""tqdm, set up for use within one process."""

import threading

from tqdm import tqdm

__all__ = ["tqdm"]

# Its own lock is shared between processes. That starts a helper process, which warns of a leak if we are killed.
tqdm.set_lock(threading.RLock())
