"""Whole studies through Snakemake on two cores. Each one's folder is kept, under the system's temporary folder."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from benchmarks.abide import mirror
from benchmarks.measure import ROOT, RUNS, Row, real_data, timed
from tests.two_step.networks import dense_series
from tests.workflow.running import snakemake

_DONE = re.compile(r"Done in ([\d.]+) s on \d+ threads, using (\d+) of (\d+) MB")
_HEAVY_SECONDS = 8
RELEASE = "02025e4"


def _fresh(name: str) -> Path:
    shutil.rmtree(RUNS / name, ignore_errors=True)
    (RUNS / name).mkdir(parents=True)
    return RUNS / name


def _study(folder: Path, target: str, data: str, **options: object) -> list[Row]:
    """The whole run, then each rule that matters in it. A rule's time leaves out Python's start and imports."""
    seconds, _ = timed(lambda: snakemake(folder, target, **options))
    logs = {path.relative_to(folder / "logs"): _DONE.search(path.read_text()) for path in folder.glob("logs/**/*.log")}
    jobs = pd.DataFrame(
        [(path.parts[0].removesuffix(".log"), *map(float, done.groups())) for path, done in logs.items()],
        columns=["rule", "seconds", "used", "asked"],
    )
    rows = [Row(f"**`{target}`**", data, seconds, note=f"{len(jobs)} jobs", megabytes=jobs["used"].max())]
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
    return _study(folder, "all", "the demo, simulated, compilation included")


def _released() -> Path:
    """The workflow as it was in version 0.1.0."""
    folder = _fresh("0.1.0")
    subprocess.run(f"git archive {RELEASE} | tar -x -C {shlex.quote(str(folder))}", shell=True, cwd=ROOT, check=True)
    return folder


def default_study() -> list[Row]:
    config, data = (
        mirror() | {"cohorts": {"um": {"source": "abide", "site": ["UM_1", "UM_2"]}}},
        "145 real subjects x 116",
    )
    rows, root = _study(_fresh("default"), "all", f"the default study, {data}", config=config), _released()
    rows[0].alternative, rows[0].target = "version 0.1.0", 3
    rows[0].alternative_seconds, _ = timed(lambda: snakemake(_fresh("default-0.1.0"), config=config, root=root))
    return rows


def default_study_of_all_abide() -> list[Row]:
    config = mirror() | {"cohorts": {"abide": {"source": "abide"}}}
    return _study(_fresh("default-abide"), "all", "the default study, 1,102 real subjects x 116", config=config)


def default_study_of_400_regions() -> list[Row]:
    folder = _fresh("default-400")
    for subject, series in enumerate(dense_series(400, 100, 180, np.random.default_rng(0))):
        np.save(folder / f"{subject}.npy", series)
    rows = "".join(f"s{k},{k % 2},{k}.npy\n" for k in range(100))
    (folder / "sheet.csv").write_text(f"subject,group,timeseries\n{rows}")
    config = {"cohorts": {"dense": {"source": "sheet", "sheet": "sheet.csv", "control": "0"}}}
    return _study(folder, "all", "the default study, 100 dense simulated subjects x 400", config=config)


def two_step_paper() -> list[Row]:
    base = [ROOT / "config/two-step-paper.yaml"]
    return _study(_fresh("two-step"), "paper_tables", "two-step paper, 307 real subjects", config=mirror(), base=base)


def pooled_abide() -> list[Row]:
    folder, options = _fresh("pooled"), {"config": mirror(), "base": [ROOT / "config/abide-pooled.yaml"]}
    rows = _study(folder, "accuracy", "pooled ABIDE, 1,102 real subjects", **options)
    seconds, _ = timed(lambda: snakemake(folder, "--dry-run", **options))
    return [*rows, Row("**dry run**", "that study's `all`", seconds, megabytes=np.nan)]


def whole_brain() -> list[Row]:
    folder, image = _fresh("whole-brain"), nib.load(real_data() / "bold/opennft_bold_mni3mm.nii.gz")
    scan, rng = image.get_fdata(dtype=np.float32), np.random.default_rng(0)
    for subject in range(8):
        noisy = scan * (1 + 0.01 * rng.standard_normal(scan.shape, np.float32))
        nib.save(nib.Nifti1Image(noisy, image.affine), folder / f"{subject}.nii")
    (folder / "sheet.csv").write_text("subject,group,bold\n" + "".join(f"s{k},{k % 2},{k}.nii\n" for k in range(8)))
    config = {
        "cohorts": {"copies": {"source": "sheet", "sheet": "sheet.csv", "control": "0"}},
        "analyses": {
            name: {"features": name, "classifier": "volume_lda", "protocol": "loo"} for name in ("lle", "pca")
        },
        "max_components": 150,
    }
    return _study(folder, "accuracy", "8 noisy copies of a real 3 mm scan, d = 150", config=config)


def planning() -> Row:
    folder, simulation = _fresh("planning"), {"subjects": 1100, "time_points": 20}
    config = {"cohorts": {"many": {"source": "simulated", "simulation": simulation}}}
    snakemake(folder, "results/cohorts/many/subjects.tsv", config=config)
    seconds, _ = timed(lambda: snakemake(folder, "--dry-run", config=config))
    return Row("**dry run**", "1,100 simulated 4D scans, one job each", seconds, megabytes=np.nan)


CASES = [demo, default_study, default_study_of_all_abide, default_study_of_400_regions]
CASES += [two_step_paper, pooled_abide, whole_brain, planning]
