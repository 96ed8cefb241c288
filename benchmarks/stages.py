"""The stages other than the two-step fit and the embedding, against what a user would otherwise run."""

import tempfile
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn.connectome import ConnectivityMeasure
from nilearn.maskers import NiftiLabelsMasker
from nilearn.mass_univariate import permuted_ols
from scipy.stats import zscore
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.abide import load_abide
from benchmarks.measure import Row, peak_megabytes, real_data, timed, unpacked
from fmridx import ForwardSVM, evaluate
from fmridx.biomarkers.edges import correlation_tests
from fmridx.biomarkers.graphs import THRESHOLDS, measures
from fmridx.biomarkers.group_test import GroupTests
from fmridx.bundle import RESOURCES
from fmridx.features.sets import feature_set
from tests.biomarkers import literal_graphs
from tests.cohorts import noise_dataset, regional, simulated_study, subject_table
from tests.inputs.studies import build
from tests.predictions.literal_svm import candidates

ABIDE = "fcp-indi/data/Projects/ABIDE_Initiative"


def _nyu() -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The paper's NYU subjects, less the two with an empty region, which the alternatives cannot take."""
    ids = pd.read_csv(RESOURCES / "two-step-subjects.tsv", sep="\t").query("site == 'NYU'")["subject"]
    table = pd.read_csv(unpacked() / ABIDE / "Phenotypic_V1_0b_preprocessed1.csv", index_col="SUB_ID").loc[ids]
    folder = unpacked() / ABIDE / "Outputs/dparsf/filt_global/rois_aal"
    series = [np.loadtxt(folder / f"{name}_rois_aal.1D") for name in table["FILE_ID"]]
    whole = np.array([np.ptp(one, axis=0).all() for one in series])
    subjects = subject_table(table["DX_GROUP"][whole] == 1, age=table["AGE_AT_SCAN"][whole].to_numpy())
    return subjects, [zscore(one) for one, keep in zip(series, whole, strict=True) if keep]


def _against_sequential_selector(X: np.ndarray, y: np.ndarray, data: str, target: float) -> Row:
    ForwardSVM().fit(X[:40, :200], np.arange(40) % 2)  # compiles or loads the kernels
    seconds, model = timed(lambda: ForwardSVM().fit(X, y))
    ranked, megabytes = np.array(candidates(X, y)), peak_megabytes()
    selector = SequentialFeatureSelector(SVC(gamma="auto"), tol=1e-9, cv=5)
    theirs, _ = timed(lambda: selector.fit(scale(X[:, ranked]), y))
    same = set(ranked[selector.support_]) == set(model.selected_)
    note = f"{len(model.selected_)} of {len(ranked)} candidates; {'the same' if same else 'others, after a tie'}"
    return Row("ForwardSVM", data, seconds, "SequentialFeatureSelector with SVC", theirs, target, note, megabytes)


def forward_selection() -> Row:
    subjects, series = _nyu()
    X, y = feature_set("correlation", regional(series[1:])).values, subjects["label"].to_numpy(int)[1:]
    return _against_sequential_selector(X, y, f"real, one NYU training fold of {len(y)}, correlations", 50)


def forward_selection_large() -> Row:
    data = noise_dataset(0, 500, 500, columns=600, shift=0.4)
    X, y = data.features["correlation"], data.subjects["label"].to_numpy(int)
    return _against_sequential_selector(X, y, "simulated, 1,000 subjects x 600 features", 1)


def _tangent(subjects: pd.DataFrame, series: list[np.ndarray], data: str, folds: int) -> Row:
    settings = {"kfold": {"folds": folds, "repeats": 1}, "permutations": 0}
    seconds, ours = timed(lambda: evaluate(series, subjects["label"], **settings).predictions)
    megabytes, tangent = peak_megabytes(), ConnectivityMeasure(kind="tangent", vectorize=True, discard_diagonal=True)
    tuned = LogisticRegressionCV(Cs=[0.01, 0.1, 1], l1_ratios=(0,), scoring="roc_auc", use_legacy_attributes=False)
    pipeline = make_pipeline(tangent, tuned)
    split, labels = PredefinedSplit(ours["fold"]), ours["label"].astype(int)
    theirs, scores = timed(lambda: cross_val_predict(pipeline, series, labels, cv=split, method="decision_function"))
    note = " against ".join(f"AUC {roc_auc_score(labels, one):.2f}" for one in (ours["score"], scores))
    return Row(
        "tangent + logistic", f"{data}, {folds} folds", seconds, "nilearn and scikit-learn", theirs, 1, note, megabytes
    )


