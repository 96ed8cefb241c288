"""The report."""

from pathlib import Path

from fmridx.files import write_text
from fmridx.presentation.report import render
from fmridx.sources.simulated import planted_edges
from job import Job, execute


def main(job: Job) -> None:
    config, path = job.params.config, Path(job.output[0])
    planted = {name: planted_edges(c) for name, c in config["cohorts"].items() if c["source"] == "simulated"}
    write_text(path, render(path.parent, config, job.params.sections, planted, job.params.code, job.params.tasks))


if __name__ == "__main__":
    execute(main)
