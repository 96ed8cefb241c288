"""A cohort's figures for the report."""

from pathlib import Path

from fmridx.files import read_json, read_table
from fmridx.presentation import cohort_figures as draw
from fmridx.presentation.published import published_accuracy
from fmridx.presentation.style import save
from job import Job, execute


def main(job: Job) -> None:
    folder, files, figures = Path(job.output[0]), job.input, {}
    trust, roc = (table[table["cohort"] == job.wildcards.cohort] for table in map(read_table, (files.trust, files.roc)))
    scores = published_accuracy(trust.dropna(subset="auc"), job.params.sites)
    if len(scores):
        figures["comparison"] = draw.comparison(scores, roc)
    if len(audited := scores.dropna(subset="selection_accuracy")):
        figures["audit"] = draw.audit(audited)
    if len(coverage := read_table(files.coverage)):
        figures["quality"] = draw.quality(coverage, read_json(files.motion))

    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        save(figure, folder / name, job.params.simulated)


if __name__ == "__main__":
    execute(main)
