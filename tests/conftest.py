"""Fixtures for the real data, which lie outside the repository. Tests that need them skip without."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
REAL_DATA = Path(os.environ.get("FMRIDX_TEST_DATA", ROOT.parent / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip(f"no real data at {REAL_DATA}; set FMRIDX_TEST_DATA")
    return REAL_DATA


@pytest.fixture(scope="session")
def unpacked(real_data, request):
    """A folder with `fcp-indi` (a mirror with the two-step paper's subjects) and `feedbacks`."""
    folder = request.config.cache.mkdir("real-data")
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["bash", real_data / "unpack", folder], check=True)
    return folder
