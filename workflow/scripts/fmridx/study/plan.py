"""Which analyses run on which cohorts. The rules only look things up here."""

from collections.abc import Iterator, Mapping

from fmridx.errors import InputError
from fmridx.folders import regions_file, subjects_file
from fmridx.limits import check_embedding
from fmridx.methods.analysis import Analysis, Task
from fmridx.methods.feature_sets import Material
from fmridx.study import layout
from fmridx.study.config import Config
from fmridx.study.facts import Facts
from fmridx.study.obstacles import obstacle
from fmridx.study.requests import baseline, requests


class Plan:
    def __init__(self, config: Config, facts: Mapping[str, Facts]) -> None:
        self.config, self.facts = config, facts
        self.skipped: list[str] = []  # a sentence for each analysis that does not suit a cohort
        self.chosen = list(self._chosen())
        self.tasks = list(self.chosen)  # with the baselines that stand beside them
        for number, task in enumerate(self.chosen):
            standard, _ = (self._baseline(features, task) for features in ("tangent", "covariates"))
            self.tasks[number] = task._replace(compared_with=standard if standard != task.name else None)

    def task(self, cohort: str, name: str) -> Task:
        for task in self.tasks:
            if (task.cohort, task.name) == (cohort, name):
                return task
        raise InputError(f"The study runs no analysis `{name}` on a cohort `{cohort}`. Check both names.")

    def region_files(self, cohort: str) -> layout.RegionFiles:
        series = self.facts[cohort].series["all"]
        fit = layout.causal_file(series, series), layout.model_file(series)
        return layout.RegionFiles(subjects_file(cohort), regions_file(cohort), layout.series_file(series), *fit)

    def causal_cohorts(self) -> list[str]:
        """The cohorts with diagnoses that an analysis gives two-step features."""
        used = {name for t in self.chosen if t.analysis.uses(Material.CAUSAL) for name in (t.cohort, t.analysis.train)}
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
        own = [task for task in self.chosen if task.cohort == cohort and not task.analysis.train]
        return [task for task in own if task.analysis.learner.selects and task.analysis.uses_regions]

    def by_volume(self, features: str | None = None) -> list[Task]:
        """The tasks that choose among their own cohort's volumes."""
        tasks = [task for task in self.chosen if task.analysis.learner.takes_volumes and not task.analysis.train]
        return [task for task in tasks if features in (None, *task.analysis.features)]

    def origin(self, cohorts: list[str]) -> str:
        """A caption's sentence on whether the data are real."""
        simulated = [cohort for cohort in dict.fromkeys(cohorts) if self.facts[cohort].simulated]
        return f"Simulated data: {', '.join(simulated)}." if simulated else "Real data."

    def _chosen(self) -> Iterator[Task]:
        problems, given = [], self.config["analyses"]
        for request in requests(self.config):
            name, analysis = request.name, request.analysis
            reasons = {cohort: obstacle(analysis, cohort, self.facts) for cohort in request.cohorts}
            refused = [f"Analysis {name} cannot run on {cohort}: {why}" for cohort, why in reasons.items() if why]
            if given and (given[name]["cohorts"] or all(reasons.values())):
                problems += refused
            self.skipped += refused
            for cohort in (cohort for cohort, why in reasons.items() if not why):
                facts, primary = self.facts[cohort], name == self.config["primary"]
                if lle := analysis.settings.get("lle"):
                    check_embedding(facts.voxels, lle["radius"], analysis.settings["max_components"], facts.time_points)
                tested = facts.labelled and (request.headline or primary)
                yield self._task(cohort, name, analysis)._replace(tested=tested, primary=primary)
        if problems:
            raise InputError(*problems)

    def _baseline(self, features: str, beside: Task) -> str | None:
        """The name of the task's baseline, which joins the plan if it is wanted and not yet there."""
        analysis, cohort = baseline(features, beside.analysis, self.config), beside.cohort
        if present := [task.name for task in self.tasks if (task.cohort, task.analysis) == (cohort, analysis)]:
            return present[0]
        if not self.config["baselines"] or not self.facts[cohort].labelled or obstacle(analysis, cohort, self.facts):
            return None
        name = "_".join(filter(None, ["baseline", features, analysis.protocol, analysis.train]))
        self.tasks.append(self._task(cohort, name, analysis)._replace(added=True))
        return name

    def _task(self, cohort: str, name: str, analysis: Analysis) -> Task:
        return Task(cohort, name, layout.recipe(analysis, cohort, self.facts), self.facts[cohort].simulated)


def voxel_atlases(config: Config, cohort: str) -> dict[str, str]:
    """By name, the atlases in which a cohort's significant voxels are counted. A simulation has its own."""
    members = config["cohorts"][cohort]["cohorts"] or [cohort]
    if all(config["cohorts"][name]["source"] == "simulated" for name in members):
        return {"simulated": f"{layout.STEPS}/sources/{members[0]}/atlas.nii"}
    return {name.rsplit("/")[-1]: name for name in config["biomarkers"]["voxel_atlases"]}
