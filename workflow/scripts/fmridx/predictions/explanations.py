"""Names for what a model selected or used. Predictions know regions only by number, so that renaming redoes none."""

from collections.abc import Sequence

import pandas as pd

from fmridx.methods.feature_sets import FEATURE_SETS, Material

BY_REGION = (Material.COVARIANCE, Material.CAUSAL)


def with_names(table: pd.DataFrame, regions: Sequence[str], voxels: Sequence[str] = ()) -> pd.DataFrame:
    """The table with names in place of the numbers in its `source` and `target`."""
    table = table.astype({"source": object, "target": object})
    for feature, rows in table.groupby("feature").groups.items():
        material = FEATURE_SETS[feature].made_from if feature in FEATURE_SETS else None
        names = regions if material in BY_REGION else voxels if material is Material.MAPS else ()
        for end in ("source", "target") if names else ():
            table.loc[rows, end] = [number if number == "" else names[int(number)] for number in table.loc[rows, end]]
    return table
