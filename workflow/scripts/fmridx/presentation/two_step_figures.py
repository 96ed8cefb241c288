"""Figures 1 to 6 of the two-step paper's results chapter."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from fmridx.presentation.brain import edge_figure
from fmridx.presentation.style import ENHANCED, REDUCED, message, new_figure

NAMES = {
    "causal_direct": "B",
    "causal_2": "B+B²",
    "causal_3": "B+B²+B³",
    "causal_total": "Total influence",
    "noise_variance": "Noise variance",
    "noise_spectrum": "Noise spectrum",
    "correlation": "Correlation",
}
CHANGES = {"enhanced": ENHANCED, "reduced": REDUCED}


def figures(
    signs: Mapping[str, np.ndarray],
    sites: list[str],
    counts: pd.DataFrame,
    edges: pd.DataFrame,
    regions: pd.DataFrame,
    seed_region: str,
) -> list[Figure]:
    edges = edges.assign(arrow=True)
    between = edges[edges["source"] != edges["target"]]
    from_seed = between[between["source"].str.startswith(seed_region)]
    seed_figure = edge_figure(from_seed, regions, f"Figure 4. Consistent influences from {seed_region}")
    if not regions["name"].str.startswith(seed_region).any():
        seed_figure = message(f"No region's name starts with {seed_region}. Set `biomarkers.seed_region`.", "Figure 4")
    return [
        _matrices(signs, sites),
        edge_figure(edges, regions, "Figure 2. Influences that differ at every site (unadjusted, not localised)"),
        _counts(counts),
        seed_figure,
        edge_figure(between[between["change"] == "enhanced"], regions, "Figure 5. Consistently enhanced influences"),
        _distances(between.dropna(subset="distance_mm")),
    ]


def _matrices(signs: Mapping[str, np.ndarray], sites: list[str]) -> Figure:
    features = list(NAMES)[:4]
    figure = new_figure(
        10, 0.9 + 2.3 * len(sites), "Figure 1. Influences that differ between the groups, unadjusted p < 0.05"
    )
    grid = figure.subplots(len(sites), len(features), squeeze=False, sharex=True, sharey=True)
    for (row, column), axes in np.ndenumerate(grid):
        matrix = signs[features[column]][row]
        extent = (0.5, len(matrix) + 0.5, len(matrix) + 0.5, 0.5)
        colours = ListedColormap([REDUCED, "#F2F2F2", ENHANCED])
        axes.imshow(matrix, cmap=colours, vmin=-1, vmax=1, interpolation="none", extent=extent)
        axes.set(
            xlabel="Source region", ylabel=f"{sites[row]}\nTarget region", title=NAMES[features[column]] * (row == 0)
        )
        axes.locator_params(integer=True)
        axes.label_outer()
    keys = [Patch(color=colour, label=f"{change} in patients") for change, colour in CHANGES.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    return figure


def _counts(counts: pd.DataFrame) -> Figure:
    figure = new_figure(9, 3.8, "Figure 3. Features that differ at every site")
    axes, places = figure.subplots(), np.arange(len(counts))
    for shift, (change, colour) in zip((-0.27, 0), CHANGES.items(), strict=True):
        axes.bar_label(axes.bar(places + shift, counts[change], 0.27, color=colour, label=change))
    chance = axes.bar(
        places + 0.27, counts["shuffled_mean"], 0.27, color="#BBBBBB", label="either, with shuffled labels (mean)"
    )
    axes.bar_label(chance, fmt="%.1f")
    axes.set_xticks(places, counts["feature"].map(NAMES))
    axes.set(ylabel="Consistent features", ylim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _distances(edges: pd.DataFrame) -> Figure:
    title = "Figure 6. Lengths of the consistent influences"
    if edges.empty:
        return message("There is no consistent influence between regions that have coordinates.", title)
    figure = new_figure(6.5, 3.8, title)
    axes, bins = figure.subplots(), np.arange(0, max(edges["distance_mm"].max(), 140) + 20, 20).tolist()
    groups = {change: part["distance_mm"] for change, part in edges.groupby("change")}
    axes.hist(
        list(groups.values()),
        bins,
        weights=[np.full(len(lengths), 1 / len(lengths)) for lengths in groups.values()],
        color=[CHANGES[change] for change in groups],
        label=[f"{change} (n = {len(lengths)})" for change, lengths in groups.items()],
    )
    axes.set(xlabel="Distance between the regions' centres (mm)", ylabel="Relative frequency", xticks=bins)
    figure.legend(loc="outside lower center", ncols=2)
    return figure
