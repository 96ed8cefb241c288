"""The two-step paper's three findings, as measured here."""

import pandas as pd
from scipy.stats import mannwhitneyu

from fmridx.stats import LEVEL


def findings(edges: pd.DataFrame, graphs: pd.DataFrame, regions: pd.DataFrame, seed_region: str) -> pd.DataFrame:
    """From the consistent edges and the graph tests. These describe; they are not corrected for chance."""
    edges = edges[edges["source"] != edges["target"]]
    reduced, enhanced = (edges[edges["change"] == change] for change in ("reduced", "enhanced"))
    fewer, more = (part["source"].str.startswith(seed_region).sum() for part in (reduced, enhanced))
    starts = f"{fewer} of {len(reduced)} reduced and {more} of {len(enhanced)} enhanced influences start there"
    known = regions["name"].str.startswith(seed_region).any()
    rows = [(f"Influences from {seed_region} are reduced", starts if known else "no region has that name")]
    far, near = reduced["distance_mm"].dropna(), enhanced["distance_mm"].dropna()
    lengths = "too few consistent influences with coordinates to tell"
    if len(far) and len(near):
        p = mannwhitneyu(far, near, alternative="greater").pvalue
        lengths = f"median {far.median():.0f} mm reduced, {near.median():.0f} mm enhanced (one-sided p = {p:.2g})"
    rows.append(("Reduced influences are longer than enhanced ones", lengths))
    tests = graphs.dropna(subset="p").groupby("site", sort=False)["p"]
    counts = "; ".join(f"{site}: {(p < LEVEL).sum()} of {len(p)}" for site, p in tests)
    rows.append(("Small-worldness is reduced", f"tests with p < 0.05, {counts or 'none possible'}"))
    return pd.DataFrame(rows, columns=["finding", "measured"])
