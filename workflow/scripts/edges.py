"""A cohort's table of edges, its directed graph, and the check for unmeasured confounders."""

import numpy as np
import pandas as pd

from fmridx.biomarkers.edges import edge_tests, with_directions, with_selection_rates
from fmridx.cohort.tables import read_regions, read_subjects
from fmridx.features.sets import Regional, feature_set
from fmridx.features.store import load_by_subject, load_series
from fmridx.features.two_step.confounders import dependent_groups
from fmridx.files import read_table, write_table
from job import Job, execute


def main(job: Job) -> None:
    files, settings = job.input, job.params
    subjects, names = read_subjects(files.subjects), read_regions(files.regions)["name"].to_numpy()
    data = Regional(load_series(files.series), load_by_subject(files.causal))
    influences = data.causal["influences"]

    causal, correlation = (
        edge_tests(feature_set(name, data), subjects, settings.covariates, settings.shuffles, settings.seed)
        for name in ("causal_direct", "correlation")
    )
    table = pd.concat([with_directions(causal, np.load(files.directions), influences), correlation])
    table = table.assign(source=names[table["source"]], target=names[table["target"]])
    selections, predictions = ([read_table(path) for path in paths] for paths in (files.selections, files.predictions))
    table = with_selection_rates(table, list(zip(settings.offered, selections, predictions, strict=True)))
    write_table(job.output.edges, table.sort_values(["feature", "p"], kind="stable"), digits=6)

    targets, sources = np.nonzero(np.load(files.model)["graph"])
    write_table(job.output.graph, pd.DataFrame({"source": names[sources], "target": names[targets]}))
    groups = [
        (", ".join(names[group]), strength) for group, strength in dependent_groups(data.scans.series, influences)
    ]
    write_table(job.output.confounders, pd.DataFrame(groups, columns=["regions", "strength"]))


if __name__ == "__main__":
    execute(main)
