import os

# Before NumPy loads: a pool of threads on one core only spins.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
