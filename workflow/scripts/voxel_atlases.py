"""Download the atlases in which significant voxels are counted."""

from fmridx.files import write_json
from fmridx.sources.atlases import fetch_atlas
from job import Job, execute


def main(job: Job) -> None:
    atlases = {name: fetch_atlas(atlas, job.params.study) for name, atlas in job.params.atlases.items()}
    write_json(job.output[0], {name: [str(path), list(names.items())] for name, (path, names) in atlases.items()})


if __name__ == "__main__":
    execute(main)
