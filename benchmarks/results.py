"""The real results: `python -m benchmarks.results [PART ...]`. Each part rewrites its table in docs/results.md.

The studies are kept under the system's temporary folder, so a second run redoes only what has changed.
"""

from pathlib import Path

import pandas as pd

from benchmarks.abide import load_abide, mirror, packaged_study
from benchmarks.measure import RUNS, unpacked
from benchmarks.pages import rewrite
from fmridx.presentation.tables import readable
from tests.workflow.running import snakemake, table

TRUST = "results/tables/trust.tsv"
LEAN = {"kfold": {"repeats": 2}, "permutations": 199, "low_motion_variant": False, "learning_curve": False}
TANGENT = {"features": "tangent", "classifier": "logistic"}


def _bounded(*names: str) -> list[str]:
    return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]


def _verdicts(folder: Path) -> pd.DataFrame:
    return table(folder, "tables/verdicts.tsv")[["cohort", "analysis", "outcome"]].merge(
        table(folder, "tables/trust.tsv")
    )


def paper() -> pd.DataFrame:
    """The repeats are independent, so their spread gives that of their mean."""
    folder = packaged_study("two-step-paper", "paper_tables")
    rows = pd.concat(table(folder, f"paper/two-step/table{number}.tsv") for number in (1, 2, 3))
    rows = rows.drop_duplicates(["cohort", "analysis"])
    spread = table(folder, "tables/accuracy.tsv")[["cohort", "analysis", "accuracy_sd", "repeats"]]
    rows = rows.drop(columns=["accuracy_sd", "repeats"], errors="ignore").merge(spread)
    shown = readable(
        rows[["cohort", "train", "features", "chance", *_bounded("accuracy"), "published_accuracy", "auc"]]
    )
    return shown.assign(**{"SD over seeds": (100 * rows["accuracy_sd"] / rows["repeats"] ** 0.5).map("{:.1f}".format)})


def pooled() -> pd.DataFrame:
    trust = table(packaged_study("abide-pooled", TRUST), "tables/trust.tsv")
    return readable(
        trust[["features", "protocol", *_bounded("auc"), "pooled_auc", "balanced_accuracy", *_bounded("auc_gain")]]
    )


def variants() -> pd.DataFrame:
    rows = table(packaged_study("abide-pooled", TRUST), "tables/variants.tsv")
    rows = rows.rename(
        columns=lambda name: name.replace("random_mean", "random").replace("random", "random_subsets_auc")
    )
    return readable(rows[["variant", "n", *_bounded("auc", "random_subsets_auc"), "outcome"]])


def numbers() -> pd.DataFrame:
    ridge = {"features": "tangent", "classifier": "ridge"}
    config = mirror() | LEAN | {"baselines": False}
    config["cohorts"] = {"controls": {"source": "abide", "filter": {"group": "control"}}}
    config["cohorts"]["autism"] = {"source": "abide", "filter": {"group": "autism"}}
    config["analyses"] = {
        "age": ridge | {"target": "age", "cohorts": "controls"},
        "ados": ridge | {"target": "ADOS_TOTAL", "cohorts": "autism"},
    }
    snakemake(RUNS / "numbers", TRUST, config=config)
    rows = _verdicts(RUNS / "numbers")
    return readable(rows[["cohort", "target", "n", *_bounded("r", "r2"), "mae", "chance_mae", "p", "outcome"]])


def cni() -> pd.DataFrame:
    """CNI's three contrasts, and on one of them a model frozen on ABIDE without KKI, which may share its children."""
    sites = sorted(set(load_abide()[0]["site"]) - {"KKI"})
    training = {"cohorts": {"abide": {"source": "abide", "site": sites}}, "analyses": {"tangent": TANGENT}}
    once = {"kfold": {"folds": 5, "repeats": 1}, "permutations": 39, "baselines": False}
    snakemake(RUNS / "without-kki", "models", config=mirror() | LEAN | once | training)
    contrasts = {
        "adhd": {"patient": "ADHD"},
        "autism": {"patient": "HFA"},
        "autism_v_adhd": {"patient": "HFA", "control": "ADHD"},
    }
    sheet = {"source": "sheet", "sheet": str(unpacked() / "cni/subjects.tsv"), "layout": "region_by_time"}
    model = {"model": str(RUNS / "without-kki/results/models/abide/tangent.npz")}
    config = {"cohorts": {"cni": sheet | {"regions": "aal", "control": "Control", "contrasts": contrasts}}}
    config |= {"analyses": {"tangent": TANGENT}, "primary": "tangent", "baselines": False}
    snakemake(RUNS / "cni", TRUST, config=LEAN | config)
    outside = {"cohorts": {"cni": sheet | {"regions": "aal", "control": "Control", "patient": "HFA"}}}
    snakemake(RUNS / "outside", TRUST, config=outside | {"analyses": {"frozen": model}})
    rows = pd.concat([_verdicts(RUNS / "cni"), _verdicts(RUNS / "outside")])
    return readable(rows[["cohort", "analysis", "patients", "controls", *_bounded("auc"), "p_corrected", "outcome"]])


if __name__ == "__main__":
    rewrite("results", [paper, pooled, variants, numbers, cni])
