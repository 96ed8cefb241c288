"""The `pca` or `original` volumes of a set of scans."""

from pathlib import Path

from fmridx.cohort.scans import scan_waveforms
from fmridx.features.baselines import original_volumes, pca_volumes
from fmridx.features.store import save_array
from fmridx.files import read_json
from fmridx.folders import STEPS
from fmridx.threads import parallel, progress
from job import Job, execute

METHODS = {"pca": pca_volumes, "original": original_volumes}


def main(job: Job) -> None:
    def reduce(scan: str) -> None:
        waveforms = scan_waveforms(f"{STEPS}/scans/{scan}.json", job.input.mask)
        volumes = METHODS[job.wildcards.method](waveforms, min(job.params.components, *waveforms.shape))
        save_array(Path(job.output[0]) / f"{scan}.npy", volumes)

    scans = read_json(job.input.scans)["scans"]
    with parallel() as threaded:
        list(progress(threaded(reduce, scans), job.wildcards.method, len(scans)))


if __name__ == "__main__":
    execute(main)
