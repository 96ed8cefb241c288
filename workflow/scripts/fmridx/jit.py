"""The decorator for compiled hot loops."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "forceinline": True,  # else a fresh compilation and a cached one call differently rounded copies of a helper
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and cache beside the code or, in a read-only install, in the user's cache.

    numba notices edits to the kernel's own file only, so a kernel calls no kernel of another file.
    """
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write a cache
        return njit(**_OPTIONS)(function)
