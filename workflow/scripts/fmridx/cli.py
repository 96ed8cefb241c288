"""The `fmridx` command: the packaged workflow, run in the current folder."""

import gc
import io
import os
import sys
from contextlib import redirect_stderr
from pathlib import Path

from fmridx import __version__
from fmridx.bundle import RESOURCES, ROOT, WORKFLOW
from fmridx.errors import InputError
from fmridx.runner.logs import RELAYED

USAGE = """\
usage: fmridx init
       fmridx [TARGET] [Snakemake's options]

fmridx init                     write a starter config/config.yaml and subjects.tsv here
fmridx --cores 2                run config/config.yaml, or the demo if there is none
fmridx --cores 2 --verbose      the same, with all of Snakemake's output
fmridx --dry-run                list the jobs, and run none
fmridx --version

Targets: all (the default), cohorts, accuracy, paper_tables.
Packaged, and usable from any folder:
  --configfile config/two-step-paper.yaml
  --configfile config/lle-paper.yaml
  --profile profiles/slurm
`snakemake --help` lists the other options."""
STARTERS = {"config/config.yaml": "starter-config.yaml", "subjects.tsv": "starter-subjects.tsv"}


def main() -> None:
    arguments = sys.argv[1:]
    if {"-h", "--help"} & set(arguments):
        print(USAGE)
    elif {"-v", "--version"} & set(arguments):
        print(f"fmridx {__version__}")
    elif arguments == ["init"]:
        initialise()
    else:
        sys.exit(0 if run(arguments) else 1)


def run(arguments: list[str]) -> bool:
    """Hand the arguments to Snakemake. Unless they ask for its own output, show ours."""
    gc.set_threshold(100_000)  # starting makes many objects and little garbage
    from snakemake.cli import args_to_api, parse_args
    from snakemake.settings.enums import Quietness
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from fmridx.runner import terminal
    from fmridx.study.config import read_config

    LoggerPluginRegistry().register_plugin("fmridx", terminal)
    packaged = ["--snakefile", str(WORKFLOW / "Snakefile"), "--workflow-profile", str(ROOT / "profiles" / "default")]
    passed = [locate(argument) for argument in arguments if argument != "--verbose"]
    try:
        with redirect_stderr(io.StringIO()) as remarks:  # which profiles are in use
            parser, options = parse_args([*packaged, *passed])
    except SystemExit:
        sys.exit(f"{remarks.getvalue().rpartition('error: ')[2].strip()}\nSee `fmridx --help`.")
    try:
        for path in options.configfile or []:  # Snakemake would meet a missing or broken one with a traceback
            read_config(path)
    except InputError as error:
        sys.exit(f"fmridx: {error}")
    silent = Quietness.ALL in (options.quiet or ())
    if not ("--verbose" in arguments or options.dryrun or options.logger or silent):
        options.logger = ["fmridx"]
        os.environ[RELAYED] = "1"
    return args_to_api(options, parser)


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
