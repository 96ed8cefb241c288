"""The threads, memory and time that a job asks for, from the size of its input."""

import math
from typing import NamedTuple

from fmridx.limits import embedding_megabytes, regional_megabytes
from fmridx.methods.analysis import Analysis
from fmridx.methods.feature_sets import Material
from fmridx.study.config import Config
from fmridx.study.facts import Facts, read_facts
from fmridx.study.requests import shuffles_of

MOST_THREADS = 8
SNAKEMAKE_MEGABYTES = 280  # on a cluster, two Snakemake processes share each job's allocation
LONGEST_DEFAULT = 300  # processor seconds, for one default analysis
_MB = 2**20


class Needs(NamedTuple):
    megabytes: float  # the expected peak with one thread
    seconds: float  # the expected processor time
    per_thread: float | None = None  # megabytes for each further thread; None if the job cannot use more

    @property
    def threads(self) -> int:
        """A short job gets one, since its start would leave the others idle."""
        return 1 if self.per_thread is None else min(1 + int(self.seconds / 15), MOST_THREADS)

    def memory(self, threads: int, attempt: int) -> int:
        peak = self.megabytes + (threads - 1) * (self.per_thread or 0)
        return math.ceil((SNAKEMAKE_MEGABYTES + 1.15 * peak) * 2 ** (attempt - 1))

    def minutes(self, threads: int, attempt: int) -> int:
        return math.ceil((3 + 4 * self.seconds / threads / 60) * 2 ** (attempt - 1))


def too_slow_by_default(analysis: Analysis, facts: Facts) -> str:
    """Why a default analysis is left out at this size, or nothing if it is practical."""
    n, m = facts.subjects, facts.n_regions
    if not analysis.uses_regions or analysis.features == ("tangent",):
        return ""
    seconds = two_step_seconds(n, m) * analysis.uses(Material.CAUSAL)
    fits = analysis.sized(n).repeats * analysis.design.fits(n, analysis.settings)
    seconds += fits * analysis.learner.seconds(n, m * m // 2)
    if seconds < LONGEST_DEFAULT:
        return ""
    return (
        f"at this size it would take about {seconds / 60:,.0f} minutes of one core. Name it under `analyses` to run it."
    )


def two_step_seconds(subjects: int, regions: int) -> float:
    return 0.85 * subjects * (regions / 400) ** (2 if regions < 400 else 2.7)


def facts_read(wildcards: dict[str, str], checked: list[str], analysis: Analysis | None) -> list[Facts]:
    """Of the checked cohorts, those that a job reads: by name, by the name of a set of scans or a mask, or all."""
    if "cohort" in wildcards:
        return [read_facts(name) for name in checked if name in (wildcards["cohort"], analysis and analysis.train)]
    every, named = [read_facts(name) for name in checked], set(wildcards.values())
    return [f for f in every if not named or named & {*f.sets.values(), *f.series.values(), *f.masks.values()}]


def needs(rule: str, config: Config, cohorts: list[Facts], analysis: Analysis | None) -> Needs:
    """`cohorts` are those that the job reads, as far as they are known yet."""
    n, samples = sum(c.subjects for c in cohorts), sum(c.samples for c in cohorts)
    m, voxels, length, image = (
        max((getattr(c, size) for c in cohorts), default=0)
        for size in ("n_regions", "voxels", "time_points", "largest_image")
    )
    d, radius = min(config["max_components"], length), config["lle"]["radius"]
    scan, series, matrices = 12 * voxels * length / _MB, 8 * samples * m / _MB, 8 * n * m * m / _MB
    reading = n * image / 5e6

    if rule in ("source", "voxel_atlases"):
        return Needs(300, 3600, 0)
    if rule == "cohort":
        return Needs(200, 3600, 60)
    if rule in ("series", "baseline_volumes", "local_maps"):
        return Needs(150 + scan + 2 * series, reading + samples * m / 3e6, scan)
    if rule in ("two_step", "two_step_transform"):
        return Needs(regional_megabytes(n, m, samples), two_step_seconds(n, m), 20)
    if rule == "influences":
        edges = min(12 * m, m * m, 6000)
        return Needs(
            280 + 3 * series + (20 * edges + 150 * n) * edges / _MB, samples * edges / 5e6 + edges**3 / 5e9, 30
        )
    if rule == "map_tests":
        return Needs(250 + 16 * n * voxels / _MB, 5 + config["biomarkers"]["shuffles"] * (n + 100) * voxels / 5e9, 20)
    if rule == "edges":
        seconds = config["biomarkers"]["shuffles"] * (n + 100) * m * m / 5e9
        rivals = 16 * min(12 * m, 6000) ** 2 / _MB  # the covariance of the influences' tests
        return Needs(300 + series + 2 * matrices + max(m * m / 2e3, rivals), 5 + seconds + m / 50, 20)
    if rule in ("embed", "lle_reference"):
        seconds = voxels * (2 * radius + 1) ** 3 * (d + 100) / 1e8
        return Needs(max(embedding_megabytes(voxels, radius, d, length), 300 + scan), seconds, 10)
    if rule in ("quality", "graph", "site_tests", "export"):
        return Needs(300 + series + (14 if rule == "site_tests" else 4) * matrices, 30 + n * m * m / 1e5)
    if rule in ("report", "biomarker_figures"):
        return Needs(350 + len(cohorts) * m * m / 2500, 30)  # they read the table of edges
    if analysis is None or rule in ("lle_figure", "explain", "outside_summary"):
        return Needs(350, 30)

    fits: float = analysis.repeats * analysis.design.fits(n, analysis.settings)
    shuffles = shuffles_of(analysis, config, n) / (100 if analysis.learner.batched else 1)
    once = fits / analysis.repeats
    fits = {"permute": once * (1 + shuffles), "choose_volumes": n, "subsets": 10 * min(once, 10), "freeze": 2}.get(
        rule, fits
    )
    if analysis.learner.takes_volumes:
        return Needs(450 + 8 * voxels * d / _MB, (fits + 50) * analysis.learner.seconds(n, voxels * d), 10)
    columns = m * m * len(analysis.features) * analysis.uses_regions + voxels * analysis.uses(Material.MAPS)
    stored = matrices * analysis.uses(Material.CAUSAL) + series * analysis.uses(Material.COVARIANCE)
    mapping = n * m**3 / 6e8 * ("tangent" in analysis.features)
    fold = (24 * n * columns + 40 * n * n) / _MB
    folds = min(fits, analysis.repeats * once)  # shuffles and subsets share each fold's mapping
    return Needs(230 + stored + fold, fits * (analysis.learner.seconds(n, columns) + 0.01) + folds * mapping, fold)
