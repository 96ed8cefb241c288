"""The table of feature sets."""

from dataclasses import dataclass
from enum import Enum


class Material(Enum):
    """What a feature set is made from."""

    COVARIATES = "columns of the subject table"
    COVARIANCE = "the covariance of region series"
    CAUSAL = "the two-step fit of region series"
    VOLUMES = "volumes computed from a 4D scan"


@dataclass(frozen=True)
class FeatureSet:
    title: str
    made_from: Material
    code: str  # a function (name, Regional) -> Features, for the sets that come from region series
    sentence: str  # for the methods text; braces take the analysis's settings
    settings: tuple[str, ...] = ()  # the sections of the config that it reads
    first_step: str = "predictions.steps:Impute"  # what each fold does to it first
    one_scale: bool = False  # its columns share a scale, and so need no standardising


def _causal(title: str, function: str) -> FeatureSet:
    sentence = (
        "Each subject's directed influences were estimated without diagnoses by the two-step method (“Diagnosis of "
        "Autism Spectrum Disorder by Causal Influence Strength Learned from Resting-State fMRI Data”; "
        "{two_step[skeleton]} skeleton, sparsity {two_step[sparsity]}, fusion {two_step[fusion]})."
    )
    return FeatureSet(title, Material.CAUSAL, f"features.sets:{function}", sentence, ("two_step",))


FEATURE_SETS = {
    "causal": _causal("causal influences and noise", "all_causal"),
    "causal_direct": _causal("direct influences", "direct_influences"),
    "causal_2": _causal("influences over two steps", "influences_over_steps"),
    "causal_3": _causal("influences over three steps", "influences_over_steps"),
    "causal_total": _causal("total influences", "total_influences"),
    "noise_variance": _causal("noise variances", "noise"),
    "noise_spectrum": _causal("noise spectra", "noise"),
    "correlation": FeatureSet(
        "correlations",
        Material.COVARIANCE,
        "features.sets:correlations",
        "Correlation features were Pearson's r between each pair of regions.",
    ),
    "partial_correlation": FeatureSet(
        "partial correlations",
        Material.COVARIANCE,
        "features.sets:partial_correlations",
        "Partial correlations came from shrunk correlation matrices (Ledoit and Wolf 2004).",
    ),
    "tangent": FeatureSet(
        "tangent connectivity",
        Material.COVARIANCE,
        "features.sets:shrunk_correlations",
        "Tangent features (Varoquaux et al. 2010) came from shrunk correlation matrices (Ledoit and Wolf 2004), with "
        "a reference from training subjects only.",
        first_step="predictions.tangent:Tangent",
        one_scale=True,
    ),
    "covariates": FeatureSet("covariates", Material.COVARIATES, "", "", ("covariates",)),
    "lle": FeatureSet(
        "LLE modes",
        Material.VOLUMES,
        "",
        "Voxel time series were embedded by modified locally linear embedding (Zhang and Wang 2006; “Locally Linear "
        "Embedding and fMRI feature selection in psychiatric classification”), with radius {lle[radius]} and "
        "{lle[alignment]} alignment.",
        ("lle", "max_components"),
    ),
    "pca": FeatureSet(
        "principal components",
        Material.VOLUMES,
        "",
        "Each scan was reduced to its first spatial principal components.",
        ("max_components",),
    ),
    "original": FeatureSet(
        "original volumes",
        Material.VOLUMES,
        "",
        "Each scan's first volumes were used as they are, less each voxel's mean.",
        ("max_components",),
    ),
}
