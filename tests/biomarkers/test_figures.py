import nibabel as nib
import numpy as np
import pandas as pd
from matplotlib.patches import ArrowStyle, FancyArrowPatch

from fmridx.presentation import biomarker_figures as draw

REGIONS = pd.DataFrame({"name": list("abc"), "x": [-30, 0, 30], "y": [0, 20, -40], "z": 10})
EDGES = pd.DataFrame(
    {"source": list("abc"), "target": list("bca"), "finding": ["influence", "pair", None], "component": [1, 1, 2]}
).assign(feature="causal_direct", effect_size=1.0)


def test_only_a_clear_direction_gets_an_arrow():
    drawn = [
        p for p in draw.changed_edges(EDGES, "causal_direct", REGIONS).axes[0].patches if isinstance(p, FancyArrowPatch)
    ]
    assert [type(patch.get_arrowstyle()) for patch in drawn] == [ArrowStyle.CurveFilledB, ArrowStyle.Curve]


def test_there_is_no_figure_of_nothing():
    assert draw.changed_edges(EDGES, "correlation", REGIONS) is None
    assert draw.changed_edges(EDGES, "causal_direct", REGIONS.assign(x=np.nan)) is None
    assert draw.connected_sets(EDGES, pd.DataFrame({"component": [1], "p_permutation": [0.2]}), REGIONS) is None
    assert draw.network_heatmap(pd.DataFrame()) is None
    assert draw.corrected_map(nib.Nifti1Image(np.zeros((2, 2, 2)), np.eye(4)), "reho") is None
