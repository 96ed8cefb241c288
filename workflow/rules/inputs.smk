# The inputs and parameters that depend on the plan.


def cohort_settings(wildcards):
    return {key: value for key, value in COHORTS[wildcards.cohort].items() if key != "published"}


def cohort_sources(wildcards):
    if members := COHORTS[wildcards.cohort]["cohorts"]:
        return [path for name in members for path in (manifest(name), layout.subjects_file(name))]
    return [f"results/steps/sources/{wildcards.cohort}.json"]


def own_files(wildcards):
    """A stamp of the user's files. As inputs, a missing one would stop Snakemake before our check names it."""
    return watched(COHORTS[wildcards.cohort])


def cohort_series(wildcards):
    series = facts(wildcards.cohort).series
    return [layout.series_file(series["all"])] if series else []


def regional_files(wildcards):
    return layout.regional_files(wildcards.cohort, facts(wildcards.cohort))


def quality_files(wildcards):
    runs()
    return expand(rules.quality.output, cohort=COHORTS)


def task(wildcards):
    analysis = ANALYSES[wildcards.analysis]
    method = {key: value for key, value in analysis.items() if key not in ("cohorts", "headline")}
    return method, layout.parts(wildcards.cohort, analysis), method_settings(STUDY, analysis)


def classifier_code(script):
    return lambda wildcards: code(script, f"predictions/classifiers/{ANALYSES[wildcards.analysis]['classifier']}.py")


def dataset_files(wildcards, parts=None):
    analysis, members, settings = task(wildcards)
    return layout.dataset_files(members[:parts], analysis, facts, settings.get("refit", False))


def training_files(wildcards):
    return dataset_files(wildcards, parts=1)


def training_mask(wildcards):
    cohort, part, _ = task(wildcards)[1][0]
    return ancient(f"results/steps/masks/{facts(cohort).masks[part]}.nii.gz")


def split_predictions(wildcards):
    split = ANALYSES[wildcards.analysis]["protocol"] in SPLIT_PROTOCOLS
    return [layout.predictions_file(wildcards.cohort, wildcards.analysis)] if split else []


def described_runs(trust):
    """Each run with its files: the chosen analyses or, for the trust table, baselines and tests too."""
    described = []
    for run in runs(added=trust):
        causal = dataset_files(Wildcards(fromdict={"cohort": run.cohort, "analysis": run.name})).get("causal", [])
        tested = trust and facts(run.cohort).labelled and (run.analysis["headline"] or run.name == STUDY["primary"])
        files = {
            "predictions": layout.predictions_file(run.cohort, run.name),
            "causal": causal,
            "test": f"results/permutations/{run.cohort}/{run.name}.json" if tested else None,
        }
        described.append(run._asdict() | files | {"simulated": facts(run.cohort).simulated})
    return described


def run_files(trust):
    return lambda _: [
        path for run in described_runs(trust) for path in (run["predictions"], run["test"], *run["causal"]) if path
    ]


def causal_cohorts():
    """The cohorts with diagnoses that an analysis gives two-step features."""
    used = {
        name
        for run in runs()
        if CAUSAL_FEATURES.intersection(run.analysis["features"])
        for name in (run.cohort, run.analysis["train"])
    }
    return [cohort for cohort in COHORTS if cohort in used and facts(cohort).labelled]


def two_step_cohorts():
    """Those that stand side by side in the paper's tests: with the first one's regions, and no subject twice."""
    chosen, seen = [], set()
    for cohort in sorted(causal_cohorts(), key=lambda name: COHORTS[name]["source"] == "pooled"):
        own, first = facts(cohort), facts((chosen or [cohort])[0])
        if (own.regions, own.simulated) == (first.regions, first.simulated) and seen.isdisjoint(own.scans["all"]):
            chosen.append(cohort)
            seen.update(own.scans["all"])
    return chosen


def two_step_files(wildcards):
    files = [layout.regional_files(cohort, facts(cohort)) for cohort in two_step_cohorts()]
    return {key: [one[key] for one in files] for key in files[0]}


def selecting_runs(cohort):
    return [
        run
        for run in runs()
        if run.cohort == cohort and run.analysis["classifier"] == "forward_svm" and not run.analysis["train"]
    ]


def edge_files(wildcards):
    series, keys = facts(wildcards.cohort).series["all"], [run[:2] for run in selecting_runs(wildcards.cohort)]
    files = {name: files_of(pattern, keys) for name, pattern in rules.predict.output.items()}
    return files | {"model": layout.model_file(series), "directions": f"results/steps/directions/{series}.npy"}


def offered_features(wildcards):
    offered = [run.analysis["features"] for run in selecting_runs(wildcards.cohort)]
    return [names + ["causal_direct"] * ("causal" in names) for names in offered]


def is_simulated(wildcards):
    return facts(wildcards.cohort).simulated


def volume_runs(features=("lle", "pca", "original")):
    return [
        (run.cohort, run.name)
        for run in runs()
        if run.analysis["features"][0] in features and not run.analysis["train"]
    ]


def files_of(pattern, keys):
    return [pattern.format(cohort=cohort, analysis=analysis) for cohort, analysis in keys]


def voxel_atlases(wildcards):
    if COHORTS[wildcards.cohort]["source"] == "simulated":
        return {"simulated": f"results/steps/sources/{wildcards.cohort}/atlas.nii"}
    members = [COHORTS[name]["source"] for name in COHORTS[wildcards.cohort]["cohorts"] or []]
    if set(members) == {"simulated"}:
        return voxel_atlases(Wildcards(fromdict={"cohort": COHORTS[wildcards.cohort]["cohorts"][0]}))
    return {Path(name).name: name for name in STUDY["biomarkers"]["voxel_atlases"]}


def origin(cohorts):
    """A sentence for captions."""
    simulated = [cohort for cohort in dict.fromkeys(cohorts) if facts(cohort).simulated]
    return f"Simulated data: {', '.join(simulated)}." if simulated else "Real data."


def paper_files(wildcards):
    files = []
    if any(run.analysis["classifier"] == "forward_svm" for run in runs()):
        files += rules.two_step_accuracy.output
    if two_step_cohorts():
        files += rules.two_step_biomarkers.output
    if volume_runs():
        files += rules.lle_tables.output + files_of(rules.lle_figure.output.png, volume_runs(["lle"]))
    return files


def export_folders(wildcards):
    return expand(rules.export.output, cohort=causal_cohorts())


def report_sections(wildcards):
    return {
        "edges": causal_cohorts(),
        "two_step": bool(two_step_cohorts()),
        "lle": bool(volume_runs()),
        "maps": volume_runs(["lle"]),
    }
