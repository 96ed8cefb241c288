"""A cohort's figures of what differs between the groups. One that would show nothing is not drawn."""

from pathlib import Path

import nibabel as nib

from fmridx.cohort.tables import read_regions
from fmridx.files import read_table
from fmridx.presentation import biomarker_figures as draw
from fmridx.presentation.style import save
from job import Job, execute


def main(job: Job) -> None:
    files, folder, figures = job.input, Path(job.output[0]), {}
    if files.get("edges"):
        edges, regions = read_table(files.edges), read_regions(files.regions)
        figures = {
            "causal_direct": draw.changed_edges(edges, "causal_direct", regions),
            "correlation": draw.changed_edges(edges, "correlation", regions),
            "components": draw.connected_sets(edges, read_table(files.components), regions),
            "networks": draw.network_heatmap(read_table(files.networks, text=["network_a", "network_b"])),
        }
    for measure, path in zip(job.params.measures, files.maps, strict=True):
        figures[measure] = draw.corrected_map(nib.Nifti1Image.from_filename(path), measure)

    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        if figure is not None:
            save(figure, folder / name, job.params.simulated)


if __name__ == "__main__":
    execute(main)
