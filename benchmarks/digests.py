"""How often digests find a changed copy of a scan, how often they match unrelated scans, and how long they take.

Run `python -m benchmarks.digests [FILE...]`. Any files are real series, one row a time point.
"""

import sys
import time

import numpy as np

from fmridx.digests import repeated_scans, same_scans, series_digest
from fmridx.sources.reading.matrices import read_series
from fmridx.sources.simulating import brain

COPIES = 200
STEPS = (0.01, 0.1, 0.3)  # to which a copy is rounded, in standard deviations


def simulated(count: int, regions: int, length: int, rng: np.random.Generator) -> list[np.ndarray]:
    return [brain.draw_series(brain.draw_person(0, 1, "none", rng), regions, length, 0, rng) for _ in range(count)]


def report(name: str, runs: list[np.ndarray], rng: np.random.Generator) -> None:
    """Each copy also has its regions reordered and rescaled, and lacks its first five volumes."""
    digests = np.array([series_digest(run) for run in runs])
    start = time.process_time()
    matches = len(repeated_scans(digests))
    print(f"{name}: {matches} matches among {len(runs):,} scans, in {time.process_time() - start:.1f} s")
    for step in STEPS:
        copies = [rng.permutation(run[5:] / run.std(axis=0) / step, axis=1).round() for run in runs[:COPIES]]
        found = sum(i == j for i, j in same_scans(digests[:COPIES], list(map(series_digest, copies))))
        print(f"  rounded to {step} SD: {found / len(copies):.0%} of copies found")


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    for size in ((10_000, 4, 20), (2_000, 4, 40), (10_000, 12, 150)):
        report("Simulated, {1} regions x {2} volumes".format(*size), simulated(*size, generator), generator)
    if sys.argv[1:]:
        report("Real", [read_series(path).values for path in sys.argv[1:]], generator)
