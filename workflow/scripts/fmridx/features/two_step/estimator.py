"""`TwoStep`: the settings, and the order of the fit's stages."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from fmridx.errors import InputError
from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.graph import directed_graph
from fmridx.features.two_step.lbfgs import Solution, precision
from fmridx.features.two_step.one_step import influence_estimates
from fmridx.features.two_step.penalties import FusionField, Histograms
from fmridx.features.two_step.pooled import PooledICA, stable_start
from fmridx.features.two_step.scans import Scan, checked_scans, in_canonical_order, pooled_correlation
from fmridx.features.two_step.skeleton import adaptive_lasso, fast_adjacency_search, strong_pairs
from fmridx.features.two_step.subjects import SubjectObjective, fit_jointly, mean_sparsity
from fmridx.matching import match_regions
from fmridx.threads import Map, parallel, progress

START_TOL = 1e-2  # the adaptive-lasso ICA only gives a start
START_BUDGET = 30  # evaluations; more would only overfit, since its pilot has no penalty
_STATE = ("skeleton", "graph", "group", "regions", "converged", "n_iter", "n_subjects", "mean_length")


class TwoStep(TransformerMixin, BaseEstimator):
    """Each subject's influences B in the cyclic model x = B x + u, with independent non-Gaussian noise u.

    Parameters
    ----------
    skeleton : how step 1 finds the pairs that may be joined: "lasso", or "fas" (fast adjacency search).
    skeleton_penalty : λ of the adaptive lasso (Eq. 1). The paper's is 0.01.
    skeleton_threshold : the size that a lasso coefficient must exceed.
    sparsity : the L1 penalty on influences, times log T against the summed log-likelihood.
    fusion : the L1 penalty on differences between subjects.
    fusion_over : "mean" averages it over the other subjects, against the mean log-likelihood. "sum" is the
        paper's (with fusion=0.5): fusion * log T for each pair, against the summed log-likelihood.
    max_iter : the most likelihood evaluations, over the four stages behind `influences_` (one each at least).
    tol : the fit has converged when each subject's root-mean-square gradient is within it.

    Attributes
    ----------
    skeleton_ : (m, m) bool.
    influences_ : (n, m, m); [i, j, k] is the influence of region k on region j in subject i.
    graph_ : (m, m) bool, the group's directed graph, oriented likewise.
    group_ : (m, m), the pooled fit from which each subject starts.
    regions_ : (m,) str, the column names of the first DataFrame; empty if only arrays were fitted.
    converged_, n_iter_ : whether `tol` was met, and the evaluations used.
    """

    def __init__(
        self,
        *,
        skeleton: str = "lasso",
        skeleton_penalty: float = 3.0,
        skeleton_threshold: float = 0.01,
        sparsity: float = 0.5,
        fusion: float = 1.0,
        fusion_over: str = "mean",
        max_iter: int = 1000,
        tol: float = 1e-3,
    ) -> None:
        self.skeleton = skeleton
        self.skeleton_penalty = skeleton_penalty
        self.skeleton_threshold = skeleton_threshold
        self.sparsity = sparsity
        self.fusion = fusion
        self.fusion_over = fusion_over
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, series: Sequence[np.ndarray], y: None = None) -> Self:
        """Fit (time, region) arrays of any lengths, or DataFrames, which are matched by column name.

        A constant or all-NaN region is filled from the group.
        """
        self._check_settings()
        series, names = match_regions(series, None)
        scans, places, regions = in_canonical_order(checked_scans(series))
        with parallel() as threaded:
            pooled, subjects, group = self._fit_group(scans, threaded)
            start = np.tile(group.weights, (len(scans), 1))
            fusion = self._pair_fusion(len(scans), _mean_length(scans))
            budget = self.max_iter - group.evaluations
            fit = fit_jointly(subjects, pooled, start, fusion, self.tol, budget).after(group)
            graph = directed_graph(scans, threaded)
        edges, as_given = pooled.edges, np.ix_(regions, regions)
        self.skeleton_, self.graph_ = edges.skeleton[as_given], graph[as_given]
        self.group_ = edges.matrix(group.weights)[as_given].astype(float)
        influences = np.stack([edges.matrix(fit.weights[place])[as_given] for place in places])
        self.influences_ = influences.astype(float)
        histograms = Histograms.of(Edges(self.skeleton_).weights(influences))
        self._histograms = histograms._replace(mass=histograms.mass.astype(np.float32))
        self.regions_, self.n_subjects_, self.mean_length_ = np.array(names, str), len(scans), _mean_length(scans)
        self.converged_, self.n_iter_ = fit.converged, fit.evaluations
        if not self.converged_:
            _warn(f"The two-step fit did not converge in {self.n_iter_} likelihood evaluations.")
        return self

    def transform(self, series: Sequence[np.ndarray]) -> np.ndarray:
        """The (n_new, m, m) influences of new subjects, each fitted alone with the fitted subjects fixed."""
        check_is_fitted(self)
        scans = checked_scans(match_regions(series, self.regions_.tolist())[0], len(self.skeleton_))
        edges = Edges(self.skeleton_)
        start = edges.weights(self.group_).astype(precision(self.tol))
        fitted = FusionField(self._histograms)
        pair_fusion = self._pair_fusion(self.n_subjects_, self.mean_length_)

        def fit_alone(scan: Scan) -> Solution:
            subject = self._subject(scan, edges, self.mean_length_)
            return subject.fit_alone(start, fitted, pair_fusion, self.tol, self.max_iter)

        with parallel() as threaded:
            fits = list(progress(threaded(fit_alone, scans), "Two-step, new subjects", len(scans)))
        if unfinished := [i for i, fit in enumerate(fits) if not fit.converged]:
            _warn(f"The two-step fit of new series {unfinished} did not converge.")
        return np.stack([edges.matrix(fit.weights) for fit in fits], dtype=float)

    def fit_transform(self, series: Sequence[np.ndarray], y: None = None) -> np.ndarray:
        return self.fit(series).influences_

    def group_influences(self, series: Sequence[np.ndarray]) -> np.ndarray:
        """The (m, m) matrix that the pooled stages alone give for these series. The model is not changed."""
        self._check_settings()
        scans, _, regions = in_canonical_order(checked_scans(match_regions(series, None)[0]))
        with parallel() as threaded:
            pooled, _, group = self._fit_group(scans, threaded)
        if not group.converged:
            _warn(f"The pooled two-step fit did not converge in {group.evaluations} likelihood evaluations.")
        return pooled.edges.matrix(group.weights)[np.ix_(regions, regions)].astype(float)

    def influence_estimates(self, series: Sequence[np.ndarray]) -> np.ndarray:
        """Each subject's (n, m, m) influences for group tests, from the series that were fitted.

        Unlike `influences_`, an entry moves only if that influence does. They are in units of the noises, and NaN
        outside the tested edges: those of `graph_`, mended and joined by weaker ones (see `structure.py`).
        """
        check_is_fitted(self)
        estimates = influence_estimates(match_regions(series, self.regions_.tolist())[0], self.graph_)
        matrices = np.full((len(series), *self.graph_.shape), np.nan)
        matrices[:, estimates.targets, estimates.sources] = estimates.values
        return matrices

    def state(self) -> dict[str, np.ndarray]:
        """All that `transform` needs, as plain arrays for `np.savez`. None of it belongs to one subject."""
        check_is_fitted(self)
        fusion = {f"fusion_{name}": array for name, array in self._histograms._asdict().items()}
        return {name: np.asarray(getattr(self, f"{name}_")) for name in _STATE} | fusion

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        """Become the model whose `state()` this is, without its `influences_`. The settings must be that model's."""
        self._histograms = Histograms(*(state[f"fusion_{name}"] for name in Histograms._fields))
        for name in _STATE:
            array = state[name]
            setattr(self, f"{name}_", array if array.ndim else array.item())
        return self

    def _fit_group(self, scans: list[Scan], threaded: Map) -> tuple[PooledICA, list[SubjectObjective], Solution]:
        """Step 1, the adaptive-lasso ICA, and then Eq. 6 with all subjects tied together."""
        correlation = pooled_correlation(scans, threaded)
        samples = sum(scan.length for scan in scans)
        per_sample = np.log(samples) / samples
        coefficients = adaptive_lasso(correlation, self.skeleton_penalty * per_sample / 4, threaded)
        if self.skeleton == "fas":
            edges = Edges(fast_adjacency_search(correlation, samples))
        else:
            edges = Edges(strong_pairs(coefficients, self.skeleton_threshold))
        mean_length = _mean_length(scans)
        subjects = [self._subject(scan, edges, mean_length) for scan in scans]
        shares = np.array([subject.share for subject in subjects])
        pooled = PooledICA(scans, shares, edges, correlation, threaded)
        start = stable_start(edges, coefficients, self.tol)
        adaptive = pooled.adaptive_fit(
            start, 0, self.sparsity * per_sample, START_TOL, min(START_BUDGET, self.max_iter // 4)
        )
        tied = pooled.fit(adaptive.weights, mean_sparsity(subjects), self.tol, self.max_iter // 4)
        return pooled, subjects, tied.after(adaptive)

    def _subject(self, scan: Scan, edges: Edges, mean_length: float) -> SubjectObjective:
        """Its summed log-likelihood and its penalty are divided by its own length, or by the mean length."""
        unit = scan.length if self.fusion_over == "mean" else mean_length
        return SubjectObjective(scan, edges, scan.length / unit, self.sparsity * np.log(scan.length) / unit)

    def _pair_fusion(self, n: int, mean_length: float) -> float:
        if self.fusion_over == "mean":
            return self.fusion / max(n - 1, 1)
        return float(self.fusion * np.log(mean_length) / mean_length)

    def _check_settings(self) -> None:
        settings = self.get_params()
        choices = {"skeleton": ("lasso", "fas"), "fusion_over": ("mean", "sum")}
        problems = [
            f"{name} is {settings[name]!r}. Choose from {allowed}."
            for name, allowed in choices.items()
            if settings[name] not in allowed
        ]
        problems += [
            f"{name} is {settings[name]!r}. It must be a finite number above 0."
            for name in ("skeleton_penalty", "max_iter", "tol")
            if not 0 < settings[name] < np.inf
        ]
        problems += [
            f"{name} is {settings[name]!r}. It must be a finite number, 0 or more."
            for name in ("skeleton_threshold", "sparsity", "fusion")
            if not 0 <= settings[name] < np.inf
        ]
        if problems:
            raise InputError(*problems)


def _mean_length(scans: Sequence[Scan]) -> float:
    return float(np.mean([scan.length for scan in scans]))


def _warn(message: str) -> None:
    warnings.warn(f"{message} Raise max_iter, sparsity or fusion.", ConvergenceWarning, stacklevel=3)
