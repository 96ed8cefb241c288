"""A new feature set, classifier and protocol each need one entry, in one file."""

import shutil

from tests.workflow.running import ROOT, snakemake, table

FEATURE_SET = """
def region_spreads(name, data):
    import numpy as np
    from fmridx.features.sets import Features

    values = np.array([one.std(axis=0) for one in data.scans.series])
    return Features(values, [(name, region, region) for region in range(values.shape[1])])


FEATURE_SETS["spread"] = FeatureSet(
    "spreads", Material.COVARIANCE, "methods.feature_sets:region_spreads", "Each region gave its SD."
)
"""
CLASSIFIER = """
def best_column(analysis):
    import numpy as np
    from fmridx.predictions.learners import ColumnLearner, Fit
    from fmridx.predictions.learners.kernels import Linear

    class BestColumn(ColumnLearner):
        def fit(self, data, labels):
            low, high = (data.matrix[labels == label].mean(axis=0) for label in (0, 1))
            best = np.abs(high - low).argmax()
            weights = (high - low) * (np.arange(len(low)) == best)
            rule = Linear(weights, -weights @ (high + low) / 2)
            return Fit(rule, np.zeros(len(labels)), [data.columns[best]], np.mean((rule.scores(data) > 0) == labels))

    return BestColumn(analysis)


CLASSIFIERS["stump"] = Classifier(
    "a stump", "methods.classifiers:best_column", "One column decided.", lambda n, m: 0, selects=True
)
"""
PROTOCOL = """
def by_quarters(subjects, settings, seed):
    return subjects.index.to_numpy() * 4 // len(subjects)


PROTOCOLS["quarters"] = Protocol("quarters", "methods.protocols:by_quarters", "cutting the table in quarters")
"""


def test_all_three_reach_the_report_and_its_methods_text(tmp_path):
    for name in ("workflow", "config", "envs", "profiles"):
        shutil.copytree(ROOT / name, tmp_path / "code" / name)
    shutil.copy(ROOT / "Snakefile", tmp_path / "code")
    for name, addition in {"feature_sets": FEATURE_SET, "classifiers": CLASSIFIER, "protocols": PROTOCOL}.items():
        with (tmp_path / f"code/workflow/scripts/fmridx/methods/{name}.py").open("a") as module:
            module.write(addition)
    simulation = {"subjects": 24, "regions": 5, "sites": 1, "effect": 2}
    config = {
        "cohorts": {"c": {"source": "simulated", "scans": "series", "simulation": simulation}},
        "analyses": {"toy": {"features": "spread", "classifier": "stump", "protocol": "quarters"}},
    }
    quick = {"permutations": 19, "baselines": False, "low_motion_variant": False, "learning_curve": False}
    snakemake(tmp_path / "study", config=config | quick, root=tmp_path / "code")
    (row,) = table(tmp_path / "study", "tables/trust.tsv").itertuples()
    assert row.auc > 0.8 and row.p == 0.05 and row.shuffled_selection_accuracy > 0.5
    report = (tmp_path / "study/results/report.html").read_text()
    assert all(text in report for text in ("Each region gave its SD.", "One column decided.", "the table in quarters"))
