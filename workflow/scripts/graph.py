"""A cohort's directed graph, and the check for unmeasured confounders."""

import numpy as np
import pandas as pd

from fmridx.cohort.tables import read_regions
from fmridx.features.store import load_by_subject, load_series
from fmridx.features.two_step.confounders import dependent_groups
from fmridx.files import write_table
from job import Job, execute


def main(job: Job) -> None:
    files, names = job.input, read_regions(job.input.regions)["name"].to_numpy()
    targets, sources = np.nonzero(np.load(files.model)["graph"])
    write_table(job.output.graph, pd.DataFrame({"source": names[sources], "target": names[targets]}))
    groups = dependent_groups(load_series(files.series).series, load_by_subject(files.causal)["influences"])
    rows = [(", ".join(names[group]), strength) for group, strength in groups]
    write_table(job.output.confounders, pd.DataFrame(rows, columns=["regions", "strength"]))


if __name__ == "__main__":
    execute(main)
