"""The TRIPOD+AI checklist (Collins et al. 2024), with what the study knows of each item and what it cannot know."""

from typing import NamedTuple

from fmridx.presentation.report import analysis_text as models
from fmridx.presentation.report import answer
from fmridx.presentation.report import data_text as data
from fmridx.presentation.report import statistics_text as statistics
from fmridx.presentation.report.methods import Methods, software


class Item(NamedTuple):
    number: str
    topic: str
    known: str = ""
    wanted: str = ""  # from the authors


def checklist(methods: Methods) -> list[Item]:
    on, study = methods.on, methods.study
    questions, tasks = study.questions, study.tasks

    def checked(check: str) -> str:
        rows = [row for q in questions for row in q.rows("checks").itertuples() if row.check == check]
        return " ".join(f"{row.cohort}: {row.reason}" for row in rows)

    frozen, trains = any(t.analysis.model for t in tasks), any(not t.analysis.model for t in tasks)
    outside = frozen or any(task.analysis.train for task in tasks)
    aim = "The study develops models and evaluates them." if trains else "The study evaluates a fixed model."
    asked = " ".join(dict.fromkeys(map(answer.asked, questions)))
    parts = any(len(question.of_lead("subgroups")) for question in questions)
    several_sites, no_update = on(statistics.sites), "No model was updated after its evaluation."
    unlike = " ".join(flag for c in study.cohorts for summary in c.frozen.values() for flag in summary["flags"])
    diagnosing = [task.analysis for task in tasks if not task.analysis.target]
    weighing = "Built-in classifiers weigh both groups alike, and probabilities are put back to the stated prevalence."
    own = any(analysis.classifier == "own" for analysis in diagnosing)
    return [
        Item("1, 2", "Title and abstract", wanted="Both."),
        Item("3a–c", "Background", wanted="The clinical context, the intended use and users, and known inequalities."),
        Item("4", "Objectives", f"{aim} {asked}"),
        Item("5a", "Sources of data", on(data.sources), "Why these data, and whom they represent."),
        Item("5b", "Dates", wanted="When subjects were recruited and scanned."),
        Item("6a", "Setting", on(data.sizes), "The kind and place of each site."),
        Item("6b", "Eligibility", on(data.eligibility), "The criteria at recruitment."),
        Item("6c", "Treatments", wanted="Any medication or therapy, and how it was handled."),
        Item("7", "Data preparation", on(data.scans), "The preprocessing before fmridx, and its quality checks."),
        Item("8a–c", "Outcome", asked, "How and when it was assessed, by whom, and whether blind to the scans."),
        Item("9a–c", "Predictors", on(models.features), "Why these, and the scanner, sequence and instructions."),
        Item("10", "Sample size", checked("Enough subjects"), "How the size was decided before the study."),
        Item("11", "Missing data", on(data.flow, models.preparation) or "No subject was excluded."),
        Item("12a–c", "Model building and validation", on(models.analyses, models.fitting, models.leakage)),
        Item("12d", "Differences between sites", several_sites or "No scored cohort had several sites."),
        Item(
            "12e",
            "Measures of performance",
            on(statistics.measures, statistics.permutations) or "There were no labels to score against.",
        ),
        Item("12f, 24", "Model updating", no_update),
        Item("12g", "How predictions were made", on(software)),
        Item("13", "Class imbalance", weighing if diagnosing else "No class was predicted.", own * "Your estimator's."),
        Item("14", "Fairness", parts * "Scores are given by sex or age, where known.", "Any further steps, and why."),
        Item("15", "Model output", on(models.outputs)),
        Item(
            "16, 20c",
            "Training against evaluation data",
            unlike if outside else "Both came from the same cohort.",
            outside * "How the two differ in setting, eligibility, outcome and participants.",
        ),
        Item("17", "Ethical approval", wanted="The committee, and the participants' consent."),
        Item(
            "18a–e", "Open science", wanted="Funding, conflicts of interest, protocol, registration and data sharing."
        ),
        Item("18f", "Code sharing", "The config and versions are under “Provenance”.", "Where readers can get them."),
        Item("19", "Patient and public involvement", wanted="Any, or that there was none."),
        Item("20a", "Flow of participants", on(data.flow, data.sizes)),
        Item("20b", "Their characteristics", "See “Who was studied”.", "Key dates and treatments."),
        Item("21", "Numbers in each analysis", "See “Every measure”, under “How well it predicts”."),
        Item(
            "22",
            "The model itself",
            "The target “models” writes each built-in model as a file." if trains else "See the frozen model's card.",
            "Where it can be had, and on what terms.",
        ),
        Item("23a", "Performance", checked("Better than chance") or "No labelled subjects could be compared."),
        Item("23b", "Performance by site", "See “At a new site”." if several_sites else "Not examined."),
        Item("25", "Interpretation", " ".join(f"{q.cohort.name}: {q.verdict['verdict']}" for q in questions), "Yours."),
        Item("26", "Limitations", "See each check that failed or was not made.", "Their bearing on your conclusions."),
        Item("27a–c", "Use in care", wanted="How poor scans would be handled, the skill needed, and the next steps."),
    ]
