"""Where each job finds its inputs.

Intermediate files are named by label-free content, so a new label, covariate or analysis refits nothing.
"""

from collections.abc import Mapping
from typing import NamedTuple

from fmridx.folders import STEPS, subjects_file
from fmridx.methods.analysis import Analysis, Part, Recipe
from fmridx.methods.feature_sets import Material
from fmridx.study.facts import Facts


class RegionFiles(NamedTuple):
    """What the group statistics read of a whole cohort."""

    subjects: str
    regions: str
    series: str
    causal: str
    model: str  # the two-step fit's state


def series_file(series: str) -> str:
    return f"{STEPS}/series/{series}.npz"


def causal_file(fitted: str, series: str) -> str:
    return f"{STEPS}/two_step/{fitted}/{'fitted' if series == fitted else f'new-{series}'}.npz"


def model_file(fitted: str) -> str:
    return f"{STEPS}/two_step/{fitted}/model.npz"


def mask_file(mask: str) -> str:
    return f"{STEPS}/masks/{mask}.nii.gz"


def recipe(analysis: Analysis, cohort: str, facts: Mapping[str, Facts]) -> Recipe:
    """The mask and the two-step fit come from the training part alone."""
    members = list(zip([analysis.train or cohort, cohort], analysis.design.partitions or ["all"], strict=False))
    trainer, training = facts[members[0][0]], members[0][1]
    method, mask = analysis.features[0], trainer.masks[training] if analysis.uses(Material.VOLUMES) else None
    folder = f"{STEPS}/{method}/{mask}"

    def part(name: str, partition: str) -> Part:
        own, files = facts[name], Part(subjects_file(name), partition)
        if analysis.uses(Material.COVARIANCE):
            files = files._replace(series=(series_file(own.series[partition]),))
        if analysis.uses(Material.CAUSAL):
            fitted = own.series[partition] if analysis.refits else trainer.series[training]
            files = files._replace(causal=(causal_file(fitted, own.series[partition]),))
        if mask:
            names = [f"{scan}.npy" for scan in own.scans[partition]] if method == "lle" else [own.sets[partition]]
            files = files._replace(volumes=tuple(f"{folder}/{name}" for name in names))
        return files

    reference = f"{folder}/reference.npy" if method == "lle" else None
    return Recipe(analysis, tuple(part(*member) for member in members), mask and mask_file(mask), reference)
