"""The two-step paper's group tests: by site, across sites, and on graphs."""

import pandas as pd

from fmridx.biomarkers.consistency import consistent_edges, site_signs, split_sites
from fmridx.biomarkers.consistent_scores import consistent_scores
from fmridx.biomarkers.findings import findings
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

    signs, counts = site_signs(sites, settings.shuffles, settings.seed)
    regions = read_regions(files.regions[0])
    edges = consistent_edges(signs, regions)
    graphs = pd.concat(
        graph_tests(graph_measures(site.data.causal["influences"], settings.seed), site.labels).assign(site=site.name)
        for site in sites
    )
    save_arrays(out.signs, signs)
    write_table(out.counts, counts)
    write_table(out.edges, edges)
    write_table(out.graphs, graphs)
    write_table(out.scores, consistent_scores(sites))
    write_table(out.findings, findings(edges, graphs, regions, settings.seed_region))


if __name__ == "__main__":
    execute(main)
