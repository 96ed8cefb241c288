"""What every benchmark shares: a row of the table, a stopwatch, and the real data.

A topic module has `CASES`, a list of functions without arguments that each return a `Row` or a list of them.
The runner calls each in a fresh process with one thread, and adds that process's peak memory to the row.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
RUNS = Path(tempfile.gettempdir()) / "fmridx-benchmark-runs"
RELEASE = "02025e4"  # version 0.1.0
REAL_DATA = Path(os.environ.get("FMRIDX_TEST_DATA", ROOT.parent / "shared" / "data"))


@dataclass
class Row:
    stage: str
    data: str  # the input's size, and whether it is real or simulated
    seconds: float
    alternative: str = ""
    alternative_seconds: float | None = None
    target: float | None = None  # the least acceptable ratio of the alternative's time to ours
    note: str = ""
    megabytes: float | None = None  # set it before running a greedy alternative; else the runner does


class NoData(Exception):
    """The case needs data or a package that is not here, and is skipped."""


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def peak_megabytes() -> float:
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def real_data() -> Path:
    if not REAL_DATA.is_dir():
        raise NoData(f"no real data at {REAL_DATA}; set FMRIDX_TEST_DATA")
    return REAL_DATA


def unpacked() -> Path:
    """A folder with `fcp-indi` (a mirror of ABIDE) and `feedbacks`."""
    folder = Path(tempfile.gettempdir()) / "fmridx-benchmark-data"
    subprocess.run(["bash", real_data() / "unpack", folder, "all"], check=True)
    return folder


def released() -> Path:
    """A copy of the project as it was at `RELEASE`."""
    folder = RUNS / RELEASE
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder
