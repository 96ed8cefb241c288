"""The `simulated` source: a drawn study, saved as a lab would save its own."""

from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd

from fmridx.files import whole, write_table
from fmridx.sources.simulating import brain
from fmridx.threads import progress

TR = 2.0
NETWORKS = ("Front", "Middle", "Back")  # the regions lie in this order


def region_names(regions: int) -> list[str]:
    return [f"Region_{number:0{len(str(regions))}}" for number in range(1, regions + 1)]


def planted_edges(cohort: dict[str, Any]) -> pd.DataFrame:
    """The truth: source, target, and the patients' change."""
    names, effect = region_names(cohort["simulation"]["regions"]), cohort["simulation"]["effect"]
    rows = [(names[s], names[t], effect * change) for (s, t), change in brain.PLANTED_EDGES.items()]
    return pd.DataFrame(rows if effect else [], columns=["source", "target", "planted_change"])


def simulate(cohort: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Write the study, and return the settings of a `sheet` cohort that reads it."""
    design, as_series = cohort["simulation"], cohort["scans"] == "series"
    regions, effect = design["regions"], design["effect"]
    labels, rows = brain.atlas(regions), []
    for index in progress(range(design["subjects"]), "simulating"):
        rng = np.random.default_rng([design["seed"], index])
        person = brain.draw_person(index, design["sites"], design["confound"], rng)
        series = brain.draw_series(person, regions, design["time_points"], effect, rng)
        subject = f"simulated{design['seed']}-{index + 1:04}"
        name = f"{subject}.npy" if as_series else f"{subject}.nii"
        with whole(folder / name) as partial:
            if as_series:
                np.save(partial, series)
            else:
                _save_image(partial, brain.draw_scan(series, labels, person.patient * effect, rng))
        group, site = "patient" if person.patient else "control", f"site_{person.site + 1}"
        rows.append((subject, group, name, site, person.age, person.sex, person.motion, TR))

    columns = ["subject", "group", "timeseries" if as_series else "bold", "site", "age", "sex", "motion", "tr"]
    write_table(folder / "subjects.tsv", pd.DataFrame(rows, columns=columns))
    networks = [NETWORKS[len(NETWORKS) * region // regions] for region in range(regions)]
    table = pd.DataFrame(brain.region_centres(regions).round(1), columns=list("xyz"))
    write_table(folder / "atlas.tsv", table.assign(label=table.index + 1, name=region_names(regions), network=networks))
    with whole(folder / "atlas.nii") as partial:
        _save_image(partial, labels)

    settings = {"sheet": str(folder / "subjects.tsv"), "control": "control"}
    if as_series:
        return settings | {"regions": str(folder / "atlas.tsv")}
    return settings | ({"atlas": str(folder / "atlas.nii")} if cohort["atlas"] == "aal" else {})


def _save_image(path: Path, values: np.ndarray) -> None:
    image = nib.Nifti1Image(values, brain.AFFINE)
    image.set_sform(brain.AFFINE, "mni")
    nib.save(image, path)
