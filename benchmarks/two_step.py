"""The two-step fit: speed at real and larger sizes, and how well it finds directions."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from benchmarks.measure import NoData, Row, peak_megabytes, released, timed, unpacked
from fmridx.features.two_step.estimator import TwoStep
from fmridx.features.two_step.graph import directed_graph
from fmridx.features.two_step.scans import checked_scans
from tests.two_step import networks

STAGE = "two-step fit"
RELEASED_FIT = """
import timeit, numpy, fmridx
series = list(numpy.load("nyu.npz").values())
fmridx.TwoStep().fit([one[:, :6] for one in series[:4]])
print(timeit.timeit(lambda: fmridx.TwoStep().fit(series), number=1))
"""


def _compile() -> None:
    TwoStep().fit(_simulate(regions=6, subjects=4, length=100)[0])


def _simulate(
    regions: int, subjects: int, length: int, gaussian_share: float = 0.0
) -> tuple[list[np.ndarray], np.ndarray]:
    rng = np.random.default_rng(0)
    influences = networks.cyclic_network(regions, rng)
    return [networks.bold_series(influences, length, rng, gaussian_share) for _ in range(subjects)], influences != 0


def _row(series: list[np.ndarray], source: str, truth: np.ndarray | None = None) -> Row:
    _compile()
    seconds, model = timed(lambda: TwoStep().fit(series))
    length, regions = round(np.median([len(one) for one in series])), series[0].shape[1]
    note = f"{model.n_iter_} evaluations" + ("" if model.converged_ else ", not converged")
    if truth is not None:
        note += f"; orientation F1 {networks.orientation_f1(model.graph_, truth):.2f}"
    return Row(
        STAGE, f"{source}, {len(series)} subjects x {regions} regions x {length} time points", seconds, note=note
    )


def _simulated_row(regions: int, subjects: int, length: int) -> Row:
    series, truth = _simulate(regions, subjects, length)
    return _row(series, "simulated", truth)


def _serial_row(series: list[np.ndarray], source: str) -> Row:
    """With the share of the fit's processor time that is not handed to the threads."""
    _compile()
    handed = 0.0

    def counting_map(work: Callable, *arguments: Iterable) -> Iterator:
        nonlocal handed
        for one in zip(*arguments, strict=True):
            start = time.process_time()
            result = work(*one)
            handed += time.process_time() - start
            yield result

    start = time.process_time()
    with patch("fmridx.features.two_step.estimator.parallel", lambda: nullcontext(counting_map)):
        row = _row(series, source)
    row.note += f"; {1 - handed / (time.process_time() - start):.0%} serial"
    return row


def nyu() -> Row:
    series = networks.abide_series(unpacked(), "NYU")
    row, root = _serial_row(series, "real NYU"), released()
    np.savez(root / "nyu.npz", *series)
    environment = os.environ | {"PYTHONPATH": str(root / "workflow/scripts")}
    printed = subprocess.check_output([sys.executable, "-c", RELEASED_FIT], cwd=root, env=environment)
    return replace(row, alternative="version 0.1.0", alternative_seconds=float(printed), target=2)


def pooled_abide() -> Row:
    series = [one for one in networks.abide_series(unpacked(), "*") if np.ptp(one, axis=0).any()]
    return _serial_row(series, "real ABIDE")


def nyu_halves() -> Row:
    series = networks.abide_series(unpacked(), "NYU")
    halves = [checked_scans(series[first::2]) for first in (0, 1)]
    _compile()
    seconds, (one, other) = timed(lambda: [directed_graph(half, map) for half in halves])
    pairs, directions = networks.orientation_f1(one | one.T, other | other.T), networks.orientation_f1(one, other)
    note = f"they agree with an F1 of {pairs:.2f} on pairs, and {directions:.2f} on directions"
    return Row("`graph_` alone", "real NYU, two halves of 92 subjects", seconds, note=note)


def dense_400_regions() -> Row:
    return _row(networks.dense_series(400, 100, 180, np.random.default_rng(0)), "simulated, dense")


def time_points_1000() -> Row:
    return _simulated_row(regions=116, subjects=12, length=1000)


def directions() -> Row:
    """Inputs that are 75% Gaussian leave the series about as close to Gaussian as ABIDE's."""
    series, truth = _simulate(regions=100, subjects=40, length=200, gaussian_share=0.75)
    return _row(series, "simulated, nearly Gaussian", truth)


def directions_band_passed() -> Row:
    series, truth = _simulate(regions=100, subjects=40, length=200, gaussian_share=0.75)
    return _row([networks.band_pass(one) for one in series], "simulated, nearly Gaussian, band-passed", truth)


def feedbacks() -> list[Row]:
    """The graph's constants were chosen on files 1-10."""
    cohorts, truths = zip(*networks.feedback_networks(unpacked()), strict=True)
    _compile()

    def row(first: int) -> Row:
        seconds, graphs = timed(lambda: [TwoStep().fit(series[first : first + 10]).graph_ for series in cohorts])
        note = f"orientation F1 {np.mean(list(map(networks.orientation_f1, graphs, truths))):.2f}"
        return Row(STAGE, f"feedbacks (simulated), 18 networks, files {first + 1}-{first + 10}", seconds, note=note)

    return [row(0), row(10)]


def feedbacks_against_lingam() -> Row:
    """Files 11-20, which played no part in choosing the graph's constants."""
    try:
        from lingam import MultiGroupDirectLiNGAM
    except ImportError as error:
        raise NoData("lingam is not installed") from error

    def lingam_graph(series: list[np.ndarray]) -> np.ndarray:
        """Edges that most subjects have."""
        fit = MultiGroupDirectLiNGAM().fit([(one - one.mean(axis=0)) / one.std(axis=0) for one in series])
        return np.mean(np.array(fit.adjacency_matrices_) != 0, axis=0) > 0.5

    cohorts, truths = zip(*networks.feedback_networks(unpacked()), strict=True)
    _compile()
    seconds, ours = timed(lambda: [TwoStep().fit(series[10:]).graph_ for series in cohorts])
    megabytes = peak_megabytes()
    their_seconds, theirs = timed(lambda: [lingam_graph(series[10:]) for series in cohorts])
    our_f1, their_f1 = (np.mean(list(map(networks.orientation_f1, found, truths))) for found in (ours, theirs))
    return Row(
        STAGE,
        "feedbacks (simulated), 18 networks x 10 subjects",
        seconds,
        "lingam MultiGroupDirectLiNGAM",
        their_seconds,
        target=1,
        note=f"orientation F1 {our_f1:.2f} against {their_f1:.2f}",
        megabytes=megabytes,
    )


CASES = [
    nyu,
    pooled_abide,
    nyu_halves,
    dense_400_regions,
    time_points_1000,
    directions,
    directions_band_passed,
    feedbacks,
    feedbacks_against_lingam,
]
