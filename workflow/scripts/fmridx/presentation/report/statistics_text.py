"""The methods text on the statistics: the scores, their tests, and the comparisons of the groups."""

from collections.abc import Iterator

from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.presentation.report.stored import Study
from fmridx.presentation.report.wording import joined, settings_text
from fmridx.scores.nuisance import ACQUISITION, title
from fmridx.scores.power import POWER
from fmridx.sources.reading.cells import find_heading
from fmridx.stats import LEVEL


def measures(study: Study) -> Iterator[str]:
    questions = study.questions
    if any(not question.target for question in questions):
        yield (
            "Diagnoses were scored by the area under the ROC curve (AUC), balanced accuracy, sensitivity and "
            "specificity, with 95% score intervals (Newcombe 2006; Wilson 1927), and probabilities by the Brier score "
            "and a calibration plot."
        )
    if any(question.target for question in questions):
        yield "Numbers were scored by Pearson's r, R² and the mean absolute error, with 95% intervals."
    if any(task.analysis.cross_validated for task in study.tasks) and questions:
        yield "Intervals were widened for the overlap of the folds' training sets."
    if any(task.compared_with for task in study.tasks) and questions:
        yield "Models were compared on the same subjects, by each one's contribution (after DeLong et al. 1988)."


def sites(study: Study) -> Iterator[str]:
    if any(question.cohort.sites > 1 for question in study.questions):
        yield (
            "Headline scores compared only subjects from the same site, so that telling sites apart earned no credit. "
            "Each site was also scored alone."
        )


def permutations(study: Study) -> Iterator[str]:
    tested = [
        task
        for question in study.questions
        for task in question.tasks
        if task.shuffles and task.name not in question.scores.index.difference(question.tested.index)
    ]
    if not tested:
        yield from ["No permutation test was run."] * bool(study.questions)
        return
    within = " within site" * any(cohort.sites > 1 for cohort in study.cohorts)
    for count in sorted({task.shuffles or 0 for task in tested}, reverse=True):
        names = dict.fromkeys(f"“{task.name}”" for task in tested if task.shuffles == count)
        yield f"We tested {joined(names)} against {count:,} shuffles of the labels{within}."
    if any(cohort.has_families for cohort in study.cohorts):
        yield "Families swapped their labels whole."
    if validated := [task.analysis for task in tested if task.analysis.cross_validated]:
        yield "Each shuffle redid one repeat of the cross-validation, tuning included (Ojala and Garriga 2010)."
    if any(analysis.learner.batched and analysis.repeats > 1 for analysis in validated):
        yield f"A linear model's shuffles were averaged with a second repeat if p was close to {LEVEL}."
    if any(not analysis.learner.batched for analysis in validated):
        yield f"The slower classifiers' tests stopped once p could no longer reach {LEVEL}."
    if len(validated) < len(tested):
        yield "Where one model was fixed, the held-out labels were shuffled against its scores."
    if primary := dict.fromkeys(f"“{task.name}”" for task in tested if task.primary):
        among_contrasts = any(task.primary and task.contrast_of for task in tested)
        corrected = "corrected only over the contrasts, by Holm's method" if among_contrasts else "not corrected"
        yield f"The primary analysis was {joined(primary)}, whose p was {corrected}."
    others = [task.cohort for task in tested if not task.primary]
    if len(others) > len(set(others)):
        yield (
            f"Each cohort's {'other ' * bool(primary)}tests were corrected together by the largest statistic of each "
            "shuffle (Westfall and Young 1993)."
        )
    if any(task.contrast_of and not task.primary for task in tested):
        yield f"{'Other p' if primary else 'P'}-values were multiplied by the number of contrasts."
    elif primary and len(others) == len(set(others)) > 0:
        yield "With only one other test in a cohort, that one needed no correction either."
    if any(analysis.design.new_site for analysis in validated):
        yield "Where sites were left out in turn, a positive verdict also needed an interval that excluded chance."
    if any(task.analysis.learner.selects and not task.analysis.model for task in tested):
        yield "To audit leakage, features were also selected once on everyone, with true and shuffled labels."


def confounds(study: Study) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for question in study.questions:
        subjects = question.cohort.subjects.replace("", None).dropna(axis=1, how="all")
        wanted = question.task.covariates
        varying = [name for name in dict.fromkeys([*wanted, *ACQUISITION]) if name in subjects]
        varying = [name for name in varying if subjects.groupby("site")[name].nunique(dropna=False).max() > 1]
        unknown = joined(title(name) for name in wanted if name not in subjects)
        allowed = f"allowed for {joined(map(title, varying)) or 'no covariate'}"
        text = f"verdict{f' on {question.target}' * bool(question.target)} {allowed}"
        alike.setdefault(text + f", but had no data on {unknown}" * bool(unknown), []).append(question.cohort.name)
    for text, names in alike.items():
        yield f"In {joined(names)}, the {text}." if len(study.cohorts) > 1 else f"The {text}."
    if study.questions:
        yield (
            "Confounds were taken within site and with curvature. Scores counted as confounded if they depended on "
            "one given the label (after Spisak 2022) and said nothing clear beyond it, or if one alone told the label."
        )
    columns = {name for cohort in study.cohorts for name in cohort.subjects}
    if described := [name for name in study.config["describe"] if find_heading(name, columns)]:
        yield f"We described {joined(described)} without allowing for {'them' if len(described) > 1 else 'it'}."


