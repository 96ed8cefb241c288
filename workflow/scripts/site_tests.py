"""The two-step paper's group tests: by site, across sites, and on graphs."""

import pandas as pd

from fmridx.biomarkers.consistency import consistent_edges, site_signs, split_sites
from fmridx.biomarkers.consistent_scores import consistent_scores
from fmridx.biomarkers.findings import paper_findings, sign_tests
from fmridx.biomarkers.graphs import graph_measures, graph_tests
from fmridx.cohort.tables import read_regions, read_subjects
from fmridx.features.sets import Regional
from fmridx.features.store import load_by_subject, load_series, save_arrays
from fmridx.files import write_table
from job import Job, execute


def main(job: Job) -> None:
    files, settings, out = job.input, job.params, job.output
    sites = []
    for cohort, subjects, series, causal in zip(
        settings.cohorts, files.subjects, files.series, files.causal, strict=True
    ):
        data = Regional(load_series(series), load_by_subject(causal))
        sites += split_sites(cohort, read_subjects(subjects), data)

    signs, regions = site_signs(sites), read_regions(files.regions[0])
    save_arrays(out.signs, signs)
    write_table(out.edges, consistent_edges(signs, regions))
    write_table(out.scores, consistent_scores(sites))
    measures = [graph_measures(site.data.causal["influences"], settings.seed) for site in sites]
    graphs = [graph_tests(own, site.labels).assign(site=site.name) for site, own in zip(sites, measures, strict=True)]
    write_table(out.graphs, pd.concat(graphs))
    tests = [
        sign_tests(site, settings.covariates, settings.shuffles, settings.seed + n) for n, site in enumerate(sites)
    ]
    judged = paper_findings(sites, tests, measures, regions, settings.seed_region)
    write_table(out.counts, judged.counts)
    write_table(out.findings, judged.findings)


if __name__ == "__main__":
    execute(main)
