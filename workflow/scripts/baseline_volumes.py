"""The `pca` or `original` volumes of a set of scans."""

from pathlib import Path

from fmridx.features.store import save_array
from fmridx.features.volumes import first_volumes, principal_components
from fmridx.files import read_json
from fmridx.folders import STEPS
from fmridx.threads import parallel, progress
from job import Job, execute

METHODS = {"pca": principal_components, "original": first_volumes}


def main(job: Job) -> None:
    def reduce(scan: str) -> None:
        settings = {"max_components": int(job.wildcards.components)}
        volumes = METHODS[job.wildcards.method](f"{STEPS}/scans/{scan}.json", job.input.mask, settings)
        save_array(Path(job.output[0]) / f"{scan}.npy", volumes)

    scans = read_json(job.input.scans)["scans"]
    with parallel() as threaded:
        list(progress(threaded(reduce, scans), job.wildcards.method, len(scans)))


if __name__ == "__main__":
    execute(main)
