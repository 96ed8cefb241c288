"""Fixed pieces of work, whose results do not depend on the thread count."""

from collections.abc import Callable
from typing import TypeVar

from fmridx.threads import Map

T = TypeVar("T")


def by_rows(threaded: Map, work: Callable[[slice], T], count: int, size: int = 2048) -> list[T]:
    """Call `work` on each run of `size` rows, and wait for all the results."""
    return list(threaded(work, [slice(start, min(start + size, count)) for start in range(0, count, size)]))
