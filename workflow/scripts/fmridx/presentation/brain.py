"""Edges and maps on a glass brain."""

from collections import defaultdict
from functools import cache
from types import SimpleNamespace
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, PathPatch
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from fmridx.presentation.style import ENHANCED, GREY, REDUCED, message, new_figure

PLANES = {"x": [1, 2], "y": [0, 2], "z": [0, 1]}  # looking along an axis leaves these two
EDGE_VIEWS = {"x": "From the right", "y": "From behind", "z": "From above"}
HALVES = [
    ("Left", "x", -1),
    ("Right", "x", 1),
    ("Back", "y", -1),
    ("Front", "y", 1),
    ("Bottom", "z", -1),
    ("Top", "z", 1),
]
MIDDLE = {"x": 0, "y": -18, "z": 12}  # mm
MOST_EDGES, MOST_NAMES = 150, 27


def edge_figure(edges: pd.DataFrame, regions: pd.DataFrame, title: str) -> Figure:
    """`edges` has source, target, change (enhanced or reduced) and arrow. A region joined to itself is a ring."""
    places = regions.set_index("name")[list("xyz")]
    if places.isna().all(axis=None):
        return message("No brain view: the regions have no coordinates. Add x, y and z to a `regions` table.", title)
    if edges.empty:
        return message("No edge meets this test, so there is nothing to draw.", title)
    title += f", the first {MOST_EDGES} of {len(edges)}" * (len(edges) > MOST_EDGES)
    edges, places = edges[:MOST_EDGES], places.dropna()
    edges = edges[edges["source"].isin(places.index) & edges["target"].isin(places.index)]
    ends = pd.concat([edges["source"], edges["target"]]).value_counts().index
    colours, figure = (
        {"enhanced": ENHANCED, "reduced": REDUCED},
        new_figure(11, 4.5 + 0.03 * min(len(ends), MOST_NAMES), title),
    )

    for axes, (view, name) in zip(figure.subplots(1, 3, width_ratios=[1.25, 1, 0.95]), EDGE_VIEWS.items(), strict=True):
        _outline(axes, view, name)
        points = places.iloc[:, PLANES[view]]
        for edge in edges.itertuples():
            start, end, colour = points.loc[edge.source], points.loc[edge.target], colours[edge.change]
            if edge.source == edge.target:
                axes.scatter(*start, s=170, facecolors="none", edgecolors=colour)
            else:
                look: dict[str, Any] = {
                    "arrowstyle": "-|>" if edge.arrow else "-",
                    "connectionstyle": "arc3,rad=0.1",
                    "mutation_scale": 11,
                }
                axes.add_patch(
                    FancyArrowPatch(tuple(start), tuple(end), color=colour, shrinkA=5, shrinkB=5, zorder=3, **look)
                )
        axes.scatter(*points.loc[ends].to_numpy().T, s=10, color="black", zorder=4)
        for number, point in enumerate(points.loc[ends[:MOST_NAMES]].to_numpy(), 1):
            disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "linewidth": 0.5}
            axes.text(*point, str(number), size=6, ha="center", va="center", bbox=disc, zorder=5)

    keys = [Line2D([], [], color=colours[c], label=f"{c} in patients") for c in sorted(set(edges["change"]))]
    if (edges["source"] == edges["target"]).any():
        keys.append(Line2D([], [], ls="none", marker="o", ms=10, mfc="none", color=GREY, label="the region's noise"))
    keys += [Line2D([], [], linestyle="none", label=f"{n}  {name}") for n, name in enumerate(ends[:MOST_NAMES], 1)]
    figure.legend(handles=keys, loc="outside lower center", ncols=6, fontsize=8)
    return figure


def map_figure(maps: dict[str, nib.Nifti1Image], title: str) -> Figure:
    """One row a thresholded t-map. Each of six views shows the strongest value in the half of the brain nearest it."""
    figure = new_figure(11, 0.6 + 1.6 * len(maps), title)
    scale = ScalarMappable(Normalize(-6, 6), "RdBu_r")
    grid = figure.subplots(len(maps), len(HALVES), squeeze=False)
    for row, (label, image) in zip(grid, maps.items(), strict=True):
        image = nib.as_closest_canonical(image)
        values, sizes, origin = image.get_fdata(), np.diag(image.affine)[:3], image.affine[:3, 3]
        edges = [origin[axis] + sizes[axis] * np.arange(-0.5, values.shape[axis]) for axis in range(3)]
        for axes, (name, view, side) in zip(row, HALVES, strict=True):
            axis = "xyz".index(view)
            half = np.moveaxis(values, axis, -1) * (side * (edges[axis][1:] - sizes[axis] / 2 - MIDDLE[view]) >= 0)
            strongest = np.take_along_axis(half, np.abs(half).argmax(axis=-1)[..., None], axis=-1)[..., 0]
            shown = np.ma.masked_equal(strongest.T, 0)
            extent = [edges[k][end] for k in PLANES[view] for end in (0, -1)]
            axes.imshow(shown, scale.cmap, scale.norm, interpolation="none", origin="lower", extent=extent)
            _outline(axes, view, name if axes in grid[0] else "")
            if name in ("Left", "Front", "Bottom"):
                axes.invert_xaxis()
        row[0].text(
            -0.08, 0.5, label, transform=row[0].transAxes, rotation=90, ha="right", va="center", ma="center", size=8
        )
    figure.colorbar(
        scale, ax=grid, label="t, patients minus controls", shrink=min(1, 2 / len(maps)), extend="both", pad=0.01
    )
    return figure


@cache
def _schematic(view: str) -> tuple[dict[tuple[Any, float], Path], tuple[float, ...]]:
    """nilearn's outline as one path for each colour and width, and its bounds. Its many patches are slow to draw."""
    from nilearn.plotting.glass_brain import plot_brain_schematics  # takes seconds to import

    patches: list[PathPatch] = []
    recorder = SimpleNamespace(get_facecolor=lambda: "white", transData=IdentityTransform(), add_patch=patches.append)
    bounds, alike = plot_brain_schematics(recorder, view, alpha=0.45), defaultdict(list)
    for patch in patches:
        alike[patch.get_edgecolor(), patch.get_linewidth()].append(
            patch.get_transform().transform_path(patch.get_path())
        )
    return {look: Path.make_compound_path(*paths) for look, paths in alike.items()}, bounds


def _outline(axes: Any, view: str, title: str) -> None:
    lines, (left, right, bottom, top) = _schematic(view)
    for (colour, width), path in lines.items():
        axes.add_artist(PathPatch(path, facecolor="none", edgecolor=colour, linewidth=width, zorder=2))
    axes.set(xlim=(left - 3, right + 3), ylim=(bottom - 3, top + 3), aspect="equal", title=title)
    axes.set_axis_off()
    if view != "x":
        axes.text(left + 8, top - 8, "L", ha="center", va="center", color=GREY)
