"""A cohort's group tests on edges, on pairs of networks, and on connected sets of edges."""

import numpy as np
import pandas as pd

from fmridx.biomarkers.edges import EDGE_COLUMNS, correlation_tests, influence_tests, with_selection_rates
from fmridx.biomarkers.group_test import GroupTests
from fmridx.biomarkers.networks import components, network_tests
from fmridx.cohort.tables import read_regions, read_subjects
from fmridx.features.sets import Regional, correlations
from fmridx.features.store import load_series
from fmridx.files import read_table, write_table
from job import Job, execute


def main(job: Job) -> None:
    files, settings, regions = job.input, job.params, read_regions(job.input.regions)
    tests = GroupTests(read_subjects(files.subjects), settings.covariates, settings.shuffles, settings.seed)
    tests.adjusted.warn_if_impossible(job.wildcards.cohort)
    features, names = correlations("correlation", Regional(load_series(files.series), {})), regions["name"].to_numpy()
    write_table(job.output.networks, network_tests(features, regions["network"], tests), digits=6)

    table, signs = correlation_tests(features, tests)
    connected = components(signs, table["source"].to_numpy(), table["target"].to_numpy(), names)
    write_table(job.output.components, connected.table, digits=6)

    tables = [table.assign(component=connected.of_edge), *(influence_tests(np.load(f), tests) for f in files.estimates)]
    table = pd.concat(tables).sort_values(["feature", "p"], kind="stable")
    table = table.assign(source=names[table["source"]], target=names[table["target"]])
    selections, predictions = ([read_table(path) for path in paths] for paths in (files.selections, files.predictions))
    table = with_selection_rates(table, list(zip(settings.offered, selections, predictions, strict=True)))
    write_table(job.output.edges, table.reindex(columns=EDGE_COLUMNS), digits=6)


if __name__ == "__main__":
    execute(main)
