"""How often the biomarkers are right, and what they find in ABIDE.

Run `python -m benchmarks.biomarkers [PART ...]`. Each part rewrites its table in docs/results.md.
"""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import chdir
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from benchmarks.abide import packaged_study
from benchmarks.measure import real_data, unpacked
from benchmarks.pages import rewrite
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
from fmridx.sources.simulating.brain import true_influences
from fmridx.stats import LEVEL
from fmridx.stats.scaling import standardise
from fmridx.study import layout
from fmridx.study.facts import read_facts
from tests.biomarkers import literal_maps, planted
from tests.cohorts import regional, subject_table
from tests.two_step import networks

COHORTS, REAL_COHORTS, NULL_COHORTS, REAL_DRAWS = 50, 12, 300, 200
COVARIATES = ["age", "sex", "motion"]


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
    family_wise = f"{wrong / len(counts):.0%}"
    return dict(zip(["influences", "pairs", "arrows", "family-wise error"], [*cells, family_wise], strict=True))


def influences() -> pd.DataFrame:
    exact = planted.network_cohort
    kinds = {
        "The demo's simulator": planted.demo_cohort,
        "The exact model, 80 subjects x 24 regions": exact,
        "And an edge in patients only": partial(exact, new_edge=True),
        "And patients' scans noisier": lambda seed: planted.noisier(exact(seed), seed, 0.3),
        "And a tenth of their regions noisier": lambda seed: planted.noisier(exact(seed), seed, 0.5, share=0.1),
        "And one region louder": planted.louder_region,
        "And every region's noise within 20%": partial(planted.louder_region, factor=1, spread=0.2),
        "Through BOLD, 75% Gaussian": partial(exact, draw=planted.nearly_gaussian_bold),
    }
    rows = [{"planted changes": name} | discoveries(map(draw, range(COHORTS))) for name, draw in kinds.items()]
    real = {"planted changes": f"120 real NYU scans, 6 edges lowered in a random half, {REAL_COHORTS} times"}
    return pd.DataFrame([*rows, real | _planted_in_nyu()])


def nyu() -> list[np.ndarray]:
    """120 real scans of AAL's 90 cerebral regions."""
    scans = [series[:, :90] for series in networks.abide_series(unpacked(), "NYU")]
    return [standardise(series) for series in scans if np.ptp(series, axis=0).all()][:120]


def _planted_in_nyu() -> dict[str, str]:
    scans = nyu()
    usual, edges = TwoStep().group_influences(scans), np.argwhere(directed_graph(checked_scans(scans), map))

    def cohort(seed: int) -> planted.Cohort:
        """A random half keeps its noises, and gets other influences."""
        rng, lowered, identity = np.random.default_rng(seed), usual.copy(), np.eye(len(usual))
        lowered[*rng.choice(edges, 6, replace=False).T] += planted.CHANGE
        labels, remix = rng.permutation(len(scans)) % 2, np.linalg.solve(identity - lowered, identity - usual)
        series = [scan @ remix.T if label else scan for scan, label in zip(scans, labels, strict=True)]
        return planted.Cohort(subject_table(labels), series, lowered != usual)

    return discoveries(map(cohort, range(REAL_COHORTS)))


def correlation_findings(features: Features, regions: pd.DataFrame, tests: GroupTests) -> dict[str, pd.DataFrame]:
    table, signs = correlation_tests(features, tests)
    sets = components(signs, table["source"].to_numpy(), table["target"].to_numpy(), regions["name"].to_numpy())
    return {"correlations": table, "networks": network_tests(features, regions["network"], tests), "sets": sets.table}


def any_found(tables: dict[str, pd.DataFrame]) -> dict[str, bool]:
    tested = {"p_fdr": ", FDR", "p_permutation": ""}
    return {
        name + title: (table[column] <= LEVEL).any()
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


def nulls() -> pd.DataFrame:
    designs = {"unequal": "25 v 75, the few noisier", "siblings": "Sibling pairs"}
    rows = [error_rates(title, partial(null_findings, design=key), NULL_COHORTS) for key, title in designs.items()]
    return pd.DataFrame([*rows, _null_in_nyu()])


def _null_in_nyu() -> dict[str, str]:
    scans, regions = nyu(), even_networks(90, 7)
    whole, short = (feature_set("correlation", regional([s[:end] for s in scans])) for end in (None, 90))

    def found(seed: int) -> dict[str, bool]:
        rows, subjects = np.random.default_rng(seed).permutation(len(scans))[:100], subject_table(np.arange(100) < 25)
        values = np.vstack([centred_short[rows[:25]], whole.values[rows[25:]]])
        return any_found(
            correlation_findings(whole._replace(values=values), regions, GroupTests(subjects, [], 99, seed))
        )

    centred_short = short.values - short.values.mean(axis=0) + whole.values.mean(axis=0)  # no effect, only more noise
    return error_rates("Real NYU, 25 half scans v 75 whole", found, REAL_DRAWS)


def directions() -> pd.DataFrame:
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

    def arrows_at_hidden_causes() -> str:
        """Only the edges between the two regions that a skewed cause drives, which no influence joins."""
        stable = []
        for seed in range(COHORTS):
            cohort, true = planted.hidden_cause(seed)
            table = planted.tested_influences(cohort, 19)
            stable += table["stable_direction"][(true + true.T)[table["target"], table["source"]] == 0].tolist()
        return f"{np.mean(stable):.0%} of {len(stable)}"

    rng, scans = np.random.default_rng(0), nyu()
    kinds = {
        "The exact model": arrows(planted.network_cohort(seed).series for seed in range(5)),
        "Edges made by Gaussian common causes": arrows(common_causes(rng) for _ in range(15)),
        "Edges made by a skewed hidden cause": arrows_at_hidden_causes(),
        "Real NYU": arrows([scans]),
        "Its Gaussian copies": arrows([[gaussian_copies(scan.T, 1, rng)[0].T for scan in scans]]),
    }
    return pd.DataFrame(kinds.items(), columns=["series", "edges with a stable direction"])


def abide() -> pd.DataFrame:
    """Also prints what is found. The estimates use no diagnosis, so both halves share them."""
    with chdir(packaged_study("abide-pooled", "results/biomarkers/abide/edges.tsv")):
        subjects, regions = read_subjects(subjects_file("abide")), read_regions(regions_file("abide"))
        scans = read_facts("abide").series["all"]
        features = feature_set("correlation", regional(load_series(layout.series_file(scans)).series))
        stored = dict(np.load(max(Path().glob(layout.estimates_file("*", scans, scans)), key=os.path.getmtime)))
    first = subjects["site"].isin(subjects["site"].value_counts().sort_index().sort_values(kind="stable").index[::2])

    def tested(rows: pd.Series) -> dict[str, pd.DataFrame]:
        tests = GroupTests(subjects[rows].reset_index(drop=True), COVARIATES, 999, 0)
        own = {name: stored[name][rows] for name in ("values", "misfits", "couplings")}
        tables = {"influences": influence_tests(stored | own, tests)}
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
            }
        )
    print(f"The halves have {first.sum()} and {(~first).sum()} subjects.")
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
        print(table[columns].round(3).to_string(index=False))
    return pd.DataFrame(rows).astype(str)


def maps() -> pd.DataFrame:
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
    return pd.DataFrame(rows)


if __name__ == "__main__":
    rewrite("biomarkers", [influences, directions, nulls, maps, abide])
