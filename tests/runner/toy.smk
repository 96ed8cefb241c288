# A workflow shaped like ours, whose jobs take no time. It is under the real housekeeping.

from dataclasses import dataclass

from fmridx.bundle import WORKFLOW
from fmridx.errors import InputError
from fmridx.runner.messages import shorten_refusal
from fmridx.study.config import study_config

logger.addFilter(shorten_refusal)
TOY = config.pop("toy")
STUDY = study_config(config, []) | {"toy": TOY}
COHORTS, ANALYSES = STUDY["cohorts"], TOY["analyses"]


@dataclass
class Task:
    setting: object


def predictions(wildcards):
    for cohort in COHORTS:
        checkpoints.cohort.get(cohort=cohort)
    return expand("results/predictions/{cohort}/{analysis}.tsv", cohort=COHORTS, analysis=ANALYSES)


rule all:
    input:
        "results/report.html",


rule accuracy:
    input:
        predictions,


rule extras:
    input:
        "results/extra.tsv",


def refuse(wildcards):
    raise InputError("This study has no models.")


rule models:
    input:
        refuse,


checkpoint cohort:
    output:
        "results/cohorts/{cohort}/subjects.tsv",
    log:
        "logs/cohort/{cohort}.log",
    params:
        check=TOY.get("check", "true"),
    shell:
        "{params.check} && printf 'simulated\\nfalse\\n' | tee {log} > {output}"


rule predict:
    input:
        "results/cohorts/{cohort}/subjects.tsv",
    output:
        "results/predictions/{cohort}/{analysis}.tsv",
    log:
        "logs/predict/{cohort}/{analysis}.log",
    params:
        task=lambda wildcards: Task(ANALYSES.get(wildcards.analysis)),
    shell:
        "date +%N | tee {log} > {output}"


rule report:
    input:
        predictions,
    output:
        "results/report.html",
        directory("results/figures"),
    log:
        "logs/report.log",
    params:
        width=TOY.get("width", 1),
        height=TOY.get("height", 2),
    shell:
        "mkdir {output[1]} && date +%N | tee {log} {output[1]}/{params.width}.png > {output[0]}"


rule extra:
    input:
        predictions,
    output:
        "results/extra.tsv",
    shell:
        "date +%N > {output}"


include: WORKFLOW / "rules" / "housekeeping.smk"
