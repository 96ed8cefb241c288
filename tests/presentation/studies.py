"""Tiny studies of region series, run by the workflow's own scripts in this process and in the current folder."""

from importlib import import_module
from types import SimpleNamespace

import numpy as np

from fmridx.files import read_json
from fmridx.folders import STEPS, acquisition_file, permutations_file, predictions_file, regions_file, subjects_file
from fmridx.methods.feature_sets import Material
from fmridx.presentation.report.stored import Cohort, Study, table_file
from fmridx.study.config import load_config
from fmridx.study.design import Design
from fmridx.study.facts import read_facts
from fmridx.study.layout import series_file
from fmridx.study.plan import Plan
from tests.cohorts import simulated_study

QUICK = {
    "kfold": {"folds": 3, "repeats": 2},
    "permutations": 39,
}
ALONE = {"baselines": False, "learning_curve": False, "low_motion_variant": False}
QUALITY = ["participants.tsv", "coverage.tsv", "motion.json"]
TANGENT = {"features": "tangent", "classifier": "logistic"}


class Files(dict):
    """A job's inputs or outputs, by name or by number. Any other name is one of the study's tables."""

    def __getattr__(self, name):
        return self[name]

    def __missing__(self, name):
        return table_file(name)


def write_sheet(name="lab", seed=0, count=24, effect=3, confound="none", without=(), **columns):
    """Write a cohort of the groups `ill` and `well`, and return its settings. `columns` replace the sheet's own."""
    subjects, series = simulated_study(seed, count, effect, confound, regions=5)
    sheet = subjects[["subject", "group", "site", "age", "motion"]].assign(sex=np.resize([*"FFFMM"], count))
    sheet["subject"] = name + sheet["subject"]
    sheet["timeseries"] = sheet["subject"] + ".npy"
    for path, values in zip(sheet["timeseries"], series, strict=True):
        np.save(path, values)
    sheet.assign(**columns).drop(columns=list(without)).to_csv(f"{name}.csv", index=False)
    control = {} if "group" in without else {"control": "well"}
    return {"source": "sheet", "sheet": f"{name}.csv", "tr": 2} | control


def job(script, name="", given=(), made=(), **params):
    """`name` is its cohort's."""
    files = {"input": Files(given), "output": Files(made), "wildcards": SimpleNamespace(cohort=name)}
    import_module(script).main(SimpleNamespace(**files, params=SimpleNamespace(**params)))


def check(config):
    """Check the cohorts, and return the plan."""
    design = Design(load_config(QUICK | config))
    for name, cohort in design.cohorts.items():
        listing, settings = {0: f"{STEPS}/sources/{name}.json"}, {"cohort": cohort, "study": design.inputs[name]}
        if cohort["source"] != "pooled":
            scans = design.needs(name, Material.COVARIANCE)
            job("source", name, made=listing, **settings, regions=scans, scans=scans)
        job("cohort", name, listing, **settings, protocols=design.protocols(name), embedded=False)
    return Plan(design, {name: read_facts(name) for name in design.cohorts})


def run(config):
    """Make all that the report reads, apart from the figures and the group tests."""
    plan, patterns = check(config), []
    settings = plan.config
    for ids in {ids for facts in plan.facts.values() for ids in facts.series.values()}:
        if read_json(listed := f"{STEPS}/sets/{ids}.json")["scans"]:
            job("series", given={0: listed}, made={0: series_file(ids)})
    for task in [*plan.tasks, *plan.variants]:
        own, pattern = f"{task.cohort}/{task.name}", f"results/biomarkers/{task.cohort}/{task.name}/pattern.tsv"
        used = {"selections": f"results/selections/{own}.tsv", "pattern": pattern}
        folds, scores = {"condensed": f"{STEPS}/folds/{own}/condensed.npz"}, predictions_file(task.cohort, task.name)
        job("predict", made=used | folds | {"predictions": scores}, recipe=task.recipe)
        job("explain", given=used | {"regions": regions_file(task.cohort), "mask": []}, made=used)
        if task.shuffles is not None:
            job("permute", given=folds, made={0: permutations_file(task.cohort, task.name)}, task=task)
        patterns.append(pattern)
    subsets = [f"{STEPS}/subsets/{task.cohort}.json" for task in plan.with_subsets()]
    for task, path in zip(plan.with_subsets(), subsets, strict=True):
        wanted = {"motion": settings["low_motion_variant"], "learning": settings["learning_curve"]}
        folds = {"condensed": f"{STEPS}/folds/{task.cohort}/{task.name}/condensed.npz"}
        job("subsets", given=folds, made={0: path}, recipe=task.recipe, **wanted)
    job("score", tasks=plan.chosen)
    job(
        "trust",
        given={"subsets": subsets},
        tasks=plan.tasks,
        variants=plan.variants,
        leads={task.cohort: task.name for task in plan.leads},
        with_subsets=plan.with_subsets(),
        simulated=dict.fromkeys(plan.reported, False),
        effect=settings["effect"],
    )
    for task in plan.outside():
        summary = {0: f"results/summaries/{task.cohort}/{task.name}.json"}
        job("outside_summary", given={"acquisition": acquisition_file(task.cohort)}, made=summary, task=task)
    for name in plan.reported:
        series = [plan.region_files(name).series] if plan.facts[name].series else []
        made = {file.split(".")[0]: f"results/cohorts/{name}/{file}" for file in QUALITY}
        given = {"subjects": subjects_file(name), "regions": regions_file(name), "series": series}
        job("quality", given=given, made=made, covariates=settings["covariates"], describe=settings["describe"])
    return study_of(plan, patterns)


def study_of(plan, biomarker_files=()):
    return Study(plan.config, [Cohort.of(name, plan.tasks, biomarker_files) for name in plan.reported], plan.skipped)
