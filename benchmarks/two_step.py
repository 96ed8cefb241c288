"""The two-step fit: speed at real and larger sizes, and how well it finds directions."""

import numpy as np

from benchmarks.measure import NoData, Row, peak_megabytes, timed, unpacked
from fmridx.features.two_step.estimator import TwoStep
from tests.two_step import networks

STAGE = "two-step fit"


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
    length, regions = series[0].shape
    note = f"{model.n_iter_} evaluations" + ("" if model.converged_ else ", not converged")
    if truth is not None:
        note += f"; orientation F1 {networks.orientation_f1(model.graph_, truth):.2f}"
    return Row(
        STAGE, f"{source}, {len(series)} subjects x {regions} regions x {length} time points", seconds, note=note
    )


def _simulated_row(regions: int, subjects: int, length: int) -> Row:
    series, truth = _simulate(regions, subjects, length)
    return _row(series, "simulated", truth)


def demo_size() -> Row:
    return _simulated_row(regions=12, subjects=40, length=200)


def nyu() -> Row:
    return _row(networks.abide_series(unpacked(), "NYU"), "real NYU")


def regions_200() -> Row:
    return _simulated_row(regions=200, subjects=12, length=200)


def regions_400() -> Row:
    return _simulated_row(regions=400, subjects=12, length=200)


def time_points_1000() -> Row:
    return _simulated_row(regions=116, subjects=12, length=1000)


def directions() -> Row:
    """Inputs that are 75% Gaussian leave the series about as close to Gaussian as ABIDE's."""
    series, truth = _simulate(regions=100, subjects=40, length=200, gaussian_share=0.75)
    return _row(series, "simulated, nearly Gaussian", truth)


def directions_band_passed() -> Row:
    series, truth = _simulate(regions=100, subjects=40, length=200, gaussian_share=0.75)
    return _row([networks.band_pass(one) for one in series], "simulated, nearly Gaussian, band-passed", truth)


def feedbacks() -> Row:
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


CASES = [demo_size, nyu, regions_200, regions_400, time_points_1000, directions, directions_band_passed, feedbacks]