def robustness(study: Study) -> Iterator[str]:
    varied = [name for c in study.cohorts for table in ("variants", "learning") for name in c.rows(table)["analysis"]]
    leads = joined(f"“{name}”" for name in dict.fromkeys(varied)) or "the leading analysis"
    if variants := variant_changes(study.config["variants"]):
        named = joined(f"{name} ({changes})" for name, changes in variants.items())
        yield f"We ran {leads} again under the variant{'s' * (len(variants) > 1)} {named}."
    limits = [f"{x:.2g}" for cohort in study.cohorts for x in cohort.rows("variants")["motion_limit"].dropna()]
    if study.config["low_motion_variant"] and limits:
        yield (
            f"We also ran {leads} on those whose mean displacement was at most "
            f"{' or '.join(dict.fromkeys(limits))} mm, and on random subsets of the same size."
        )
    if study.config["learning_curve"] and any(len(cohort.rows("learning")) for cohort in study.cohorts):
        yield f"For a learning curve, we trained {leads} on shares of each training set."


def power(study: Study) -> Iterator[str]:
    names = {"auc": "an AUC", "r": "an r"}
    metrics = dict.fromkeys(question.metric for question in study.questions)
    if effects := " or ".join(f"{names[metric]} of {study.config['effect'][metric]:g}" for metric in metrics):
        yield (
            "From the variance behind the intervals we found the least effect that each sample could detect with "
            f"{POWER:.0%} power, and the sample that {effects} would need."
        )


def group_differences(study: Study) -> Iterator[str]:
    def any_has(name: str) -> bool:
        return any(cohort.biomarker_file(name) for cohort in study.cohorts)

    settings = study.config["biomarkers"]
    maps = [entry.title for name, entry in FEATURE_SETS.items() if any_has(f"{name}_clusters.tsv")]
    if any_has("edges.tsv") or maps:
        adjusted = joined(["site", *map(title, study.config["covariates"]), "the acquisition"])
        yield (
            f"The groups were compared by Welch's test, adjusted for {adjusted} where those were known and varied. "
            f"Family-wise p-values came from the largest statistic of {settings['shuffles']:,} shuffles."
        )
    if any_has("edges.tsv"):
        yield (
            f"Each pair of regions' correlation was tested at a false discovery rate of {LEVEL}, and connected sets "
            "of those with p < 0.001 by the network-based statistic (Zalesky et al. 2010)."
        )
    if any(len(cohort.biomarkers("networks")) for cohort in study.cohorts):
        yield "The mean correlation within and between networks was tested family-wise."
    if any_has("graph.tsv"):
        yield (
            "Each influence in the group's graph was estimated by one unpenalised step from the group's fit, and "
            f"tested at a false discovery rate of {LEVEL} under any dependence, allowing for regions that were noisier "
            "in one group. It got a direction only if the noises at its ends were independent, and the direction beat "
            f"Gaussian copies of the series and held in at least 90% of {settings['splits']} random half splits."
        )
    if maps:
        yield f"Each voxel's {joined(maps)} was tested family-wise."
    if any(len(cohort.biomarkers(f"{t.name}/pattern")) for cohort in study.cohorts for t in cohort.beating_chance):
        yield "Models that beat chance were described by their activation patterns (Haufe et al. 2014)."
    if any(cohort.biomarker_file(f"{name}/regions.tsv") for cohort in study.cohorts for name in cohort.tasks):
        atlases = "" if all(c.simulated for c in study.cohorts) else f" of {joined(settings['voxel_atlases'])}"
        yield f"The chosen LLE volumes were described by t-maps, whose voxels were counted in the regions{atlases}."


def papers(study: Study) -> Iterator[str]:
    if study.config["papers"] and any(cohort.biomarker_file("graph.tsv") for cohort in study.cohorts):
        yield (
            "The two-step paper's tables kept its own unadjusted t-tests, which do not localise a change, with "
            f"{study.config['biomarkers']['seed_region']} as the seed region."
        )


def variant_changes(variants: dict[str, dict]) -> dict[str, str]:
    return {name: settings_text(changes) for name, changes in variants.items()}
