"""The table of feature sets."""

from dataclasses import dataclass
from enum import Enum


class Material(Enum):
    """What a feature set is made from."""

    COVARIATES = "columns of the subject table"
    COVARIANCE = "the covariance of region series"
    CAUSAL = "the two-step fit of region series"
    TABLE = "a table of the user's own"
    MAPS = "one value for each voxel of a 4D scan"
    VOLUMES = "volumes computed from a 4D scan"


@dataclass(frozen=True)
class FeatureSet:
    title: str
    made_from: Material
    # A function: (name, Regional) -> Features for region series, (scan, mask) -> values for a map, and
    # (scan, mask, settings, reference) -> volumes.
    code: str
    sentence: str  # for the methods text; braces take the analysis's settings
    settings: tuple[str, ...] = ()  # the sections of the config that it reads
    first_step: str = "predictions.steps:Impute"  # what each fold does to it first
    one_scale: bool = False  # its columns share a scale, and so need no standardising
    standard: str = "tangent"  # the feature set that it is compared with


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
        "Partial correlations came from correlation matrices shrunk by 0.1 towards the identity.",
    ),
    "tangent": FeatureSet(
        "tangent connectivity",
        Material.COVARIANCE,
        "features.sets:shrunk_correlations",
        "Tangent features (Varoquaux et al. 2010) came from correlation matrices shrunk by 0.1 towards the "
        "identity, with a reference from training subjects only.",
        first_step="predictions.tangent:Tangent",
        one_scale=True,
    ),
    "covariates": FeatureSet("covariates", Material.COVARIATES, "", "", ("covariates",)),
    "table": FeatureSet("own features", Material.TABLE, "", "Features were read from the table {table}.", ("table",)),
    "reho": FeatureSet(
        "regional homogeneity",
        Material.MAPS,
        "features.local:reho_map",
        "Regional homogeneity (Zang et al. 2004) was Kendall's W of each voxel and its neighbours.",
        standard="reho",
    ),
    "falff": FeatureSet(
        "fALFF",
        Material.MAPS,
        "features.local:falff_map",
        "Each voxel's fractional amplitude of low-frequency fluctuations (Zou et al. 2008) "
        "came from its unfiltered signal.",
        standard="reho",
    ),
    "lle": FeatureSet(
        "LLE modes",
        Material.VOLUMES,
        "features.lle.scans:scan_modes",
        "Voxel time series were embedded by modified locally linear embedding (Zhang and Wang 2006; “Locally Linear "
        "Embedding and fMRI feature selection in psychiatric classification”), with radius {lle[radius]} and "
        "{lle[alignment]} alignment.",
        ("lle", "max_components"),
        standard="reho",
    ),
    "pca": FeatureSet(
        "principal components",
        Material.VOLUMES,
        "features.volumes:principal_components",
        "Each scan was reduced to its first spatial principal components.",
        ("max_components",),
        standard="reho",
    ),
    "original": FeatureSet(
        "original volumes",
        Material.VOLUMES,
        "features.volumes:first_volumes",
        "Each scan's first volumes were used as they are, less each voxel's mean.",
        ("max_components",),
        standard="reho",
    ),
}
