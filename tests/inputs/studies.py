"""Building cohorts in a folder, as the workflow does."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from fmridx.cohort.build import build_cohort, pool_cohorts
from fmridx.cohort.scans import scan_waveforms, set_series
from fmridx.cohort.tables import read_cells, read_regions, read_subjects
from fmridx.errors import InputError
from fmridx.files import read_json
from fmridx.sources.catalog import collect
from fmridx.sources.listing import Listing
from fmridx.study.config import input_settings, load_config
from tests.inputs import synthetic


@dataclass
class Built:
    results: Path
    name: str

    def __post_init__(self):
        folder = self.results / "cohorts" / self.name
        self.subjects = read_subjects(folder / "subjects.tsv")
        self.regions = read_regions(folder / "regions.tsv")
        self.excluded = dict(read_cells(folder / "excluded.tsv").to_numpy())
        self.counts = {step: int(count) for step, count in read_cells(folder / "counts.tsv").to_numpy()}
        self.acquisition = read_json(folder / "acquisition.json")
        self.notes = " ".join(self.acquisition["notes"])
        self.summary = read_json(self.results / "steps" / "cohorts" / f"{self.name}.json")

    def series_set(self):
        return set_series(self.results / "steps" / "sets" / f"{self.summary['series']['all']}.json")

    def series(self):
        return self.series_set().series

    def mask_path(self, part="all"):
        return self.results / "steps" / "masks" / f"{self.summary['masks'][part]}.nii.gz"

    def waveforms(self, row, **options):
        scan = self.results / "steps" / "scans" / f"{self.subjects['scan'][row]}.json"
        return scan_waveforms(scan, self.mask_path(), **options)


def settings(folder, cohorts, **study):
    """The cohorts and the study. No service is left at its public address."""
    nowhere = dict.fromkeys(["fcp_indi", "figshare", "nitrc", "github"], str(folder))
    mirrors = nowhere | study.pop("mirrors", {})
    config = load_config({"cohorts": cohorts, "cache": str(folder / "cache"), "mirrors": mirrors, **study})
    return config["cohorts"], input_settings(config)


def listed(folder, cohort, need_regions=False, **study):
    cohorts, study = settings(folder, {"mine": cohort}, **study)
    return collect("mine", cohorts["mine"], study, folder / "simulated", need_regions)


def build_all(folder, cohorts, need_regions=True, checks=lambda subjects: [], **study):
    """Build the cohorts in order, and return the last."""
    cohorts, study = settings(folder, cohorts, **study)
    for name, cohort in cohorts.items():
        if cohort["source"] == "pooled":
            pool_cohorts(name, cohort, study, folder, checks)
        else:
            collect(name, cohort, study, folder / name, need_regions).save(folder / "listing.json")
            build_cohort(name, Listing.load(folder / "listing.json"), cohort, study, folder, checks)
    return Built(folder / "results", name)


def build(folder, cohort, **options):
    return build_all(folder, {"mine": cohort}, **options)


def problems(folder, cohort, **options):
    with pytest.raises(InputError) as caught:
        build(folder, cohort, **options)
    return caught.value.problems


def write_sheet(folder, rows, **cohort):
    """Write the rows, which are dicts, and return the cohort's settings."""
    folder.mkdir(exist_ok=True)
    header = list(dict.fromkeys(name for row in rows for name in row))
    text = synthetic.table(header, [[row.get(name, "") for name in header] for row in rows])
    (folder / "sheet.tsv").write_text(text, encoding="utf-8")
    return {"source": "sheet", "sheet": str(folder / "sheet.tsv"), "control": "control", **cohort}


def _row(i):
    return {"subject": f"s{i}", "group": "patient" if i % 2 else "control"}


def series_rows(folder, count=6, header="ABCD", first=0):
    """Subjects s0, s1, ...; the odd ones are patients, and the series of each is `synthetic.series(i)`."""
    folder.mkdir(exist_ok=True)
    for i in range(first, first + count):
        (folder / f"s{i}.tsv").write_text(synthetic.table(header, synthetic.series(i)))
    return [_row(i) | {"timeseries": f"s{i}.tsv"} for i in range(first, first + count)]


def bold_rows(folder, count=4, first=0, length=40):
    """Likewise with `synthetic.bold(i)`, and the octants as atlas.nii.gz."""
    folder.mkdir(exist_ok=True)
    synthetic.image(synthetic.OCTANTS).to_filename(folder / "atlas.nii.gz")
    for i in range(first, first + count):
        synthetic.image(synthetic.bold(i, length)).to_filename(folder / f"s{i}.nii.gz")
    return [_row(i) | {"bold": f"s{i}.nii.gz"} for i in range(first, first + count)]


def standardised(x):
    return (x - np.mean(x, axis=0)) / np.std(x, axis=0)
