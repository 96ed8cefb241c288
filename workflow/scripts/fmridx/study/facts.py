"""What the planner knows of a checked cohort. It reads without pandas, so that planning stays quick."""

import csv
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from fmridx.files import read_json
from fmridx.folders import COHORTS, STEPS


@dataclass(frozen=True)
class Facts:
    kind: str
    simulated: bool
    labelled: bool
    n_regions: int
    time_points: int
    samples: int
    largest_image: int
    voxels: int
    digests: str  # the path of the runs' `digests`, with each one's subject as `rows` of the subject table
    # Keyed by part (all, train or holdout). An ID names a label-free file by its content.
    scans: dict[str, list[str]]
    sets: dict[str, str]
    series: dict[str, str]
    masks: dict[str, str]
    rows: list[dict[str, str]]  # the subject table
    regions: list[str]
    region_labels: list[int]
    band_passed: bool = False

    @property
    def subjects(self) -> int:
        return len(self.scans["all"])

    @cached_property
    def sites(self) -> int:
        return len({row["site"] for row in self.rows})

    @cached_property
    def families(self) -> set[str]:
        return {row["family"] for row in self.rows}

    @cached_property
    def columns(self) -> set[str]:
        """Of the subject table, those with any value in them."""
        return {name for row in self.rows for name, value in row.items() if value}


def manifest(cohort: str) -> str:
    return f"{STEPS}/cohorts/{cohort}.json"


def read_facts(cohort: str) -> Facts:
    return _read_facts(cohort, Path(manifest(cohort)).stat().st_mtime_ns)


@cache
def _read_facts(cohort: str, version: int) -> Facts:
    subjects, regions = (_rows(f"{COHORTS}/{cohort}/{name}.tsv") for name in ("subjects", "regions"))
    return Facts(
        **read_json(manifest(cohort)),
        rows=subjects,
        region_labels=[int(row["label"]) for row in regions],
        regions=[row["name"] for row in regions],
    )


def _rows(path: str) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))