def tangent_logistic() -> Row:
    return _tangent(*_nyu(), "real, NYU", 10)


def tangent_logistic_400_regions() -> Row:
    subjects, series = simulated_study(0, subjects=30, regions=400, length=1000)
    return _tangent(subjects, list(map(zscore, series)), "simulated, 30 subjects x 400 regions x 1,000", 2)


def shuffles() -> Row:
    """The alternative is timed on ten shuffles, and scaled."""
    subjects, series = load_abide(["NYU", "CMU"])
    X, y = feature_set("correlation", regional(series[:200])).values, subjects["label"][:200]
    settings = {"kfold": {"repeats": 1}, "permutations": 999}
    seconds, _ = timed(lambda: evaluate(X, y, **settings))
    megabytes, model = peak_megabytes(), LogisticRegression(max_iter=1000)
    theirs, _ = timed(lambda: permutation_test_score(model, np.nan_to_num(X), y, cv=10, n_permutations=9))
    data, note = "real, 200 x 6,670, ten folds", "ours is tuned; theirs is not, and is scaled from 10 runs"
    return Row(
        "999 shuffles of `logistic`", data, seconds, "`permutation_test_score`", 100 * theirs, 50, note, megabytes
    )


def whole_job() -> Row:
    """The alternative's time is that of one cross-validation, times the thousand that its test would run."""
    subjects, series = _nyu()
    seconds, _ = timed(lambda: evaluate(series, subjects["label"], subjects[["age"]]))
    megabytes, once = peak_megabytes(), _tangent(subjects, series, "", 10).alternative_seconds
    data, note = "real, NYU: tangent, tuning, 999 shuffles", "theirs is scaled from 1 run"
    return Row("`evaluate`", data, seconds, "nilearn and scikit-learn", 1000 * once, 50, note, megabytes)


def _graphs(subjects: int, regions: int, target: float) -> Row:
    influences = np.random.default_rng(0).laplace(0, 0.02, (subjects, regions, regions)) * (1 - np.eye(regions))
    graphs = [(matrix >= threshold).astype(np.float32) for matrix in influences for threshold in THRESHOLDS]
    seconds, _ = timed(lambda: [measures(graph) for graph in graphs])
    megabytes = peak_megabytes()
    theirs, _ = timed(lambda: [literal_graphs.measures(graph) for graph in graphs])
    data = f"simulated, {subjects} subjects x {regions} regions x 10 thresholds"
    return Row(
        "Graph measures",
        data,
        seconds,
        "networkx",
        theirs,
        target,
        "networkx has one clustering of our five",
        megabytes,
    )


def edge_permutations() -> Row:
    subjects, series = _nyu()
    features = feature_set("correlation", regional(series))
    seconds, _ = timed(lambda: correlation_tests(features, GroupTests(subjects, ["age"], 999, 0)))
    megabytes, tested = (
        peak_megabytes(),
        partial(permuted_ols, subjects[["label"]].to_numpy(), features.values, n_perm=999),
    )
    theirs, _ = timed(
        lambda: [tested(confounding_vars=confounds) for confounds in (subjects[["age"]].to_numpy(), None)]
    )
    return Row(
        "Edge tests",
        "real, NYU, 6,670 edges x 999 shuffles",
        seconds,
        "nilearn's permuted_ols",
        theirs,
        1,
        "",
        megabytes,
    )


def region_averages() -> Row:
    scan, atlas = real_data() / "bold/opennft_bold_mni3mm.nii.gz", unpacked() / ABIDE / "Resources/aal_roi_atlas.nii.gz"
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "sheet.csv").write_text(f"subject,bold\none,{scan}\n")
        cohort = build(Path(name), {"source": "sheet", "sheet": f"{name}/sheet.csv", "atlas": str(atlas)})
        seconds, _ = timed(cohort.series)
    megabytes = peak_megabytes()
    theirs, _ = timed(lambda: NiftiLabelsMasker(atlas).fit_transform(nib.load(scan)))
    return Row(
        "Region averages", "real run, 61x73x61 x 155", seconds, "nilearn's NiftiLabelsMasker", theirs, 1, "", megabytes
    )


def graph_measures() -> Row:
    return _graphs(160, 116, 30)


def graph_measures_400_regions() -> Row:
    return _graphs(2, 400, 1)


CASES = [
    region_averages,
    forward_selection,
    forward_selection_large,
    tangent_logistic,
    shuffles,
    whole_job,
    tangent_logistic_400_regions,
    edge_permutations,
    graph_measures,
    graph_measures_400_regions,
]
