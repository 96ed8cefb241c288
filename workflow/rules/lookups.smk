# What the rules look up in the plan: their inputs and parameters, stage by stage.


# Cohorts


def cohort_settings(wildcards):
    return {key: value for key, value in STUDY["cohorts"][wildcards.cohort].items() if key != "published"}


def cohort_sources(wildcards):
    if members := STUDY["cohorts"][wildcards.cohort]["cohorts"]:
        return expand(rules.cohort.output, cohort=members)
    return [f"{STEPS}/sources/{DESIGN.listed_by[wildcards.cohort]}.json"]


def own_files(wildcards):
    """A stamp of the user's files. As inputs, a missing one would stop Snakemake before our check names it."""
    return stamp_of_cohort(wildcards.cohort)


@cache
def stamp_of_cohort(name):
    return watched(STUDY["cohorts"][name])


def quality_files(wildcards):
    return expand(rules.quality.output, cohort=plan().reported)


# Predictions


def training_files(wildcards):
    return recipe(wildcards).training.files


def test_of(wildcards):
    """The task, less its roles in the report, which change no test."""
    return task(wildcards)._replace(primary=False, added=False, compared_with=None)


def explanation_files(wildcards):
    return files_of(rules.explain.output.selections, [task for task in plan().chosen if not task.analysis.model])


# Scores


def scored_files(tasks):
    """The causal features come too, because they say whether their fit converged."""
    causal = [path for task in tasks for part in task.recipe.parts for path in part.causal]
    return files_of(rules.predict.output.predictions, tasks) + files_of(subjects_file("{cohort}"), tasks) + causal


def judged_files(wildcards):
    tasks = plan().tasks + plan().variants
    return scored_files(tasks) + files_of(rules.permute.output[0], [t for t in tasks if t.shuffles is not None])


def table(name):
    return report(f"results/tables/{name}.tsv", caption="../report/scores.rst", category="Scores")


# Models


def freezing(wildcards):
    return plan().to_freeze(wildcards.cohort, wildcards.analysis)


@cache
def say_once(sentence):
    logger.warning(sentence)


def model_files(wildcards):
    """If no analysis can be frozen, asking for their files gives the reason as an error."""
    trained = [task for task in plan().chosen if not task.analysis.model]
    built_in = [task for task in trained if task.analysis.classifier != "own"]
    for task in trained if built_in else []:
        if task not in built_in:
            say_once(f"Analysis {task.name} is left out. {OWN_ESTIMATOR}")
    return files_of(rules.freeze.output.model, built_in or trained)


def outside_summaries(wildcards):
    return files_of(rules.outside_summary.output[0], plan().outside())


# Biomarkers


def region_files(wildcards):
    """Of the two-step fit."""
    return {key: path for key, path in plan().region_files(wildcards.cohort)._asdict().items() if key != "estimates"}


def site_files(wildcards):
    files = [plan().region_files(cohort) for cohort in plan().two_step_sites()]
    return {key: [getattr(one, key) for one in files] for key in ("subjects", "regions", "series", "causal")}


def edge_tables(cohort):
    tables = rules.edges.output.items() if cohort in plan().edge_cohorts() else []
    return {name: path.format(cohort=cohort) for name, path in tables}


def biomarker_files(wildcards):
    """All that the study finds, apart from the papers' own tests."""
    cohorts = [cohort for cohort in plan().reported if cohort in plan().edge_cohorts() or plan().measures(cohort)]
    files = expand(rules.biomarker_figures.output, cohort=cohorts)
    files += expand(rules.edges.output, cohort=plan().edge_cohorts())
    files += expand(rules.graph.output, cohort=plan().causal_cohorts())
    for cohort in cohorts:
        files += expand(rules.map_tests.output, cohort=cohort, measure=plan().measures(cohort))
    return files


# Presentation


def paper_files(wildcards):
    files = []
    if any(task.analysis.classifier == "forward_svm" for task in plan().chosen):
        files += rules.two_step_accuracy.output
    if plan().two_step_sites():
        files += rules.two_step_biomarkers.output
    if plan().by_volume():
        files += rules.lle_tables.output + files_of(rules.lle_figure.output.png, plan().by_volume("lle"))
    return files


def export_folders(wildcards):
    return expand(rules.export.output, cohort=plan().causal_cohorts())


def is_simulated(wildcards):
    return plan().facts[wildcards.cohort].simulated


def wanted_paper_files(wildcards):
    return paper_files(wildcards) if STUDY["papers"] else []


def drawn_files(cohort):
    """What a cohort's figures read, besides the study's tables."""
    tasks = [task for task in plan().tasks if task.cohort == cohort]
    tested = [task for task in tasks if task.shuffles is not None]
    return files_of(rules.predict.output.predictions, tasks) + files_of(rules.permute.output[0], tested)


def described_files(wildcards):
    """The group tests, and what each model used."""
    trained = [task for task in plan().chosen if not task.analysis.model]
    maps = files_of(rules.voxel_maps.output.regions, plan().by_volume("lle"))
    return biomarker_files(wildcards) + files_of(rules.explain.output.pattern, trained) + maps
