"""What each feature set is made from, and the analyses that run unless the user names others."""

from typing import Any

Analysis = dict[str, Any]

VOLUME_FEATURES = {"lle", "pca", "original"}
COVARIANCE_FEATURES = {"correlation", "partial_correlation", "tangent"}
CAUSAL_FEATURES = {
    "causal",
    "causal_direct",
    "causal_2",
    "causal_3",
    "causal_total",
    "noise_variance",
    "noise_spectrum",
}
REGION_FEATURES = COVARIANCE_FEATURES | CAUSAL_FEATURES
SPLIT_PROTOCOLS = {"holdout", "transfer"}  # one fixed training set, as against cross-validation
DEFAULT_COVARIATES = ["age", "sex", "motion"]


def analysis(features: list[str], classifier: str, **settings: Any) -> Analysis:
    plain: Analysis = {"protocol": "kfold", "train": None, "cohorts": [], "adjust": [], "headline": False}
    return {"features": features, "classifier": classifier} | plain | settings


DEFAULT_ANALYSES = {
    "causal": analysis(["causal"], "forward_svm", headline=True),
    "correlation": analysis(["correlation"], "forward_svm"),
    "lle": analysis(["lle"], "volume_lda", headline=True),
    "pca": analysis(["pca"], "volume_lda"),
    "original": analysis(["original"], "volume_lda"),
    "combined": analysis(["causal", "tangent"], "logistic", headline=True),
    "tangent": analysis(["tangent"], "logistic", headline=True),
    "covariates": analysis(["covariates"], "logistic"),
    "combined_new_site": analysis(["causal", "tangent"], "logistic", protocol="leave_site_out"),
    "tangent_new_site": analysis(["tangent"], "logistic", protocol="leave_site_out"),
}


def baseline(features: str, beside: Analysis) -> Analysis:
    """A logistic baseline on the same folds as another analysis."""
    return analysis([features], "logistic", protocol=beside["protocol"], train=beside["train"])


def same_method(first: Analysis, second: Analysis) -> bool:
    return all(first[key] == second[key] for key in ("features", "classifier", "protocol", "train", "adjust"))
