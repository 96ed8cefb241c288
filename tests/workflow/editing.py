"""Random edits to a small study's files and settings, and the check that a rerun then equals a fresh run."""

import os
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from fmridx.sources.simulated import simulate
from tests.workflow.running import snakemake

DESIGN = {"subjects": 10, "sites": 1, "regions": 4, "time_points": 40, "effect": 1, "confound": "none", "seed": 0}
CLASSIFIER = """from sklearn.linear_model import RidgeClassifier

class Mine(RidgeClassifier):
    def decision_function(self, X):
        return super().decision_function(X) + {:.3f}
"""
WRITTEN = ("results", "logs", "outdated", ".snakemake")


class EditedStudy:
    """Each method whose name starts with `edit_` is one thing that a user may do between two runs."""

    def __init__(self, folder, seed):
        self.folder, self.random = folder, random.Random(seed)
        self.data = folder / "in"
        simulate({"simulation": DESIGN, "scans": "series", "atlas": "aal"}, self.data)
        self.sheet = pd.read_csv(self.data / "subjects.tsv", sep="\t", dtype=str)
        self.edit_region_names()
        self.edit_the_feature_table()
        self.edit_the_classifiers_module()
        own = {"source": "sheet", "sheet": "in/subjects.tsv", "control": "control", "regions": "in/regions.tsv"}
        self.config = {
            "cohorts": {"own": own, "pool": {"source": "pooled", "cohorts": ["own"]}},
            "analyses": {"first": self._analysis()},
            "kfold": {"folds": 2, "repeats": 3},
            "permutations": 19,
            "baselines": False,
        }
        self.notes = {}

    def edit_region_names(self):
        names = [f"Area {number}" for number in self.random.sample(range(100), DESIGN["regions"])]
        (self.data / "regions.tsv").write_text("label\tname\n" + "".join(f"{i}\t{n}\n" for i, n in enumerate(names, 1)))

    def edit_by_swapping_two_scans(self):
        first, second = (
            self.data / self.random.choice(list(rows)) for _, rows in self.sheet.groupby("group").timeseries
        )
        for old, new in [(first, self.data / "spare"), (second, first), (self.data / "spare", second)]:
            old.rename(new)

    def edit_a_scan(self):
        path = self.data / self.random.choice(list(self.sheet.timeseries))
        series = np.load(path)
        series[:, 0] = np.roll(series[:, 0], 7)
        np.save(path, series)

    def edit_two_diagnoses(self):
        rows = [self.random.choice(list(rows.index)) for _, rows in self.sheet.groupby("group")]
        self.sheet.loc[rows, "group"] = self.sheet.loc[rows[::-1], "group"].to_numpy()
        (self.data / "subjects.tsv").write_text(self.sheet.to_csv(sep="\t", index=False))

    def edit_the_feature_table(self):
        rows = [
            f"{subject}\t{self.random.random():.3f}\t{self.random.random():.3f}\n" for subject in self.sheet.subject
        ]
        (self.data / "table.tsv").write_text("subject\tleft\tright\n" + "".join(rows))

    def edit_the_classifiers_module(self):
        (self.folder / "mine.py").write_text(CLASSIFIER.format(self.random.random()))

    def edit_the_variants(self):
        self.config["variants"] = {} if self.config.get("variants") else {"other": {"seed": 9}}

    def edit_the_seed(self):
        self.config["seed"] = self.config.get("seed", 0) + 1

    def edit_the_folds(self):
        kfold = self.config["kfold"]
        kfold["folds"], kfold["repeats"] = kfold["repeats"], kfold["folds"]

    def edit_the_analysis(self):
        self.config["analyses"] = {self.random.choice(["first", "second"]): self._analysis()}

    def edit_a_cohorts_name(self):
        own, pool = self.config["cohorts"].values()
        pool["cohorts"] = [f"own{self.random.randrange(100)}"]
        self.config["cohorts"] = {pool["cohorts"][0]: own, "pool": pool}

    def edit_by_losing_snakemakes_records(self):
        shutil.rmtree(self.folder / ".snakemake", ignore_errors=True)

    def edit_by_deleting_a_result(self):
        if made := sorted(self._results().keys() - self.notes.keys()):
            (self.folder / self.random.choice(made)).unlink()

    def edit_by_adding_a_note(self):
        if made := sorted(self._results()):
            note = self.random.choice(made).with_name("my notes.txt")
            self.notes[note] = self.random.randbytes(8)
            (self.folder / note).write_bytes(self.notes[note])

    def edit(self, count):
        names = self.random.sample([name for name in dir(self) if name.startswith("edit_")], count)
        for name in names:
            getattr(self, name)()
        return names

    def run(self, *targets):
        """The results, after a run that must leave the inputs and the user's notes as they were."""
        for path in self.data.iterdir():  # so that only their contents can tell them apart
            os.utime(path, (1e9, 1e9))
        inputs = _contents(self.data)
        snakemake(self.folder, *targets, config=self.config)
        assert _contents(self.data) == inputs
        return self._results()

    def check(self, target, widest):
        """Every result of a run for `target` is that of a fresh run for the `widest` targets."""
        results = self.run(target)
        kept = [*results.values(), *_contents(self.folder / "outdated").values()]
        assert all(note in kept for note in self.notes.values())
        saved = self.folder.rename(self.folder.with_name("saved"))  # results name their inputs by their full paths
        shutil.copytree(saved, self.folder, ignore=shutil.ignore_patterns(*WRITTEN))
        fresh = self.run(*widest)
        shutil.rmtree(self.folder)
        saved.rename(self.folder)
        stale = [path for path, content in results.items() if path not in self.notes and content != fresh.get(path)]
        assert not stale, stale
        assert [target] != widest or not fresh.keys() - results.keys()
        return len(results)

    def _analysis(self):
        features = [self.random.choice(["correlation", "tangent"]), {"table": "in/table.tsv"}]
        return {"features": features, "classifier": {"import": "mine.Mine"}, "cohorts": ["pool"]}

    def _results(self):
        found = _contents(self.folder / "results")
        return {Path("results", path): content for path, content in found.items() if path.parts[0] != "steps"}


def _contents(folder):
    files = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {path.relative_to(folder): re.sub(rb"/CreationDate \(.*?\)", b"", path.read_bytes()) for path in files}
