"""The `fmridx` command: the packaged workflow, run in the current folder."""

import os
import sys
from pathlib import Path

from fmridx.bundle import RESOURCES, ROOT, WORKFLOW

USAGE = """\
usage: fmridx init
       fmridx [TARGET] [Snakemake's options]

fmridx init                     write a starter config/config.yaml and subjects.tsv here
fmridx --cores 2                run config/config.yaml, or the demo if there is none

Targets: all (the default), cohorts, accuracy, paper_tables.
Packaged, and usable from any folder:
  --configfile config/two-step-paper.yaml
  --configfile config/lle-paper.yaml
  --profile profiles/slurm
`snakemake --help` lists the other options."""
STARTERS = {"config/config.yaml": "starter-config.yaml", "subjects.tsv": "starter-subjects.tsv"}


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in (["-h"], ["--help"]):
        print(USAGE)
    elif arguments == ["init"]:
        initialise()
    else:
        packaged = ["--snakefile", WORKFLOW / "Snakefile", "--workflow-profile", ROOT / "profiles" / "default"]
        os.execv(sys.executable, [sys.executable, "-m", "snakemake", *map(locate, arguments), *map(str, packaged)])


def initialise() -> None:
    if present := [name for name in STARTERS if Path(name).exists()]:
        sys.exit(f"fmridx: {' and '.join(present)} already here, so nothing was written. Use an empty folder.")
    for name, starter in STARTERS.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes((RESOURCES / starter).read_bytes())
    print("List your subjects in subjects.tsv, check config/config.yaml, then run `fmridx cohorts --cores 2`.")


def locate(argument: str) -> str:
    """A packaged config or profile, unless the current folder has its own of that name."""
    option, equals, name = argument.rpartition("=")
    if name.startswith(("config/", "profiles/")) and not Path(name).exists() and (ROOT / name).exists():
        return option + equals + str(ROOT / name)
    return argument
