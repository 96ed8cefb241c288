"""Training an analysis on everyone, and keeping all that it takes to score someone new."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fmridx.errors import InputError
from fmridx.frozen.card import make_card
from fmridx.frozen.content import Content, row_digests
from fmridx.frozen.header import OWN_ESTIMATOR, Header
from fmridx.frozen.model import FrozenModel
from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.extent import Extent
from fmridx.predictions.training import fit_model
from fmridx.scores.verdict import Verdict
from fmridx.sources.reading.images import read_volume


class Origin(NamedTuple):
    """What lies behind the training features."""

    digests: np.ndarray  # of the scans
    digest_rows: np.ndarray  # the subject of each
    names: list[str] = []  # of the regions
    labels: list[int] = []
    two_step: Mapping[str, np.ndarray] = {}
    mask: str | None = None
    denoising: list[str] = []


def freeze(analysis: Analysis, data: Dataset, origin: Origin, verdict: Verdict | None) -> FrozenModel:
    if analysis.classifier == "own":
        raise InputError(OWN_ESTIMATOR)
    model = fit_model(analysis, data)
    columns = {
        name: [c for kind, c, _ in data.columns if kind == name] for name in {"table", "covariates"} & {*data.features}
    }
    extent = Extent.fit(model.rule, model.preparation.transform(data))
    trained = np.isin(origin.digest_rows, data.subjects.index)
    rows = sorted(set(row_digests(data.features["table"])) - {""}) if "table" in data.features else []
    digests = np.unique(origin.digests[trained], axis=0)
    content = Content(model, extent, digests, rows, dict(sorted(columns.items())), dict(origin.two_step))
    names, labels = (origin.names, origin.labels) if analysis.uses_regions else ([], [])
    reads = [f"{len(names)} regions ({', '.join(names[:3])}, ...)"] * bool(names)
    reads += [f"{len(own)} columns ({', '.join(own[:3])}, ...)" for own in content.columns.values()]
    if origin.mask:
        mask, grid = read_volume(origin.mask)
        content.mask, content.affine = mask > 0, grid.affine
        content.reference = None if data.reference is None else np.array(data.reference)
        reads.append(f"a mask of {np.count_nonzero(mask):,} voxels, on a grid of {' x '.join(map(str, grid.shape))}")
    card = make_card(analysis, data.subjects, " and ".join(reads), origin.denoising, verdict)
    settings = analysis.settings | {"table": ""} if "table" in analysis.settings else analysis.settings
    return FrozenModel(Header(replace(analysis, train=None, settings=settings), card, labels, names), content)
