"""The analyses that a config asks for."""

from dataclasses import replace
from typing import Any, NamedTuple

from fmridx.errors import InputError
from fmridx.frozen.header import Header
from fmridx.methods.analysis import Analysis, other_than
from fmridx.methods.feature_sets import Material

Config = dict[str, Any]
DEFAULT_COVARIATES = ["age", "sex", "motion"]
DEFAULT_PRIMARIES = ("tangent", "reho")  # of the default analyses, the first of these that a cohort can run
SECONDARY_SHUFFLES = 99  # for the other default analyses
MANY_FITS = 30  # in one repeat; beyond this, each shuffle is dear


def entry(features: list[str], classifier: str, **settings: Any) -> Config:
    """An analysis as the config would spell it."""
    unset: Config = dict.fromkeys(["train", "target", "repeats", "model"]) | {"cohorts": [], "headline": False}
    return {"features": features, "classifier": classifier, "protocol": "kfold"} | unset | settings


DEFAULT_ANALYSES = {
    "tangent": entry(["tangent"], "logistic", headline=True),
    "combined": entry(["causal", "tangent"], "logistic", headline=True),
    "causal": entry(["causal"], "forward_svm"),
    "correlation": entry(["correlation"], "forward_svm"),
    "reho": entry(["reho"], "logistic", headline=True),
    "falff": entry(["falff"], "logistic"),
    "lle": entry(["lle"], "volume_lda", headline=True),
    "pca": entry(["pca"], "volume_lda"),
    "original": entry(["original"], "volume_lda"),
    "covariates": entry(["covariates"], "logistic"),
    "tangent_new_site": entry(["tangent"], "logistic", protocol="leave_site_out"),
    "combined_new_site": entry(["causal", "tangent"], "logistic", protocol="leave_site_out"),
}


class Request(NamedTuple):
    """A named analysis, before the cohorts that suit it are known."""

    name: str
    analysis: Analysis
    cohorts: list[str]  # those that it may score
    headline: bool
    insists: bool  # the config names those cohorts, so it is an error if one does not suit

    def trains_on(self, cohort: str) -> bool:
        return not self.analysis.model and cohort in ([self.analysis.train] if self.analysis.train else self.cohorts)


def requests(config: Config) -> list[Request]:
    found = []
    for name, given in (config["analyses"] or DEFAULT_ANALYSES).items():
        analysis = _frozen(given, config) if given["model"] else Analysis.from_config(given, config)
        named = given["cohorts"] or [cohort for cohort in config["cohorts"] if cohort != given["train"]]
        cohorts = [part for cohort in named for part in _compared(cohort, analysis, config) if part != given["train"]]
        found.append(Request(name, analysis, cohorts, given["headline"], bool(given["cohorts"])))
    return found


def baseline(features: str, beside: Analysis, config: Config) -> Analysis:
    """The linear model of a feature set, for the same target and on the same folds as another analysis."""
    same = {"protocol": beside.protocol, "train": beside.train, "target": beside.target, "seed": beside.seed}
    same |= {name: value for name, value in beside.settings.items() if name == beside.protocol}
    plain: Config = {"adjust": [], "harmonise": False} if features == "covariates" else {}
    return Analysis.from_config(entry([features], "ridge" if beside.target else "logistic", **same, **plain), config)


def allowed_for(analysis: Analysis, config: Config) -> tuple[str, ...]:
    """What a verdict allows for. Adjusting writes its columns into the features, and a score may only mirror the
    diagnosis, so both join the covariates."""
    names = [*config["covariates"], *analysis.adjust, *["group"] * bool(analysis.target)]
    return tuple(dict.fromkeys(other_than(analysis.target, names)))


def shuffles_of(analysis: Analysis, config: Config, subjects: int) -> int:
    """By default, enough to reach p = 0.001 wherever they are cheap."""
    if config["permutations"] is not None:
        return config["permutations"]
    cheap = analysis.learner.batched and analysis.design.fits(subjects, analysis.settings) <= MANY_FITS
    return 999 if cheap or not analysis.cross_validated else 99


def _compared(cohort: str, analysis: Analysis, config: Config) -> list[str]:
    """A diagnosis is predicted in each of a cohort's contrasts, and a number in the whole cohort."""
    contrasts = {} if analysis.target or cohort not in config["cohorts"] else config["cohorts"][cohort]["contrasts"]
    return [f"{cohort}.{name}" for name in contrasts] or [cohort]


def _frozen(given: Config, config: Config) -> Analysis:
    """The analysis that a frozen model holds. The entry may name this study's own table, or column for its target."""
    analysis = Header.read(given["model"]).analysis
    settings = analysis.settings | next((table for table in given["features"] if isinstance(table, dict)), {})
    if analysis.uses(Material.TABLE) and not settings["table"]:
        raise InputError(
            f"The model {given['model']} reads a feature table. Name yours, as `features: {{table: FILE}}`."
        )
    own = {
        "seed": config["seed"],
        "prevalence": config["prevalence"],
        "target": analysis.target and (given["target"] or analysis.target),
    }
    return replace(analysis, protocol="frozen", model=given["model"], repeats=1, settings=settings, **own)
