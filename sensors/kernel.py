"""How inner loops are compiled."""

from collections.abc import Callable
from typing import cast

import numba

# All of fastmath but its promise that there is no NaN or infinity: both carry meaning here.
_VECTORISABLE = {"reassoc", "contract", "nsz", "arcp"}


def kernel[Function: Callable[..., object]](*signatures: str) -> Callable[[Function], Function]:
    """Compile on import and cache, so that no frame ever waits for the compiler.

    Numba's cache watches only a kernel's own file: kernels call no kernel, and read no constant, of another file
    that may change.
    """
    compiler = numba.njit(list(signatures), cache=True, nogil=True, fastmath=_VECTORISABLE, error_model="numpy")
    return cast(Callable[[Function], Function], compiler)
