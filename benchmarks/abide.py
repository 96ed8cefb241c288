"""The local copy of ABIDE I, for the benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import ROOT, RUNS, unpacked
from fmridx.sources.atlases import ABIDE
from tests.workflow.running import snakemake


def mirror() -> dict:
    """The settings that point a study at it."""
    return {"abide": {"pipeline": "dparsf"}, "mirrors": {"fcp_indi": str(unpacked() / "fcp-indi")}}


def packaged_study(name: str, target: str) -> Path:
    """The folder of a study in config/, with the target made or brought up to date."""
    snakemake(RUNS / name, target, config=mirror(), base=[ROOT / f"config/{name}.yaml"])
    return RUNS / name


def load_abide(sites: list[str] | None = None) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The subjects who have a file, and their series."""
    folder = unpacked() / "fcp-indi" / ABIDE
    paths = {int(path.name.split("_rois")[0][-7:]): path for path in folder.glob("Outputs/*/*/rois_aal/*.1D")}
    table = pd.read_csv(folder / "Phenotypic_V1_0b_preprocessed1.csv")
    table = table[table["SUB_ID"].isin(paths) & table["SITE_ID"].isin(sites or table["SITE_ID"])].reset_index()
    columns = {"site": "SITE_ID", "age": "AGE_AT_SCAN", "sex": "SEX", "motion": "func_mean_fd"}
    subjects = pd.DataFrame({name: table[heading] for name, heading in columns.items()})
    return subjects.assign(label=1 * (table["DX_GROUP"] == 1)), [np.loadtxt(paths[name]) for name in table["SUB_ID"]]
