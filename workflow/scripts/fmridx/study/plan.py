"""Which analyses run on which cohorts. The rules only look things up here."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from fmridx.errors import InputError
from fmridx.folders import acquisition_file, regions_file, subjects_file
from fmridx.frozen.header import OWN_ESTIMATOR
from fmridx.limits import check_embedding
from fmridx.methods.analysis import Analysis, Freezing, Task, Variation
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.sources.reading.cells import find_heading
from fmridx.study import layout
from fmridx.study.config import Config
from fmridx.study.design import Design
from fmridx.study.facts import Facts
from fmridx.study.obstacles import check_own_parts, obstacle
from fmridx.study.requests import DEFAULT_PRIMARIES, SECONDARY_SHUFFLES, allowed_for, baseline, shuffles_of
from fmridx.study.resources import too_slow_by_default


class Plan:
    def __init__(self, design: Design, facts: Mapping[str, Facts]) -> None:
        self.design, self.config, self.facts = design, design.config, facts
        self.skipped: list[str] = []  # a sentence for each analysis that a cohort goes without
        self.chosen = self._with_default_primaries(list(self._chosen()))
        self.tasks = list(self.chosen)  # with the baselines that stand beside them
        for number, task in enumerate(self.chosen):
            standard, _ = (
                self._baseline(name, task) for name in (FEATURE_SETS[task.analysis.features[0]].standard, "covariates")
            )
            self.tasks[number] = task._replace(compared_with=standard if standard != task.name else None)
        wholes = set(design.contrast_of.values()) - {task.cohort for task in self.chosen}
        self.reported = [cohort for cohort in design.own_cohorts if cohort not in wholes]  # each gets a verdict
        self.leads = [lead for cohort in self.reported if (lead := self.lead(cohort))]
        self.variants = list(self._variants())

    def task(self, cohort: str, name: str) -> Task:
        for task in [*self.tasks, *self.variants]:
            if (task.cohort, task.name) == (cohort, name):
                return task
        raise InputError(f"The study runs no analysis `{name}` on a cohort `{cohort}`. Check both names.")

    def lead(self, cohort: str) -> Task | None:
        """The task that variants vary: the cohort's primary one, or else its first headline analysis of fMRI."""
        tested = [
            t for t in self.chosen if t.cohort == cohort and t.shuffles is not None and not t.analysis.only_covariates
        ]
        return max(tested, key=lambda task: task.primary, default=None)

    def with_subsets(self) -> list[Task]:
        """The tasks that get a low-motion variant and a learning curve."""
        wanted = self.config["low_motion_variant"] or self.config["learning_curve"]
        return [task for task in self.leads if wanted and not task.analysis.model]

    def outside(self) -> list[Task]:
        """The tasks that apply a frozen model."""
        return [task for task in self.tasks if task.analysis.model]

    def to_freeze(self, cohort: str, name: str) -> Freezing:
        """The task's analysis on the whole of its training cohort."""
        task = self.task(cohort, name)
        if task.analysis.classifier == "own" or task.analysis.model:
            raise InputError(f"Analysis {name}: {'it is frozen already.' if task.analysis.model else OWN_ESTIMATOR}")
        trainer, whole = task.analysis.train or cohort, replace(task.analysis, protocol="kfold", train=None)
        recipe = layout.recipe(whole, trainer, self.facts, self.design.contrast_of)
        fit = [str(Path(path).with_name("model.npz")) for path in recipe.parts[0].causal]
        return Freezing(
            task, recipe, regions_file(trainer), acquisition_file(trainer), self.facts[trainer].digests, tuple(fit)
        )

    def region_files(self, cohort: str) -> layout.RegionFiles:
        series, fitted = (
            self.facts[name].series["all"] for name in (cohort, self.design.contrast_of.get(cohort, cohort))
        )
        settings = layout.settings_id(self.config["two_step"])
        fit = layout.causal_file(settings, fitted, series), layout.model_file(settings, fitted)
        tables, estimates = (
            (subjects_file(cohort), regions_file(cohort)),
            layout.estimates_file(settings, fitted, series),
        )
        return layout.RegionFiles(*tables, layout.series_file(series), *fit, estimates)

    def map_files(self, cohort: str, measure: str) -> layout.MapFiles:
        mask = self.facts[self.design.contrast_of.get(cohort, cohort)].masks["all"]
        return layout.MapFiles(layout.maps_file(measure, mask, self.facts[cohort].sets["all"]), layout.mask_file(mask))

    def edge_cohorts(self) -> list[str]:
        """The cohorts whose edges and networks are compared between the groups."""
        return [cohort for cohort in self.reported if self._has_both_groups(cohort) and self.facts[cohort].n_regions]

    def measures(self, cohort: str) -> list[str]:
        """The maps that a cohort's analyses use, and that are therefore compared between its groups."""
        own = [t.analysis for t in self.chosen if t.cohort == cohort and self._has_both_groups(cohort)]
        used = {name for analysis in own if not analysis.model for name in analysis.features}
        return [name for name, entry in FEATURE_SETS.items() if name in used and entry.made_from is Material.MAPS]

    def causal_cohorts(self) -> list[str]:
        """The cohorts with diagnoses that an analysis gives two-step features."""
        fitted = [
            t
            for t in self.chosen
            if t.analysis.uses(Material.CAUSAL) and not t.analysis.model and not t.analysis.target
        ]
        used = {name for t in fitted for name in (t.cohort, t.analysis.train)}
        return [cohort for cohort, facts in self.facts.items() if cohort in used and facts.labelled]

    def two_step_sites(self) -> list[str]:
        """The cohorts that stand side by side in the paper's tests: with the same regions, and no subject twice."""
        chosen: list[str] = []
        seen: set[str] = set()
        for cohort in sorted(
            self.causal_cohorts(), key=lambda name: self.config["cohorts"][name]["source"] == "pooled"
        ):
            own, first = self.facts[cohort], self.facts[(chosen or [cohort])[0]]
            if (own.regions, own.simulated) == (first.regions, first.simulated) and seen.isdisjoint(own.scans["all"]):
                chosen.append(cohort)
                seen.update(own.scans["all"])
        return chosen

    def selecting(self, cohort: str) -> list[Task]:
        """The tasks that choose among a cohort's own edges."""
        own = [task for task in self.chosen if task.cohort == cohort and task.analysis.trains_on_own]
        return [task for task in own if task.analysis.learner.selects and task.analysis.uses_regions]

    def by_volume(self, features: str | None = None) -> list[Task]:
        """The tasks that choose among their own cohort's volumes."""
        tasks = [task for task in self.chosen if task.analysis.learner.takes_volumes and task.analysis.trains_on_own]
        return [task for task in tasks if features in (None, *task.analysis.features)]

    def origin(self, cohorts: list[str]) -> str:
        """A caption's sentence on whether the data are real."""
        simulated = [cohort for cohort in dict.fromkeys(cohorts) if self.facts[cohort].simulated]
        return f"Simulated data: {', '.join(simulated)}." if simulated else "Real data."

    def _has_both_groups(self, cohort: str) -> bool:
        return {row["label"] for row in self.facts[cohort].rows} >= {"0", "1"}

    def _chosen(self) -> Iterator[Task]:
        problems: list[str] = []
        by_default = not self.config["analyses"]
        for request in self.design.requests:
            name, analysis = request.name, request.analysis
            reasons = {
                cohort: obstacle(analysis, cohort, self.facts)
                or by_default * too_slow_by_default(analysis, self.facts[cohort])
                for cohort in request.cohorts
            }
            refused = {c: f"Analysis {name} cannot run on {c}: {why}" for c, why in reasons.items() if why}
            if request.insists or (not by_default and all(reasons.values())):
                problems += refused.values()
            self.skipped += [
                text for cohort, text in refused.items() if not by_default or self._expected(analysis, cohort)
            ]
            for cohort in (cohort for cohort, why in reasons.items() if not why):
                primary = name == self.config["primary"]
                task = self._task(cohort, name, analysis, self.config, tested=request.headline or primary)
                yield task._replace(primary=primary)
        if problems:
            raise InputError(*problems)

    def _expected(self, analysis: Analysis, cohort: str) -> bool:
        """Whether a default analysis is meant for this kind of cohort, so that its absence needs a reason."""
        facts = self.facts[cohort]
        return facts.sites >= analysis.design.fewest_sites and (facts.kind == "bold" or not analysis.uses_voxels)

    def _with_default_primaries(self, tasks: list[Task]) -> list[Task]:
        if self.config["analyses"] or self.config["primary"]:
            return tasks
        first = {t.cohort: name for name in reversed(DEFAULT_PRIMARIES) for t in tasks if t.name == name}
        chosen = [task._replace(primary=task.name == first.get(task.cohort)) for task in tasks]
        fewer = self.config["permutations"] is None
        return [
            t._replace(shuffles=SECONDARY_SHUFFLES) if fewer and t.shuffles and not t.primary else t for t in chosen
        ]

    def _baseline(self, features: str, beside: Task) -> str | None:
        """The name of the task's baseline, which joins the plan if it is wanted and not yet there."""
        if beside.analysis.model:
            return None
        cohort = beside.cohort
        analysis = baseline(features, beside.analysis, self.config).sized(self.facts[cohort].subjects)
        if present := [task.name for task in self.tasks if (task.cohort, task.analysis) == (cohort, analysis)]:
            return present[0]
        if (
            not self.config["baselines"]
            or not self._scorable(analysis, cohort)
            or obstacle(analysis, cohort, self.facts)
        ):
            return None
        target = analysis.target and re.sub(r"\W", "_", analysis.target, flags=re.ASCII)
        name = "_".join(filter(None, ["baseline", features, analysis.protocol, analysis.train, target]))
        while any((task.cohort, task.name) == (cohort, name) for task in self.tasks):
            name += f"_{beside.name}"
        self.tasks.append(self._task(cohort, name, analysis, self.config)._replace(added=True))
        return name

    def _variants(self) -> Iterator[Task]:
        for name, variant in self.design.variants.items():
            for lead in self.leads:
                analysis = next((r.analysis for r in variant.requests if r.name == lead.name), lead.analysis)
                cohort = variant.cohorts[lead.cohort]
                if why := obstacle(analysis, cohort, self.facts):
                    raise InputError(f"Under the variant {name}, {lead.name} cannot run on {lead.cohort}: {why}")
                task = self._task(cohort, f"{lead.name}~{name}", analysis, variant.config, tested=True)
                yield task._replace(primary=True, contrast_of=None, varies=Variation(name, lead.cohort))

    def _scorable(self, analysis: Analysis, cohort: str) -> bool:
        facts = self.facts[cohort]
        return bool(find_heading(analysis.target, facts.columns)) if analysis.target else facts.labelled

    def _task(self, cohort: str, name: str, analysis: Analysis, config: Config, tested: bool = False) -> Task:
        facts = self.facts[cohort]
        analysis = analysis.sized(facts.subjects)
        if lle := analysis.settings.get("lle"):
            check_embedding(facts.voxels, lle["radius"], analysis.settings["max_components"], facts.time_points)
        subjects = [row["subject"] for one in filter(None, [analysis.train, cohort]) for row in self.facts[one].rows]
        check_own_parts(analysis, subjects, self.config["cohorts"][cohort]["group_column"])
        return Task(
            cohort,
            name,
            layout.recipe(analysis, cohort, self.facts, self.design.contrast_of),
            facts.simulated,
            covariates=allowed_for(analysis, config),
            shuffles=shuffles_of(analysis, config, facts.subjects)
            if tested and self._scorable(analysis, cohort)
            else None,
            contrast_of=self.design.contrast_of.get(cohort),
        )


def voxel_atlases(config: Config, cohort: str) -> dict[str, str]:
    """By name, the atlases in which a cohort's significant voxels are counted. A simulation has its own."""
    members = config["cohorts"][cohort]["cohorts"] or [cohort]
    if all(config["cohorts"][name]["source"] == "simulated" for name in members):
        return {"simulated": f"{layout.STEPS}/sources/{members[0]}/atlas.nii"}
    return {name.rsplit("/")[-1]: name for name in config["biomarkers"]["voxel_atlases"]}
