"""The methods text on the models: what was predicted, from what, and how it was fitted."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from fmridx.methods.analysis import Analysis
from fmridx.methods.feature_sets import Material
from fmridx.presentation.report.stored import Study
from fmridx.presentation.report.wording import joined, settings_text
from fmridx.scores.nuisance import title

FEATURES_END = -2  # an analysis's last two sentences are on its classifier and its protocol


def analyses(study: Study) -> Iterator[str]:
    by_protocol: dict[str, dict[str, None]] = {}
    for task in (task for task in study.tasks if not task.added):
        aim = f", to predict {task.analysis.target}" * bool(task.analysis.target)
        train, cohorts = task.analysis.train, [cohort.name for cohort in study.cohorts if task.name in cohort.tasks]
        where = f", in {joined(cohorts)}" * (len(cohorts) < len(study.cohorts))
        by_protocol.setdefault(f"training on {train}" if train else task.analysis.design.title, {})[
            f"{task.analysis.title}{aim} (“{task.name}”{where})"
        ] = None
    for protocol, named in by_protocol.items():
        yield f"With {protocol}, we evaluated {joined(named)}." if len(by_protocol) > 1 else f"We ran {joined(named)}."
    if added := dict.fromkeys(task.analysis.title for task in study.tasks if task.added):
        yield f"For comparison we added {joined(added)}, on the same folds."
    for cohort in study.cohorts:
        for summary in cohort.frozen.values():
            card = summary["card"]
            yield (
                f"The model {summary['model']} had been trained elsewhere to predict {card['predicts']} "
                f"({card['training_sample']}), and was applied unchanged."
            )


def features(study: Study) -> Iterator[str]:
    yield from (sentence for task in study.tasks for sentence in task.analysis.sentences[:FEATURES_END])
    for analysis in (task.analysis for task in study.tasks if task.analysis.covariates):
        aim = f" for predicting {analysis.target}" * bool(analysis.target)
        yield f"The covariate features{aim} were {joined(map(title, analysis.covariates))}, where known."


def fitting(study: Study) -> Iterator[str]:
    """The classifiers and then the protocols, each in its own table's words."""
    for same_kind in zip(*(task.analysis.sentences[FEATURES_END:] for task in study.tasks), strict=False):
        yield from same_kind
    yield from _by_analysis(study, _repeats)
    trained = [task.analysis for task in study.tasks if not task.analysis.model]
    further = [settings_text({name: value}) for analysis in trained for name, value in _unsaid(analysis).items()]
    if further:
        yield f"Further settings were {joined(dict.fromkeys(further))}."


def preparation(study: Study) -> Iterator[str]:
    yield from _by_analysis(study, _adjustment)
    yield from _by_analysis(study, _harmonising)
    if any(not task.analysis.learner.takes_volumes for task in study.tasks):
        yield "Any missing feature was given the training subjects' mean."


def leakage(study: Study) -> Iterator[str]:
    trained = [task.analysis for task in study.tasks if not task.analysis.model]
    if trained:
        yield "Only training subjects were used to scale and select features, tune models and set thresholds."
    if any(analysis.cross_validated and analysis.uses(Material.CAUSAL) for analysis in trained):
        yield "Under cross-validation, the two-step fit saw all scans, and no label."
    if any(analysis.cross_validated and analysis.uses_voxels for analysis in trained):
        yield "Under cross-validation, all scans shared one brain mask."
    if trained and any(cohort.has_families for cohort in study.cohorts):
        yield "A family was always held out together."
    if trained:
        yield f"The random seed was {joined(sorted({analysis.seed for analysis in trained}))}."


def outputs(study: Study) -> Iterator[str]:
    yield from _by_analysis(study, _probabilities)


def _by_analysis(study: Study, sentence: Callable[[Analysis], str]) -> Iterator[str]:
    """Each different sentence, with the names of its analyses unless it holds for all."""
    names: dict[str, dict[str, None]] = {}
    for task in study.tasks:
        names.setdefault(sentence(task.analysis), {})["the added models" if task.added else f"“{task.name}”"] = None
    for text, own in names.items():
        if text:
            yield f"{text}." if len(names) == 1 else f"{text} (in {joined(own)})."


def _repeats(analysis: Analysis) -> str:
    return f"Scores were averaged over {analysis.repeats} repeats with other seeds" * (analysis.repeats > 1)


def _adjustment(analysis: Analysis) -> str:
    names = joined(map(title, analysis.adjust))
    return names and f"The linear effects of {names}, fitted on training subjects, were taken out of the features"


def _harmonising(analysis: Analysis) -> str:
    return analysis.harmonise * (
        "Sites were harmonised by ComBat (Johnson et al. 2007), fitted on training subjects with neither labels nor "
        "covariates; a site with fewer than three of them was left as it was"
    )


def _probabilities(analysis: Analysis) -> str:
    if analysis.target:
        return "A predicted number included its site's training mean"
    prevalence = f"a prevalence of {analysis.prevalence:g}" if analysis.prevalence else "the training prevalence"
    return (
        "A score above 0 counted as a patient. Probabilities were calibrated on scores held out within the training "
        f"subjects, and given at {prevalence}"
    )


def _unsaid(analysis: Analysis) -> dict[str, Any]:
    """The settings that its sentences leave out, known by the sentences staying the same when they change."""

    def unsaid(changed: dict[str, Any]) -> bool:
        return replace(analysis, settings=analysis.settings | changed).sentences == analysis.sentences

    left: dict[str, Any] = {}
    for name, section in analysis.settings.items():
        if not isinstance(section, dict):
            left |= {name: section} if name != "covariates" and unsaid({name: -1}) else {}
            continue
        unused = ["repeats", *["transfer"] * (not analysis.train)]
        own = {key: value for key, value in section.items() if key not in unused}
        left |= {f"{name}.{key}": value for key, value in own.items() if unsaid({name: section | {key: -1}})}
    return left
