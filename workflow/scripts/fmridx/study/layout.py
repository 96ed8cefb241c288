"""Where each job finds its inputs.

Intermediate files are named by label-free content and by their method's settings, so a new label, covariate or
analysis refits nothing.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fmridx.files import digest
from fmridx.folders import STEPS, regions_file, subjects_file
from fmridx.methods.analysis import Analysis, Part, Recipe
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.study.facts import Facts

REFERENCE = STEPS + "/lle/{mask}/radius{radius}-modes{components}/reference.npy"
MODES = STEPS + "/lle/{mask}/radius{radius}-modes{components}/xi{regularization}/{scan}.npy"
BASELINE_VOLUMES = STEPS + "/{method}/{mask}/volumes{components}/{scans}"


class RegionFiles(NamedTuple):
    """What the group statistics read of a whole cohort."""

    subjects: str
    regions: str
    series: str
    causal: str
    model: str  # the two-step fit's state
    estimates: str  # of single influences


class MapFiles(NamedTuple):
    maps: str  # (subject, voxel)
    mask: str


def settings_id(two_step: dict[str, Any]) -> str:
    return digest({key: value for key, value in two_step.items() if key != "transfer"})[:8]


def series_file(series: str) -> str:
    return f"{STEPS}/series/{series}.npz"


def causal_file(settings: str, fitted: str, series: str) -> str:
    return f"{STEPS}/two_step/{settings}/{fitted}/{'fitted' if series == fitted else f'new-{series}'}.npz"


def model_file(settings: str, fitted: str) -> str:
    return f"{STEPS}/two_step/{settings}/{fitted}/model.npz"


def estimates_file(settings: str, fitted: str, series: str) -> str:
    return f"{STEPS}/two_step/{settings}/{fitted}/estimates-{series}.npz"


def maps_file(measure: str, mask: str, scans: str) -> str:
    return f"{STEPS}/{measure}/{mask}/{scans}.npy"


def mask_file(mask: str) -> str:
    return f"{STEPS}/masks/{mask}.nii.gz"


def recipe(analysis: Analysis, cohort: str, facts: Mapping[str, Facts], contrast_of: Mapping[str, str]) -> Recipe:
    """The mask and the two-step fit come from the training part alone. Contrasts share their whole cohort's."""
    if analysis.model:
        own, regional = facts[cohort], analysis.uses_regions
        part = Part(subjects_file(cohort), "all", (series_file(own.series["all"]),) if regional else ())
        return Recipe(analysis, (part,), regions=regions_file(cohort) if regional else None, digests=own.digests)
    members = list(zip([analysis.train or cohort, cohort], analysis.design.partitions or ["all"], strict=False))
    trainer, training = facts[contrast_of.get(members[0][0], members[0][0])], members[0][1]
    mask = trainer.masks[training] if analysis.uses_voxels else None
    method, two_step = analysis.features[0], settings_id(analysis.settings.get("two_step", {}))
    named = {"mask": mask, "components": analysis.settings.get("max_components")} | analysis.settings.get("lle", {})

    def files(name: str, partition: str) -> Part:
        own, part = facts[name], Part(subjects_file(name), partition)
        if analysis.uses(Material.COVARIANCE):
            part = part._replace(series=(series_file(own.series[partition]),))
        if analysis.uses(Material.CAUSAL):
            fitted = own.series[partition] if analysis.refits else trainer.series[training]
            part = part._replace(causal=(causal_file(two_step, fitted, own.series[partition]),))
        if method == "lle":
            part = part._replace(volumes=tuple(MODES.format(scan=scan, **named) for scan in own.scans[partition]))
        elif analysis.uses(Material.VOLUMES):
            part = part._replace(volumes=(BASELINE_VOLUMES.format(method=method, scans=own.sets[partition], **named),))
        maps = [name for name in analysis.features if FEATURE_SETS[name].made_from is Material.MAPS]
        return part._replace(maps=tuple(maps_file(name, str(mask), own.sets[partition]) for name in maps))

    return Recipe(
        analysis,
        tuple(files(*member) for member in members),
        mask=mask and mask_file(mask),
        reference=REFERENCE.format(**named) if method == "lle" else None,
    )
