"""How often the biomarkers are right, and what they find in ABIDE.

Run `python -m benchmarks.biomarkers [PART ...]`. It prints the tables in docs/results.md. The part `abide`
runs the pooled study, unless FMRIDX_POOLED_STUDY names the folder of a finished one.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import chdir
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from benchmarks.measure import ROOT, NoData, real_data, unpacked
from fmridx.biomarkers.edges import correlation_tests, influence_tests
from fmridx.biomarkers.group_test import GroupTests
from fmridx.biomarkers.networks import components, network_tests
from fmridx.cohort.tables import read_regions, read_subjects
from fmridx.features import local
from fmridx.features.directions import gaussian_copies
from fmridx.features.sets import Features, feature_set
from fmridx.features.store import load_series
from fmridx.features.two_step.estimator import TwoStep
from fmridx.features.two_step.graph import directed_graph
from fmridx.features.two_step.scans import checked_scans
from fmridx.folders import regions_file, subjects_file
from fmridx.presentation.tables import markdown
from fmridx.sources.simulating.brain import true_influences
from fmridx.stats import LEVEL
from fmridx.stats.scaling import standardise
from fmridx.study import layout
from fmridx.study.facts import read_facts
from tests.biomarkers import literal_maps, planted
from tests.cohorts import regional, subject_table
from tests.two_step import networks
from tests.workflow.running import snakemake

COHORTS, REAL_COHORTS, NULL_COHORTS, REAL_DRAWS = 50, 12, 300, 200
POOLED_STUDY = Path(os.environ.get("FMRIDX_POOLED_STUDY", Path(tempfile.gettempdir()) / "fmridx-pooled-abide"))
COVARIATES = ["age", "sex", "motion"]


def show(rows: Iterable[dict], caption: str) -> None:
    print(markdown(pd.DataFrame(rows).fillna("").astype(str), caption), flush=True)


def discoveries(cohorts: Iterable[planted.Cohort]) -> dict[str, str]:
    counts = []
    for cohort in cohorts:
        table = planted.tested_influences(cohort)
        found, arrows = table[table["p_fdr"] < LEVEL], table[table["finding"] == "influence"]
        pairs = table[table["finding"] != ""]
        pairs = pairs[~pd.DataFrame(np.sort(pairs[["source", "target"]], axis=1)).duplicated().to_numpy()]
        wrong = ((table["p_permutation"] <= LEVEL) & ~table["changed"]).any()
        right = [found["changed"].sum(), pairs["pair_changed"].sum(), arrows["changed"].sum()]
        counts.append([*right, len(found), len(pairs), len(arrows), cohort.changed.sum(), wrong])
    right, found, (changed, wrong) = np.split(np.sum(counts, axis=0), [3, 6])
    cells = (f"{1 - r / f:.0%} ({r / changed:.0%})" if f else "none" for r, f in zip(right, found, strict=True))
    return dict(zip(["influences", "pairs", "arrows"], cells, strict=True)) | {
        "family-wise": f"{wrong / len(counts):.0%}"
    }


def influences() -> None:
    kinds = {
        "The demo's simulator": planted.demo_cohort,
        "Exact model": planted.network_cohort,
        "The same, and an edge in patients only": partial(planted.network_cohort, new_edge=True),
        "Through BOLD, 75% Gaussian": partial(planted.network_cohort, draw=planted.nearly_gaussian_bold),
    }
    rows = ({"data": name} | discoveries(map(draw, range(COHORTS))) for name, draw in kinds.items())
    show(rows, f"False share of what is found at FDR 0.05, and power in brackets; {COHORTS} simulated cohorts a row.")


def nyu() -> list[np.ndarray]:
    """120 real scans of AAL's 90 cerebral regions."""
    scans = [series[:, :90] for series in networks.abide_series(unpacked(), "NYU")]
    return [standardise(series) for series in scans if np.ptp(series, axis=0).all()][:120]


def real() -> None:
    scans = nyu()
    usual, edges = TwoStep().group_influences(scans), np.argwhere(directed_graph(checked_scans(scans), map))

    def cohort(seed: int) -> planted.Cohort:
        """A random half keeps its noises, and gets other influences."""
        rng, lowered, identity = np.random.default_rng(seed), usual.copy(), np.eye(len(usual))
        lowered[*rng.choice(edges, 6, replace=False).T] += planted.CHANGE
        labels, remix = rng.permutation(len(scans)) % 2, np.linalg.solve(identity - lowered, identity - usual)
        series = [scan @ remix.T if label else scan for scan, label in zip(scans, labels, strict=True)]
        return planted.Cohort(subject_table(labels), series, lowered != usual)

    row = {"data": "Real NYU scans, 6 edges lowered"} | discoveries(map(cohort, range(REAL_COHORTS)))
    show([row], f"False share of what is found at FDR 0.05, and power in brackets; {REAL_COHORTS} plantings.")


