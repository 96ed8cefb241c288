"""The LLE paper's Tables I and II, and its region proportions."""

from pathlib import Path

import pandas as pd

from fmridx.cohort.tables import read_subjects
from fmridx.files import read_json, read_table
from fmridx.presentation.lle_tables import datasets_table, results_table
from fmridx.presentation.tables import save_table
from fmridx.scores.volumes import dataset_row, result_rows
from job import Job, execute


def main(job: Job) -> None:
    folder, files, settings = Path(job.output[0]).parent, job.input, job.params
    accuracy = read_table(files.accuracy).set_index(["cohort", "analysis"], drop=False)
    rows, datasets = [], dict[str, dict]()
    for key, choice, subjects in zip(
        ((task.cohort, task.name) for task in settings.tasks),
        map(read_json, files.choices),
        map(read_subjects, files.subjects),
        strict=True,
    ):
        scores, cohort = accuracy.loc[key], key[0]
        rows += result_rows(scores, choice, subjects)
        described = {"cohort": cohort, "dimensions": choice["dimensions"], "radius": settings.radius}
        dataset = datasets.setdefault(cohort, described | dataset_row(subjects, scores["protocol"] == "holdout"))
        dataset.setdefault(f"{scores['features']}_d", choice["d"])
    results_table(folder, pd.DataFrame(rows).drop_duplicates(), settings.sites, settings.origin)
    datasets_table(folder, list(datasets.values()), settings.sites, settings.origin)

    shares = {
        (task.cohort, task.name): read_table(path) for task, path in zip(settings.maps, files.regions, strict=True)
    }
    regions = (
        pd.concat(shares, names=["cohort", "analysis"]).reset_index(level=[0, 1])
        if shares
        else pd.DataFrame(columns=["cohort", "share"])
    )
    caption = "The share of each region that differs in the selected volumes, at p < 0.05 and FDR 0.05 (descriptive)."
    save_table(folder / "regions", regions, f"{caption} {settings.origin}")


if __name__ == "__main__":
    execute(main)
