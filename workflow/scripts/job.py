"""What every script shares: its log, and how it fails."""

import gc
import os
import resource
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from fmridx.errors import InputError
from fmridx.runner.logs import DONE, FAILED, RELAYED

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
    """Progress, warnings and errors go to the job's log, and from there or directly to the terminal."""
    job, start = sys.modules["__main__"].snakemake, time.perf_counter()
    log = Path(job.log[0]).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115  (open until the process ends)
    sys.stderr = log if os.getenv(RELAYED) else _Tee(sys.stderr, log)  # type: ignore[assignment]
    warnings.formatwarning = lambda message, *_: f"Warning: {message}\n"  # type: ignore[assignment]
    gc.freeze()  # spares the collector the imported libraries, during the job and at its exit
    try:
        main(job)
    except InputError as error:
        sys.exit(f"\n{FAILED}{error}\n")
    except KeyboardInterrupt:
        sys.exit(f"\n{FAILED}It was interrupted. Repeat the command to go on.\n")
    except Exception as error:
        sys.exit(f"\n{FAILED}{type(error).__name__}: {error}\n{traceback.format_exc()}\nThe log is {job.log[0]}.\n")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds, asked = time.perf_counter() - start, job.resources.get("mem_mb")
    print(f"{DONE}{seconds:.1f} s on {job.threads} threads, using {peak:.0f} of {asked} MB.", file=log)
    gc.freeze()  # and the libraries that the job imported
