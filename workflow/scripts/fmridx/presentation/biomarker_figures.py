"""What differs between the groups, after adjustment and correction. Where there is nothing to draw, each gives None."""

import nibabel as nib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fmridx.presentation.brain import edge_figure, map_figure
from fmridx.presentation.style import new_figure
from fmridx.stats import LEVEL

TITLES = {
    "causal_direct": "Influences that differ, adjusted, at FDR 0.05; no arrow where the direction is unclear",
    "correlation": "Correlations that differ, adjusted, at FDR 0.05",
    "reho": "Regional homogeneity",
    "falff": "fALFF",
}


def changed_edges(edges: pd.DataFrame, feature: str, regions: pd.DataFrame) -> Figure | None:
    found = edges[(edges["feature"] == feature) & edges["finding"].notna()]
    return _on_brain(found.assign(arrow=found["finding"] == "influence"), regions, TITLES[feature])


def connected_sets(edges: pd.DataFrame, components: pd.DataFrame, regions: pd.DataFrame) -> Figure | None:
    found = edges[edges["component"].isin(components.loc[components["p_permutation"] <= LEVEL, "component"])]
    title = "Connected sets of correlations that differ as a whole, adjusted, family-wise p ≤ 0.05"
    return _on_brain(found.assign(arrow=False), regions, title)


def network_heatmap(networks: pd.DataFrame) -> Figure | None:
    if networks.empty:
        return None
    names = pd.Index(pd.unique(pd.concat([networks["network_a"], networks["network_b"]])))
    first, second = names.get_indexer(networks["network_a"]), names.get_indexer(networks["network_b"])
    rows, columns = np.maximum(first, second), np.minimum(first, second)
    effects = np.full((len(names), len(names)), np.nan)
    effects[rows, columns] = networks["effect_size"]
    side, limit = 3.4 + 0.3 * min(len(names), 30), max(np.nanmax(np.abs(effects)), 0.8)
    figure = new_figure(side + 1.6, side, "Mean correlation by network, adjusted")
    axes = figure.subplots()
    image = axes.imshow(effects, "RdBu_r", vmin=-limit, vmax=limit)
    passing = networks["p_permutation"].to_numpy() <= LEVEL
    axes.scatter(columns[passing], rows[passing], s=90, marker="*", color="black", edgecolors="white", linewidths=0.5)
    axes.set_title("★ family-wise p ≤ 0.05" if passing.any() else "No pair has a family-wise p ≤ 0.05")
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    figure.colorbar(image, label="Cohen's d, patients minus controls", shrink=0.8)
    return figure


def corrected_map(t_corrected: nib.Nifti1Image, measure: str) -> Figure | None:
    title = f"{TITLES[measure]}: voxels that differ, adjusted, family-wise p ≤ 0.05"
    return map_figure({"": t_corrected}, title) if t_corrected.get_fdata().any() else None


def _on_brain(edges: pd.DataFrame, regions: pd.DataFrame, title: str) -> Figure | None:
    placed = regions.dropna(subset=list("xyz"))["name"]
    if not (edges["source"].isin(placed) & edges["target"].isin(placed)).any():
        return None
    return edge_figure(edges.assign(change=np.where(edges["effect_size"] > 0, "enhanced", "reduced")), regions, title)
