"""Series with a known directed graph: simulated here, or read from the feedbacks data."""

import re

import numpy as np
from scipy import signal, stats


def cyclic_network(regions, rng):
    """A stable (m, m) B: a ring, half as many random edges again, and a two-way pair per ten regions."""
    graph = np.roll(np.eye(regions, dtype=bool), 1, axis=0)
    free = np.argwhere(np.triu(~(graph | graph.T), 1))
    graph[*rng.permuted(rng.choice(free, regions // 2, replace=False), axis=1).T] = True
    graph[*rng.choice(np.argwhere(graph.T), regions // 10, replace=False).T] = True
    influences = graph * rng.uniform(0.3, 0.6, graph.shape)
    return influences * min(1, 0.8 / np.abs(np.linalg.eigvals(influences)).max())


def mix(influences, noise):
    """Solve x = B x + u for (time, m) noise."""
    return np.linalg.solve(np.eye(len(influences)) - influences, noise.T).T


def instantaneous_series(influences, lengths, rng):
    """Series that follow the model exactly, with skewed white noise."""
    return [mix(influences, rng.exponential(size=(length, len(influences)))) for length in lengths]


def bold_series(influences, length, rng, gaussian_share=0.0, tr=2.0):
    """On-off inputs, mixed by B, blurred by responses whose delay differs by region (SD 0.5 s), plus noise.

    A share of each input's variance can be Gaussian, with the same spectrum.
    """
    step, lead_in, regions = 0.25, 16, len(influences)
    stride = round(tr / step)
    on = np.zeros(((length + lead_in) * stride, regions), dtype=bool)
    for t, draw in enumerate(rng.random(on.shape)):  # on for 2.5 s and off for 10 s, on average
        on[t] = np.where(on[t - 1], draw > step / 2.5, draw < step / 10)
    phases = np.exp(2j * np.pi * rng.random((len(on) // 2 + 1, regions)))
    gaussian = np.fft.irfft(np.fft.rfft(on - on.mean(axis=0), axis=0) * phases, len(on), axis=0)
    inputs = np.sqrt(1 - gaussian_share) * on + np.sqrt(gaussian_share) * gaussian
    seconds = np.arange(0, 30, step)[:, None] - rng.normal(0, 0.5, regions)
    response = stats.gamma.pdf(seconds, 6) - stats.gamma.pdf(seconds, 16) / 6
    bold = signal.fftconvolve(mix(influences, inputs), response, axes=0)[lead_in * stride : len(on) : stride]
    return bold + 0.3 * bold.std(axis=0) * rng.normal(size=bold.shape)


def band_pass(series, tr=2.0):
    """Keep 0.01 to 0.1 Hz with an ideal filter, which leaves a short scan singular."""
    hertz = np.fft.rfftfreq(len(series), tr)[:, None]
    return np.fft.irfft(np.fft.rfft(series, axis=0) * ((hertz >= 0.01) & (hertz <= 0.1)), len(series), axis=0)


def feedback_networks(folder):
    """Yield each network's 20 series and its true graph."""
    for network in sorted((folder / "feedbacks" / "data").iterdir()):
        series = [np.loadtxt(file, skiprows=1) for file in sorted(network.iterdir())]
        text = (folder / "feedbacks" / "graphs" / f"{network.name}.ground.truth.graph.txt").read_text()
        graph = np.zeros((series[0].shape[1],) * 2, dtype=bool)
        for cause, effect in re.findall(r"X(\d+) --> X(\d+)", text):
            graph[int(effect) - 1, int(cause) - 1] = True
        yield series, graph


def abide_series(folder, site):
    """The AAL series of one site in a mirror of ABIDE."""
    series = folder / "fcp-indi/data/Projects/ABIDE_Initiative/Outputs/dparsf/filt_global/rois_aal"
    return [np.loadtxt(file) for file in sorted(series.glob(f"{site}_*.1D"))]


def orientation_f1(found, truth):
    return 2 * np.sum(found & truth) / (found.sum() + truth.sum())


def dense_series(regions, subjects, length, rng):
    """Series with no sparse graph behind them, like real ones: band-passed, and nearly Gaussian.

    Regions lie in a cube. Each shares signal with those near it, with 12 networks whose maps differ between
    subjects, and with all others.
    """
    places = rng.random((regions, 3))
    nearness = np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / 0.2)
    local = np.linalg.cholesky(nearness + 0.1 * np.eye(regions))
    maps = local @ rng.normal(size=(regions, 12))

    def signals(count):
        return band_pass(rng.standard_t(5, (length, count)))

    def scan():
        own_maps = maps + local @ rng.normal(size=maps.shape)
        return signals(regions) @ local.T + 0.2 * signals(12) @ own_maps.T + 0.6 * signals(1)

    return [scan() for _ in range(subjects)]
