"""What every script shares: its log, and how it fails."""

import resource
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from fmridx.errors import InputError

Job = Any  # the `snakemake` object that Snakemake gives a script


class _Tee:
    def __init__(self, *streams: TextIO) -> None:
        self.streams = streams

    def write(self, text: str) -> None:
        for stream in self.streams:
            stream.write(text)

    def flush(self) -> None:
        for stream in self.streams:
            stream.flush()


def execute(main: Callable[[Job], None]) -> None:
    """Progress, warnings and errors go to both the terminal and the job's log."""
    job, start = sys.modules["__main__"].snakemake, time.perf_counter()
    log = Path(job.log[0]).open("w", encoding="utf-8")  # noqa: SIM115  (open until the process ends)
    sys.stderr = _Tee(sys.stderr, log)  # type: ignore[assignment]
    try:
        main(job)
    except InputError as error:
        sys.exit(f"\nfmridx: {error}\n")
    except Exception:
        sys.exit(f"{traceback.format_exc()}\nfmridx: {job.rule} failed. Its log is {job.log[0]}.\n")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds, asked = time.perf_counter() - start, job.resources.get("mem_mb")
    print(f"Done in {seconds:.1f} s on {job.threads} threads, using {peak:.0f} of {asked} MB.", file=log, flush=True)
