"""Threads and progress. Work is cut into fixed pieces, so no result depends on the thread count."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy  # noqa: F401  (loads the BLAS whose limit is read below)
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

T = TypeVar("T")
Map = Callable[..., Iterator[Any]]


@contextmanager
def parallel() -> Iterator[Map]:
    """Yield an ordered, lazy `map` over as many threads as BLAS may use; BLAS itself gets one meanwhile.

    OMP_NUM_THREADS (which Snakemake sets for each job) and threadpoolctl therefore both limit it,
    and a nested `parallel` is serial.
    """
    blas = ThreadpoolController().select(user_api="blas")
    fallback = int(os.environ.get("OMP_NUM_THREADS", 1))
    threads = min((library["num_threads"] for library in blas.info()), default=fallback)
    if threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(threads)
    with blas.limit(limits=1):
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)


def by_rows(threaded: Map, work: Callable[[slice], T], count: int, size: int = 2048) -> list[T]:
    """Call `work` on each run of `size` of the `count` rows, and wait for all the results."""
    return list(threaded(work, [slice(start, min(start + size, count)) for start in range(0, count, size)]))


def progress(items: Iterable[T] | None, what: str, total: int | None = None) -> tqdm:
    """A progress bar that appears only once the work has proved long."""
    return tqdm(items, desc=what, total=total, delay=10, mininterval=5)
