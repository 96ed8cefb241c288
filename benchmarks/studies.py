"""Default studies through Snakemake on two cores. Each one's folder is kept, under the system's temporary folder."""

import os
import re
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from scipy.fft import irfft, rfft

from benchmarks.abide import mirror
from benchmarks.measure import RUNS, Row, real_data, released, timed
from tests.two_step.networks import dense_series
from tests.workflow.running import snakemake

_DONE = re.compile(r"Done in ([\d.]+) s on \d+ threads, using (\d+) of (\d+) MB")
_HEAVY_SECONDS = 15


def _fresh(name: str) -> Path:
    shutil.rmtree(RUNS / name, ignore_errors=True)
    (RUNS / name).mkdir(parents=True)
    return RUNS / name


def _study(folder: Path, data: str, **options: object) -> list[Row]:
    """The whole run, then each rule that matters in it. A rule's time leaves out Python's start and imports."""
    seconds, _ = timed(lambda: snakemake(folder, **options))
    logs = {path.relative_to(folder / "logs"): _DONE.search(path.read_text()) for path in folder.glob("logs/**/*.log")}
    jobs = pd.DataFrame(
        [(path.parts[0].removesuffix(".log"), *map(float, done.groups())) for path, done in logs.items()],
        columns=["rule", "seconds", "used", "asked"],
    )
    rows = [Row("**The default study**", data, seconds, note=f"{len(jobs)} jobs", megabytes=jobs["used"].max())]
    for rule, own in jobs.groupby("rule"):
        if own["seconds"].sum() > _HEAVY_SECONDS:
            ratio = own["asked"] / own["used"]
            note = f"asks for {ratio.min():.1f} to {ratio.max():.1f} times its peak"
            count = f"{len(own)} job{'s' * (len(own) > 1)}"
            rows.append(Row(rule, count, own["seconds"].sum(), note=note, megabytes=own["used"].max()))
    return rows


def demo() -> list[Row]:
    folder = _fresh("demo")
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
    return _study(folder, "the demo, simulated, compilation included")


def _sites(sites: list[str], data: str, target: float | None = None) -> list[Row]:
    """Both versions start with nothing compiled."""
    folder, root = _fresh(sites[0]), released()
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
    config = mirror() | {"cohorts": {"sites": {"source": "abide", "site": sites}}}
    rows = _study(folder, data, config=config)
    rows[0].alternative, rows[0].target = "version 0.1.0", target
    rows[0].alternative_seconds, _ = timed(lambda: snakemake(_fresh(f"{sites[0]}-0.1.0"), config=config, root=root))
    return rows


def one_site() -> list[Row]:
    return _sites(["STANFORD"], "40 real subjects x 116 regions")


def two_sites() -> list[Row]:
    return _sites(["UM_1", "UM_2"], "145 real subjects x 116", target=3)


def all_abide() -> list[Row]:
    config = mirror() | {"cohorts": {"abide": {"source": "abide"}}}
    return _study(_fresh("all-abide"), "1,102 real subjects x 116", config=config)


def _sheet_study(folder: Path, column: str, data: str) -> list[Row]:
    rows = "".join(f"s{k},{k % 2},{path.name},2\n" for k, path in enumerate(sorted(folder.iterdir())))
    (folder / "sheet.csv").write_text(f"subject,group,{column},tr\n{rows}")
    config = mirror() | {"cohorts": {"own": {"source": "sheet", "sheet": "sheet.csv", "control": "0"}}}
    config["biomarkers"] = {"voxel_atlases": ["aal"]}  # the mirror has no other
    return _study(folder, data, config=config)


def _dense(regions: int) -> list[Row]:
    folder = _fresh(f"dense-{regions}")
    for subject, series in enumerate(dense_series(regions, 100, 180, np.random.default_rng(0))):
        np.save(folder / f"{subject}.npy", series)
    return _sheet_study(folder, "timeseries", f"100 dense simulated subjects x {regions:,}")


def regions_400() -> list[Row]:
    return _dense(400)


def regions_1000() -> list[Row]:
    return _dense(1000)


def whole_brain() -> list[Row]:
    """Each subject is one real run with new phases, which change slowly across the brain."""
    folder, image = _fresh("whole-brain"), nib.load(real_data() / "bold/opennft_bold_mni3mm.nii.gz")
    spectrum, rng = rfft(image.get_fdata(dtype=np.float32)), np.random.default_rng(0)
    for subject in range(40):
        size = spectrum.shape[-1]
        angles = rng.uniform(0, 2 * np.pi, size) + np.arange(image.shape[1])[:, None, None] * rng.normal(0, 0.1, size)
        phases = np.exp(1j * angles * (np.arange(size) > 0)).astype(np.complex64)
        nib.save(nib.Nifti1Image(irfft(spectrum * phases, image.shape[-1]), image.affine), folder / f"{subject}.nii")
    return _sheet_study(folder, "bold", "40 4D scans, simulated from a real 3 mm run")


def planning() -> Row:
    folder, simulation = _fresh("planning"), {"subjects": 1100, "time_points": 20}
    config = {"cohorts": {"many": {"source": "simulated", "simulation": simulation}}}
    snakemake(folder, "results/cohorts/many/subjects.tsv", config=config)
    seconds, _ = timed(lambda: snakemake(folder, "--dry-run", config=config))
    return Row("**dry run**", "1,100 simulated 4D scans, one job each", seconds, megabytes=np.nan)


CASES = [demo, one_site, two_sites, all_abide, regions_400, regions_1000, whole_brain, planning]
