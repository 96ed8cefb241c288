"""The subjects whom a Python caller asks a frozen model to score."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fmridx.digests import DIGEST_SIZE
from fmridx.errors import InputError
from fmridx.files import write_json
from fmridx.frozen.header import Header
from fmridx.frozen.model import Newcomers
from fmridx.methods.feature_sets import Material
from fmridx.sources.arrays import feature_frame, region_series, subject_frame


def newcomers(header: Header, data: Any, subjects: pd.DataFrame | None, scratch: Path) -> Newcomers:
    analysis = header.analysis
    if analysis.uses_voxels:
        images = list(data) if isinstance(data, list | tuple) else [data]
        return _images(images, subject_frame(subjects, len(images)), scratch)
    if not analysis.uses_regions:
        table = feature_frame(data)
        given = table if subjects is None and analysis.uses(Material.COVARIATES) else subjects
        design = subject_frame(given, len(table)).set_index(table.index)
        return Newcomers(design, np.zeros((0, DIGEST_SIZE)), np.zeros(0), table=table)
    given = region_series([data] if getattr(data, "ndim", 0) == 2 else data)
    order = header.region_order(given.names, given.labels)
    design = subject_frame(subjects, len(given.series))
    scans = given.as_set(design, analysis.uses(Material.CAUSAL)).reordered(order)
    return Newcomers(design, given.digests, np.arange(len(design)), scans)


def _images(images: list[Any], subjects: pd.DataFrame, scratch: Path) -> Newcomers:
    """They are checked and described as a cohort's are, and used as given: denoise them first."""
    from fmridx.cohort.members import Member, inspect_members  # slow to import, and region models need none of it
    from fmridx.sources.listing import Run, Subject

    members = []
    for row, (image, name, tr) in enumerate(zip(images, subjects["subject"], subjects["tr"], strict=True)):
        if hasattr(image, "to_filename"):
            image.to_filename(image := scratch / f"{row}.nii")
        elif not isinstance(image, str | Path):
            raise InputError(f"This model reads 4D scans, and item {row} is none. Give NIfTI images or their paths.")
        members.append(Member(Subject(name, {}, [Run(str(image), tr if tr > 0 else None)]), "bold", None))
    inspect_members(members, None)
    if problems := [problem for member in members for problem in member.problems]:
        raise InputError(*problems)
    described = [scratch / f"{row}.json" for row in range(len(members))]
    for path, member in zip(described, members, strict=True):
        write_json(path, member.scan())
    rows, digests = zip(*((row, one) for row, m in enumerate(members) for one in m.runs[0].digests), strict=True)
    return Newcomers(subjects, np.array(digests), np.array(rows), described=described)
