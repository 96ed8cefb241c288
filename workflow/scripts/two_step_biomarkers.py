"""The two-step paper's Tables 4 to 8 and Figures 1 to 6."""

from pathlib import Path

import numpy as np

from fmridx.cohort.tables import read_regions
from fmridx.files import read_table
from fmridx.presentation import two_step_tables as tables
from fmridx.presentation.style import save
from fmridx.presentation.two_step_figures import figures
from job import Job, execute


def main(job: Job) -> None:
    folder, files, settings = Path(job.output[0]).parent, job.input, job.params
    edges, scores, counts, graphs = (read_table(files[name]) for name in ("edges", "scores", "counts", "graphs"))
    tables.edge_table(folder, edges, scores["site"].map(settings.sites).notna().any(), settings.origin)
    tables.consistent_table(folder, scores, settings.sites, settings.origin)
    tables.graph_tables(folder, graphs, settings.sites, settings.origin)
    drawn = figures(
        np.load(files.signs), scores["site"].tolist(), counts, edges, read_regions(files.regions), settings.seed_region
    )
    for number, figure in enumerate(drawn, 1):
        save(figure, folder / f"figure{number}", settings.simulated)


if __name__ == "__main__":
    execute(main)
