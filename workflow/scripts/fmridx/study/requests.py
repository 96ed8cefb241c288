"""The analyses that a config asks for."""

from typing import Any, NamedTuple

from fmridx.methods.analysis import Analysis

DEFAULT_COVARIATES = ["age", "sex", "motion"]


def entry(features: list[str], classifier: str, **settings: Any) -> dict[str, Any]:
    """An analysis as the config would spell it."""
    plain: dict[str, Any] = {"protocol": "kfold", "train": None, "cohorts": [], "adjust": [], "headline": False}
    return {"features": features, "classifier": classifier} | plain | settings


DEFAULT_ANALYSES = {
    "causal": entry(["causal"], "forward_svm", headline=True),
    "correlation": entry(["correlation"], "forward_svm"),
    "lle": entry(["lle"], "volume_lda", headline=True),
    "pca": entry(["pca"], "volume_lda"),
    "original": entry(["original"], "volume_lda"),
    "combined": entry(["causal", "tangent"], "logistic", headline=True),
    "tangent": entry(["tangent"], "logistic", headline=True),
    "covariates": entry(["covariates"], "logistic"),
    "combined_new_site": entry(["causal", "tangent"], "logistic", protocol="leave_site_out"),
    "tangent_new_site": entry(["tangent"], "logistic", protocol="leave_site_out"),
}


class Request(NamedTuple):
    """A named analysis, before the cohorts that suit it are known."""

    name: str
    analysis: Analysis
    cohorts: list[str]  # those that it may score
    headline: bool

    def trains_on(self, cohort: str) -> bool:
        return cohort in ([self.analysis.train] if self.analysis.train else self.cohorts)


def requests(config: dict[str, Any]) -> list[Request]:
    return [
        Request(
            name,
            Analysis.from_config(given, config),
            given["cohorts"] or [cohort for cohort in config["cohorts"] if cohort != given["train"]],
            given["headline"],
        )
        for name, given in (config["analyses"] or DEFAULT_ANALYSES).items()
    ]


def baseline(features: str, beside: Analysis, config: dict[str, Any]) -> Analysis:
    """Logistic regression on the same folds as another analysis."""
    return Analysis.from_config(entry([features], "logistic", protocol=beside.protocol, train=beside.train), config)


def uses_regions(config: dict[str, Any], cohort: str) -> bool:
    """Whether a cohort's 4D scans have to be averaged over an atlas."""
    pools = [name for name, other in config["cohorts"].items() if cohort in (other["cohorts"] or [])]
    asked = [r for r in requests(config) if cohort in r.cohorts or r.trains_on(cohort)]
    return any(r.analysis.uses_regions for r in asked) or any(uses_regions(config, pool) for pool in pools)