def correlation_findings(features: Features, regions: pd.DataFrame, tests: GroupTests) -> dict[str, pd.DataFrame]:
    table, signs = correlation_tests(features, tests)
    sets = components(signs, table["source"].to_numpy(), table["target"].to_numpy(), regions["name"].to_numpy())
    return {"correlations": table, "networks": network_tests(features, regions["network"], tests), "sets": sets.table}


def any_found(tables: dict[str, pd.DataFrame]) -> dict[str, bool]:
    tested = {"p_fdr": "FDR", "p_permutation": "shuffled"}
    return {
        f"{name}, {title}": (table[column] <= LEVEL).any()
        for name, table in tables.items()
        for column, title in tested.items()
        if column in table and (column == "p_permutation" or name in ("influences", "correlations"))
    }


def even_networks(regions: int, count: int) -> pd.DataFrame:
    return pd.DataFrame({"name": np.arange(regions), "network": np.arange(regions) * count // regions}).astype(str)


def null_findings(seed: int, design: str) -> dict[str, bool]:
    """The influences start from the true graph, to save its fit. The map's 2,000 voxels are skewed like ReHo's."""
    subjects, series, _ = planted.null_cohort(seed, design)
    tests, rng = GroupTests(subjects, ["age"], 199, seed), np.random.default_rng([seed, 1])
    estimates = planted.influence_estimates(series, true_influences(12) != 0).values
    own, shared = rng.gamma(16, size=(2, 100, 2000)) - 16
    voxels = (own + shared[subjects["family"]]) * (1 + 0.3 * (design == "unequal") * subjects[["label"]].to_numpy())
    tables = {"influences": tests.adjusted(estimates, dependent=True).table}
    tables |= correlation_findings(feature_set("correlation", regional(series)), even_networks(12, 3), tests)
    return any_found(tables | {"maps": tests.adjusted(voxels).table})


def error_rates(design: str, found: Callable[[int], dict[str, bool]], count: int) -> dict[str, str]:
    rates = pd.DataFrame(map(found, range(count))).mean()
    return {"groups": design} | rates.map("{:.1%}".format).to_dict()


def nulls() -> None:
    designs = {"unequal": "25 v 75, the few noisier", "siblings": "Sibling pairs"}
    rows = (
        error_rates(title, partial(null_findings, design=design), NULL_COHORTS) for design, title in designs.items()
    )
    show(rows, f"Cohorts with any finding, of {NULL_COHORTS} simulated ones with no effect.")


def real_nulls() -> None:
    scans, regions = nyu(), even_networks(90, 7)
    whole, short = (feature_set("correlation", regional([s[:end] for s in scans])) for end in (None, 90))

    def found(seed: int) -> dict[str, bool]:
        rows, subjects = np.random.default_rng(seed).permutation(len(scans))[:100], subject_table(np.arange(100) < 25)
        values = np.vstack([centred_short[rows[:25]], whole.values[rows[25:]]])
        return any_found(
            correlation_findings(whole._replace(values=values), regions, GroupTests(subjects, [], 99, seed))
        )

    centred_short = short.values - short.values.mean(axis=0) + whole.values.mean(axis=0)  # no effect, only more noise
    show(
        [error_rates("Real NYU, 25 half scans v 75 whole", found, REAL_DRAWS)],
        f"Any finding, in {REAL_DRAWS} random draws.",
    )


def directions() -> None:
    def common_causes(rng: np.random.Generator) -> list[np.ndarray]:
        loadings = rng.normal(size=(8, 16)) * (rng.random((8, 16)) < 0.25)
        return [rng.normal(size=(200, 8)) @ loadings + rng.normal(size=(200, 16)) for _ in range(40)]

    def arrows(cohorts: Iterable[list[np.ndarray]]) -> str:
        tables = [
            influence_tests(
                planted.stored_estimates(one), GroupTests(subject_table(np.arange(len(one)) % 2), [], 19, 0)
            )
            for one in cohorts
        ]
        return f"{pd.concat(tables)['stable_direction'].mean():.0%} of {sum(map(len, tables))}"

    rng, scans = np.random.default_rng(0), nyu()
    kinds = {
        "Exact model (simulated)": (planted.network_cohort(seed).series for seed in range(5)),
        "Gaussian common causes, no causal link (simulated)": (common_causes(rng) for _ in range(15)),
        "Real NYU": [scans],
        "Its Gaussian copies": [[gaussian_copies(scan.T, 1, rng)[0].T for scan in scans]],
    }
    show(({"data": name, "stable": arrows(one)} for name, one in kinds.items()), "Influences with a stable direction.")


def abide() -> None:
    """From the study of config/abide-pooled.yaml. Its estimates use no diagnosis, so both halves share them."""
    if not (POOLED_STUDY / "results/biomarkers/abide/edges.tsv").exists():
        config = {"abide": {"pipeline": "dparsf"}, "mirrors": {"fcp_indi": str(unpacked() / "fcp-indi")}}
        base = [ROOT / "config/abide-pooled.yaml"]
        snakemake(POOLED_STUDY, "results/biomarkers/abide/edges.tsv", config=config, base=base)
    with chdir(POOLED_STUDY):
        subjects, regions = read_subjects(subjects_file("abide")), read_regions(regions_file("abide"))
        scans = read_facts("abide").series["all"]
        features = feature_set("correlation", regional(load_series(layout.series_file(scans)).series))
        stored = dict(np.load(max(Path().glob(layout.estimates_file("*", scans, scans)), key=os.path.getmtime)))
    first = subjects["site"].isin(subjects["site"].value_counts().sort_index().sort_values(kind="stable").index[::2])

    def tested(rows: pd.Series) -> dict[str, pd.DataFrame]:
        tests = GroupTests(subjects[rows].reset_index(drop=True), COVARIATES, 999, 0)
        tables = {"influences": influence_tests(stored | {"values": stored["values"][rows]}, tests)}
        return tables | correlation_findings(features._replace(values=features.values[rows]), regions, tests)

    everyone, halves, rows = tested(first | ~first), (tested(first), tested(~first)), []
    for name, column in (("influences", "p_fdr"), ("correlations", "p_fdr"), ("networks", "p_permutation")):
        one, other = (half[name] for half in halves)
        found, alike = [half[name][column] <= LEVEL for half in halves], one["t"] * other["t"] > 0
        repeated = [(own & alike & (table["p"] < LEVEL)).sum() for own, table in zip(found, (other, one), strict=True)]
        rows.append(
            {
                "tests": f"{len(one)} {name}",
                "found in all": (everyone[name][column] <= LEVEL).sum(),
                "in each half": f"{found[0].sum()} and {found[1].sum()}",
                "of those, p < 0.05 in the other": f"{repeated[0]} and {repeated[1]}",
                "found in both": (found[0] & found[1] & alike).sum(),
                "halves' correlation of t": f"{one['t'].corr(other['t']):.2f}",
            }
        )
    show(rows, f"All of ABIDE I (real), and its sites in halves of {first.sum()} and {(~first).sum()} subjects.")
    names, changed = regions["name"].to_numpy(), everyone["influences"].query("finding != ''").sort_values("p")
    changed = changed.assign(source=names[changed["source"]], target=names[changed["target"]])
    for table, columns in (
        (changed, ["source", "target", "finding", "effect_size", "p_fdr", "p_permutation"]),
        (
            everyone["networks"].query(f"p_permutation <= {LEVEL}"),
            ["network_a", "network_b", "effect_size", "p_permutation"],
        ),
        (everyone["sets"].query(f"p_permutation <= {LEVEL}"), ["change", "edges", "p_permutation"]),
    ):
        show(table[columns].round(3).to_dict("records") or [{"found": "none"}], "Found in all.")


def maps() -> None:
    image, rows = nib.load(real_data() / "bold/opennft_bold_mni3mm.nii.gz"), []
    scan = image.get_fdata(dtype=np.float32)
    mask = scan.mean(axis=-1) > scan.mean()
    waveforms, times = np.ascontiguousarray(scan[mask].T), np.arange(scan.shape[-1])
    for name, ours, literal in (
        ("reho", partial(local.reho, waveforms, mask), partial(literal_maps.reho, scan, mask)),
        ("falff", partial(local.falff, waveforms, times, 2.0), partial(literal_maps.falff, scan, mask, 2.0)),
    ):
        start, values, middle, truth, end = (
            time.process_time(),
            ours(),
            time.process_time(),
            literal(),
            time.process_time(),
        )
        speed = {"seconds": f"{middle - start:.2f}", "times faster": f"{(end - middle) / (middle - start):.0f}"}
        rows.append({"map": name, **speed, "largest difference": f"{np.nanmax(np.abs(values - truth)):.0e}"})
    show(rows, f"Against a loop over voxels, on a real run of {mask.sum():,} voxels x {len(times)} volumes.")


PARTS = {part.__name__: part for part in (influences, real, nulls, real_nulls, directions, abide, maps)}


def main() -> None:
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"There is no part {', '.join(sorted(unknown))}. Choose from {', '.join(PARTS)}.")
    for name in sys.argv[1:] or PARTS:
        try:
            PARTS[name]()
        except NoData as reason:
            print(f"Skipped {name}: {reason}.")


if __name__ == "__main__":
    main()
