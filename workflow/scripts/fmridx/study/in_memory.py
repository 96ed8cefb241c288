"""A study of one analysis on arrays, as `evaluate` is given it. Bad input is found before any heavy work."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fmridx.cohort.orientation import Neighbours, transposition
from fmridx.cohort.partition import partition
from fmridx.digests import DIGEST_SIZE, repeated_scans
from fmridx.errors import InputError
from fmridx.features.sets import Regional
from fmridx.frozen.freeze import Origin
from fmridx.matching import default_names
from fmridx.methods import load
from fmridx.methods.analysis import Analysis
from fmridx.methods.feature_sets import Material
from fmridx.predictions.dataset import Dataset, Materials, make_dataset, with_values
from fmridx.scores.nuisance import ACQUISITION
from fmridx.scores.results import UNCONVERGED
from fmridx.series import SeriesSet
from fmridx.sources.arrays import feature_frame, is_table, region_series, subject_frame
from fmridx.sources.listing import Listing, Subject
from fmridx.sources.reading.cells import fold
from fmridx.stats.covariates import encode
from fmridx.study.config import load_config
from fmridx.study.demands import FEWEST_VALUES, unmet
from fmridx.study.requests import DEFAULT_COVARIATES, requests
from fmridx.study.schema import analysis_settings, config_schema, read_schema

DIAGNOSES = {"group", "label", "diagnosis", "dx", "y"}
BOOKKEEPING = {"subject", "site", "family", "partition", "scan", "simulated", "empty_labels", *ACQUISITION}


class MemoryStudy:
    def __init__(
        self, data: Any, y: Any, subjects: Any, features: Any, classifier: Any, protocol: str, settings: dict[str, Any]
    ) -> None:
        self.table = feature_frame(data) if is_table(data) else None
        self.regions = None if is_table(data) else region_series(data)
        self.subjects = subject_frame(subjects, len(data))
        labels = _labels(y, len(data), [data, subjects])
        entry: dict[str, Any] = {"protocol": protocol}
        entry["features"] = features if self.regions or features == "covariates" else {"table": "in memory"}
        self._configure(entry, classifier, str(getattr(y, "name", None) or "y"), dict(settings))
        if not self.analysis.target and not labels.dropna().isin([0, 1]).all():
            raise InputError("`y` must be 1 for patients and 0 for controls. For numbers, give classifier='ridge'.")
        if self.analysis.target:
            diagnoses = [self.subjects[name] for name in self.subjects if fold(name) in DIAGNOSES - {"y"}]
            groups = diagnoses[0].astype(str) if diagnoses and diagnoses[0].nunique() < FEWEST_VALUES else ""
            self.subjects = with_values(self.subjects, labels).assign(group=groups)
        else:
            self.subjects = self.subjects.assign(
                label=labels, group=labels.map({0: "control", 1: "patient"}).fillna("")
            )
        self.subjects["partition"] = self._partition(labels)
        if self.regions:
            self.subjects = self.subjects.combine_first(self.regions.acquisition())
        self._check()

    @property
    def region_names(self) -> list[str]:
        return self.regions.names if self.regions else []

    @property
    def note(self) -> str:
        return "" if not self.analysis.uses(Material.CAUSAL) or self._fit[0]["converged"].all() else UNCONVERGED

    def suits(self, analysis: Analysis) -> bool:
        if analysis.uses(Material.COVARIATES) and encode(self.subjects, analysis.covariates).empty:
            return False
        return not analysis.uses_voxels and (self.regions is not None or not analysis.uses_regions)

    def dataset(self, analysis: Analysis) -> Dataset:
        regional = Regional(self._scans, self._fit[0] if analysis.uses(Material.CAUSAL) else {})
        data = make_dataset(
            analysis, self.subjects, Materials(regional, {} if self.table is None else {"table": self.table})
        )
        return data.take((self.subjects["partition"] != "unused").to_numpy()).able_to_train()

    def with_everyone_training(self) -> Self:
        if self.analysis.cross_validated:
            return self
        whole = copy.copy(self)
        whole.subjects = self.subjects.assign(partition="train")
        vars(whole).pop("_fit", None)
        return whole

    def origin(self) -> Origin:
        if not self.regions:
            return Origin(np.zeros((0, DIGEST_SIZE), np.float16), np.zeros(0))
        state = self._fit[1] if self.analysis.uses(Material.CAUSAL) else {}
        return Origin(
            self.regions.digests, np.arange(len(self.subjects)), self.regions.names, self.regions.labels, state
        )

    @cached_property
    def _scans(self) -> SeriesSet:
        return (
            self.regions.as_set(self.subjects, self.analysis.uses(Material.CAUSAL))
            if self.regions
            else SeriesSet([], [])
        )

    @cached_property
    def _fit(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Every subject's causal features, and the state of the fit to the training partition."""
        settings, trains = self.analysis.settings["two_step"], (self.subjects["partition"] == "train").to_numpy()
        inside, outside = np.flatnonzero(trains), np.flatnonzero(~trains)
        features, state = load("features.causal_fit:fit_anew")(settings, self._scans.take(inside))
        if outside.size:
            new = load("features.causal_fit:through_fit")(settings, state, self._scans.take(outside))
            features = {key: np.concatenate([features[key], new[key]])[np.argsort([*inside, *outside])] for key in new}
        return features, state

    def _configure(self, entry: dict[str, Any], classifier: Any, name: str, settings: dict[str, Any]) -> None:
        estimator = None if isinstance(classifier, str | dict) else classifier
        grid = settings.pop("grid", {})
        if grid and isinstance(classifier, str):
            raise InputError(
                "`grid` tunes your own estimator, and the built-in classifiers tune themselves. Remove it."
            )
        entry["classifier"] = classifier if estimator is None else {"import": type(estimator).__name__}
        entry |= {
            key: settings.pop(key)
            for key in analysis_settings() - config_schema()["properties"].keys()
            if key in settings
        }
        if entry["protocol"] == "transfer" or {"train", "model", "cohorts"} & entry.keys():
            raise InputError(
                "`evaluate` has one cohort. Use protocol='holdout' with a `partition` column, or `load_model`."
            )
        if idle := settings.keys() & {*read_schema("inputs")["properties"], "variants", "analyses", "primary"}:
            raise InputError(
                f"`{min(idle)}` acts only in the workflow. Choose and prepare the subjects before the call."
            )
        if classifier == "ridge" or _is_regressor(classifier):
            entry.setdefault("target", name)
        others = [
            str(column)
            for column, values in self.subjects.items()
            if column not in BOOKKEEPING | set(settings.get("describe", [])) and fold(str(column)) not in DIAGNOSES
            if column != name
            if pd.api.types.is_numeric_dtype(values) or values.nunique() <= len(values) / 2
        ]
        given = {"covariates": list(dict.fromkeys(DEFAULT_COVARIATES + others))} | settings
        study = {"cohorts": {"data": {"source": "simulated"}}, "analyses": {"analysis": entry}}
        self.config = load_config(given | study, source="evaluate")
        self.analysis = requests(self.config)[0].analysis.sized(len(self.subjects))
        if "own" in self.analysis.settings:
            own = self.analysis.settings["own"]
            own |= {"import": own["import"] if estimator is None else estimator, "grid": grid or own["grid"]}
            load("predictions.learners.own:candidates")(self.analysis)

    def _partition(self, labels: pd.Series) -> list[str] | str:
        """Under `holdout`, the caller's column or else the split that a cohort would draw."""
        if self.analysis.cross_validated:
            return "train"
        rows = self.subjects.reindex(columns=["subject", "site", "family", "partition"], fill_value="").to_dict(
            "records"
        )
        if odd := {row["partition"] for row in rows} - {"train", "holdout", "unused", ""}:
            raise InputError(f"`partition` holds {odd.pop()!r}. Use `train` and `holdout`.")
        groups = [None if self.analysis.target or np.isnan(label) else int(label) for label in labels]
        listing = Listing(
            "`subjects`", "series", [Subject(r["subject"], r, label=g) for r, g in zip(rows, groups, strict=True)]
        )
        partition(listing, None, self.analysis.seed)
        if listing.problems:
            raise InputError(*listing.problems)
        return [subject.columns["partition"] for subject in listing.subjects]

    def _check(self) -> None:
        analysis, subjects = self.analysis, self.subjects
        protocols = [] if analysis.target else [analysis.protocol]
        problems = unmet("in memory", subjects, protocols, [*self.config["covariates"], *analysis.adjust])
        if (
            subjects.dropna(subset="label")["family"].nunique() < (FEWEST_VALUES if analysis.target else 1)
            or subjects["label"].nunique() < 2
        ):
            problems.append(f"`y` has too few values that differ. It needs {FEWEST_VALUES} unrelated subjects.")
        if subjects["site"].nunique() < analysis.design.fewest_sites:
            problems.append(f"`{analysis.protocol}` needs a `site` column with several sites in `subjects`.")
        if lacking := [name for name in analysis.adjust if name not in subjects]:
            problems.append(f"`subjects` has no column {lacking[0]!r} to `adjust` for. Add it.")
        if not self.suits(analysis):
            problems.append(f"These data cannot give `{' + '.join(analysis.features)}`. 4D scans need the workflow.")
        unnamed = self.region_names == default_names(len(self.region_names)) and not self._scans.has_matrices
        if self.regions and unnamed and (sign := transposition([Neighbours.of(one) for one in self.regions.series])):
            problems.append(f"The series seem to be (region, time): {sign}. Transpose them, or name their columns.")
        for pair in repeated_scans(self.regions.digests) if self.regions else []:
            problems.append("Series {} and {} are one scan. Give each scan once.".format(*pair))
        if problems:
            raise InputError(*problems)


def _labels(y: Any, count: int, tables: list[Any]) -> pd.Series:
    try:
        values = pd.Series(np.asarray(y).squeeze()).astype("Float64").astype(float)
    except (TypeError, ValueError):
        raise InputError("`y` must be one number a subject: 1 for patients and 0 for controls, or a value.") from None
    if len(values) != count or np.isinf(values).any():
        raise InputError(f"`y` has {len(values)} values, and there are {count} subjects. Give a finite one for each.")
    indices = [table.index for table in [y, *tables] if isinstance(table, pd.DataFrame | pd.Series)]
    if any(not index.equals(other) and set(index) == set(other) for index in indices for other in indices):
        raise InputError("`data`, `y` and `subjects` have one index in different orders. Put them in the same order.")
    return values


def _is_regressor(classifier: Any) -> bool:
    return (
        hasattr(classifier, "__sklearn_tags__")
        and not isinstance(classifier, type)
        and (classifier.__sklearn_tags__().estimator_type == "regressor")
    )
