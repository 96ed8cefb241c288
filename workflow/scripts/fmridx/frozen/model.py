"""A frozen model in memory: it scores new subjects, saves and loads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fmridx.digests import same_scans
from fmridx.errors import InputError
from fmridx.features.sets import Regional
from fmridx.files import PathLike, write_text
from fmridx.frozen.archive import read_content, write_archive
from fmridx.frozen.content import TYPES, Content, row_digests
from fmridx.frozen.header import Header
from fmridx.methods import load
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.predictions.dataset import Dataset, Materials, make_dataset
from fmridx.predictions.steps import Adjust
from fmridx.series import SeriesSet
from fmridx.stats.covariates import encode
from fmridx.threads import parallel, progress


class Newcomers(NamedTuple):
    """Subjects to score, with whatever of these the model reads."""

    subjects: pd.DataFrame
    digests: np.ndarray  # of their scans
    digest_rows: np.ndarray  # the subject of each
    scans: SeriesSet = SeriesSet([], [])  # with the regions in the model's order
    described: Sequence[PathLike] = ()  # the description of each 4D scan
    table: pd.DataFrame | None = None


@dataclass
class FrozenModel:
    header: Header
    content: Content

    @property
    def card(self) -> dict[str, Any]:
        return self.header.card

    def save(self, path: PathLike) -> None:
        """Write the model, and its card beside it with the ending `.card.md`."""
        from fmridx.frozen.card import card_text  # scoring needs none of its imports

        write_archive(path, self.header.stored(), self.content)
        write_text(Path(path).with_suffix(".card.md"), card_text(self.card))

    def predict(self, data: Any, subjects: pd.DataFrame | None = None, prevalence: float | None = None) -> pd.DataFrame:
        """Score region series, 4D images or a feature table, as the model was trained.

        `subjects` gives any covariates that it reads or adjusts for. The result has one row a subject: `score`,
        `probability` at the prevalence (by default the training sample's), `predicted`, and `unusual` for one who
        lies far outside the training data. Such a subject's probability is just the prevalence.
        """
        from fmridx.frozen.in_memory import newcomers

        if prevalence is not None and not 0 < prevalence < 1:
            raise InputError(f"prevalence is {prevalence}. Give a share between 0 and 1.")
        with TemporaryDirectory() as scratch:
            scored = self.score(newcomers(self.header, data, subjects, Path(scratch)), prevalence)
        value = scored.pop("value")
        if self.header.analysis.target:
            return scored.assign(probability=np.nan, predicted=value)
        return scored.assign(probability=value, predicted=np.array(self.card["groups"])[1 * (scored["score"] > 0)])

    def score(self, new: Newcomers, prevalence: float | None) -> pd.DataFrame:
        """Each subject's `score`, its `value` as read out, and whether the subject is `unusual`."""
        self._refuse_training_subjects(new)
        self._refuse_lacking_columns(new.subjects)
        model, extent = self.content.model, self.content.extent
        with TemporaryDirectory() as scratch:
            prepared = model.preparation.transform(self._dataset(new, Path(scratch)))
            scores, unusual = model.rule.scores(prepared), extent.unusual(model.rule, prepared)
        value = model.readout(scores, new.subjects, prevalence or self.header.analysis.prevalence, unusual)
        return pd.DataFrame({"score": scores, "value": value, "unusual": unusual}, new.subjects.index)

    def _refuse_training_subjects(self, new: Newcomers) -> None:
        known = {int(new.digest_rows[row]) for row, _ in same_scans(new.digests, self.content.digests)}
        if self.content.row_digests:
            own = row_digests(self._columns("table", new).to_numpy(float))
            known |= set(np.flatnonzero(np.isin(own, self.content.row_digests)).tolist())
        if known:
            names = ", ".join(new.subjects["subject"].iloc[sorted(known)[:5]]) + ", ..." * (len(known) > 5)
            what = "features" if self.content.row_digests else "scans"
            raise InputError(
                f"The model was trained on the {what} of {len(known)} of these subjects ({names}). Leave them out."
            )

    def _refuse_lacking_columns(self, subjects: pd.DataFrame) -> None:
        """A new site counts as average. Any other column that the model reads must be there, spelled as it knows it."""
        steps = [step for own in self.content.model.preparation.steps.values() for step in own]
        read = [
            *self.content.columns.get("covariates", []),
            *(c for s in steps if isinstance(s, Adjust) for c in s.encoded),
        ]
        for name in {column.split("=")[0] for column in read} - {"site"}:
            known = [column for column in dict.fromkeys(read) if column.split("=")[0] == name]
            given = encode(subjects, [name], like=known).to_numpy()
            if len(subjects) == 1 and name in subjects and np.isnan(given).all():
                continue  # one blank is filled in, as it would be in a batch
            if np.isnan(given).all() or (known != [name] and not np.nansum(given)):
                raise InputError(
                    f"The model reads {', '.join(known)}, which these subjects lack. Add `{name}`, spelled so."
                )

    def _dataset(self, new: Newcomers, scratch: Path) -> Dataset:
        analysis, content, causal = self.header.analysis, self.content, {}
        if analysis.uses(Material.CAUSAL):
            causal = load("features.causal_fit:through_fit")(analysis.settings["two_step"], content.two_step, new.scans)
        tables = {name: self._columns(name, new) for name in content.columns}
        volumes = self._from_voxels(new.described, scratch) if analysis.uses_voxels else {}
        if not analysis.uses(Material.VOLUMES):
            tables |= {name: pd.DataFrame([np.load(path) for path in paths]) for name, paths in volumes.items()}
        data = make_dataset(analysis, new.subjects, Materials(Regional(new.scans, causal), tables))
        return replace(data, volumes=volumes.get(analysis.features[0], []), reference=content.reference)

    def _columns(self, name: str, new: Newcomers) -> pd.DataFrame:
        wanted = self.content.columns[name]
        if name == "covariates":
            return encode(new.subjects, self.header.analysis.covariates, like=wanted)
        table = pd.DataFrame(new.table).rename(columns=str)
        if wanted == [str(place) for place in range(len(wanted))] and table.shape[1] != len(wanted):
            raise InputError(
                f"The model reads {len(wanted)} unnamed columns, and the table has {table.shape[1]}. Give just those."
            )
        if lacking := [column for column in wanted if column not in table]:
            raise InputError(
                f"The table lacks {len(lacking)} of the model's columns, such as {lacking[0]!r}. Add them."
            )
        return table[wanted]

    def _from_voxels(self, scans: Sequence[PathLike], scratch: Path) -> dict[str, list[Path]]:
        """For each feature set of voxels, every scan's file of values."""
        import nibabel as nib

        analysis, content, mask = self.header.analysis, self.content, scratch / "mask.nii"
        nib.save(nib.Nifti1Image(np.asarray(content.mask, np.uint8), content.affine), mask)
        files: dict[str, list[Path]] = {}
        for name in analysis.features:
            if (material := FEATURE_SETS[name].made_from) in (Material.MAPS, Material.VOLUMES):
                further = (analysis.settings, content.reference) if material is Material.VOLUMES else ()
                files[name] = [scratch / f"{name}-{row}.npy" for row in range(len(scans))]

                def compute(scan: PathLike, path: Path, name: str = name, further: tuple = further) -> None:
                    np.save(path, load(FEATURE_SETS[name].code)(scan, mask, *further))

                with parallel() as threaded:
                    list(progress(threaded(compute, scans, files[name]), name, len(scans)))
        return files


def load_model(path: PathLike) -> FrozenModel:
    """Open a frozen model. No code in the file is run."""
    return FrozenModel(Header.read(path), read_content(Path(path).expanduser(), TYPES))
