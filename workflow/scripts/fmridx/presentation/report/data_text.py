"""The methods text on the data: where they came from, who was kept, and how they were scanned."""

from collections.abc import Iterator
from typing import Any

from fmridx.predictions.dataset import with_target
from fmridx.presentation.report import answer, participants
from fmridx.presentation.report.stored import Cohort, Study
from fmridx.presentation.report.wording import counted, joined, settings_text, span
from fmridx.sources.listing import as_list
from fmridx.study.config import blank_cohort

SOURCES = {
    "abide": "ABIDE I (Di Martino et al. 2014), as shared by the Preprocessed Connectomes Project (Craddock et al. "
    "2013; {abide[pipeline]} pipeline, {abide[strategy]} strategy{series})",
    "adhd200": "ADHD-200 (ADHD-200 Consortium 2012; Bellec et al. 2017)",
    "cobre": "COBRE (Aine et al. 2017; doi:10.6084/m9.figshare.4197885.v1)",
    "fmriprep": "fMRIPrep's derivatives",
    "xcpd": "XCP-D's derivatives",
    "sheet": "a subject sheet",
}
# A cohort's settings that say which of its files, and which of their columns, are read.
READING = ["group_column", "columns", "missing", "scans", "layout", "regions", "atlas", "mask", "tr"]
READING += ["space", "resolution", "task", "session", "parcellation", "entities"]


def sources(study: Study) -> Iterator[str]:
    for name in _origins(study):
        own = study.config["cohorts"][name]
        if own["source"] == "simulated":
            yield f"The cohort {name} was simulated ({settings_text(own['simulation'])})."
        elif own["cohorts"]:
            made = "pooled" if len(own["cohorts"]) > 1 else "was drawn from"
            yield f"The cohort {name} {made} {joined(own['cohorts'])}."
        else:
            series = f", {study.config['abide']['atlas']} series" * (own["scans"] != "bold")
            source = SOURCES.get(own["source"], own["source"]).format(**study.config, series=series)
            yield f"The cohort {name} came from {source}."


def eligibility(study: Study) -> Iterator[str]:
    config = study.config
    for name in _origins(study):
        if limits := list(_limits(config["cohorts"][name])):
            yield f"We limited {name} to {joined(limits)}."
    if config["max_motion"] is not None:
        yield f"Subjects whose mean framewise displacement exceeded {config['max_motion']:g} mm were excluded."
    if config["min_minutes"] is not None:
        yield f"Subjects with less than {config['min_minutes']:g} minutes of data were excluded."


def flow(study: Study) -> Iterator[str]:
    for cohort in (Cohort(name, {}) for name in _origins(study)):
        steps = participants.flow(cohort)
        if len({step.split()[0] for step in steps}) > 1:
            yield f"The subjects of {cohort.name} numbered {', '.join(steps[:-1])}, and {steps[-1]}."


def sizes(study: Study) -> Iterator[str]:
    for cohort in study.cohorts:
        families = f", in {cohort.subjects['family'].nunique():,} families" * cohort.has_families
        yield f"In {cohort.name} we analysed {answer.groups(cohort)} from {counted(cohort.sites, 'site')}{families}."
        for target in dict.fromkeys(filter(None, (task.analysis.target for task in cohort.tasks.values()))):
            if 0 < (lacking := with_target(cohort.subjects, target)["label"].isna().sum()) < len(cohort.subjects):
                yield f"Of these, {lacking:,} lacked a value of {target}, and were left out of its prediction."
        if any(task.analysis.design.partitions == ("train", "holdout") for task in cohort.tasks.values()):
            parts = cohort.subjects["partition"].value_counts()
            yield f"Its fixed split had {parts.get('train', 0)} to train on and {parts.get('holdout', 0)} held out."


def scans(study: Study) -> Iterator[str]:
    """Cohorts that were scanned alike share their sentences."""
    alike: dict[str, list[str]] = {}
    for cohort in study.cohorts:
        alike.setdefault(" ".join(_scans(cohort)), []).append(cohort.name)
    yield from (f"In {joined(names)}, {text}" for text, names in alike.items() if text)
    usual = blank_cohort("sheet")
    for name in _origins(study):
        own = study.config["cohorts"][name]
        chosen = {key: own[key] for key in READING if own[key] != usual[key]}
        if own["source"] == "adhd200" and not own["folder"]:
            chosen |= study.config["adhd200"]
        if chosen:
            yield f"The files of {name} were read with {settings_text(chosen)}."


def _scans(cohort: Cohort) -> Iterator[str]:
    subjects, found, regions = cohort.subjects, cohort.acquisition, len(cohort.cells("regions"))
    atlas = f"{counted(regions, 'region')}" + f" of the atlas {found['atlas']}" * bool(found["atlas"])
    if not subjects["time_points"].any():
        yield from [f"each subject came as a correlation matrix of {atlas}."] * bool(regions)
        return
    tr = f"a repetition time of {span(subjects['tr'])} s" if subjects["tr"].any() else "an unstated repetition time"
    space = f", in {found['space']} space" * bool(found["space"])
    yield f"subjects had {span(subjects['time_points'])} volumes at {tr}{space}."
    if regions:
        yield f"Signals came from {atlas}" + f" (in {found['atlas_space']})" * bool(found["atlas_space"]) + "."
    for one in found["denoising"]:
        whose = (
            f"The signals of {counted(one['subjects'], 'subject')}" if len(found["denoising"]) > 1 else "The signals"
        )
        yield f"{whose} were {one['text'][0].lower()}{one['text'][1:]}"


def _limits(cohort: dict[str, Any]) -> Iterator[str]:
    if sites := as_list(cohort["site"]):
        yield f"the site{'s' * (len(sites) > 1)} {joined(sites)}"
    if chosen := cohort["subjects"]:
        yield f"the subjects listed in {chosen}" if isinstance(chosen, str) else counted(len(chosen), "listed subject")
    if cohort["sample"] != "all":
        yield f"ABIDE's {cohort['sample'].replace('_', '-')} sample"
    for column, kept in cohort["filter"].items():
        if isinstance(kept, dict):
            ends = [f"at {word} {kept[end]}" for end, word in (("min", "least"), ("max", "most")) if end in kept]
            yield f"subjects whose {column} was {joined(ends)}"
        else:
            yield f"subjects whose {column} was {' or '.join(map(str, as_list(kept)))}"


def _origins(study: Study) -> list[str]:
    return list(dict.fromkeys(name for cohort in study.cohorts for name in study.origins(cohort.name)))
