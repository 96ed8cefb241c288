"""What the terminal shows, given the records that Snakemake sends and the logs that jobs write."""

import io
import logging
import sys
import time

import pytest
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from fmridx import __version__
from fmridx.cli import main
from fmridx.runner import terminal
from fmridx.runner.logs import DONE, FAILED


class Screen(io.StringIO):
    def __init__(self, folder, monkeypatch, live=False):
        super().__init__()
        self.folder, self.isatty = folder, lambda: live
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(sys, "stderr", self)
        monkeypatch.setattr(terminal, "TICK", 0.01)
        self.handler = terminal.LogHandler(None, None)
        self.send("Assuming a shared file system.")
        self.send(event=LogEvent.WORKFLOW_STARTED, cwd=folder)

    def send(self, text="", level=logging.INFO, **extra):
        self.handler.handle(logging.makeLogRecord({"msg": text, "levelno": level, **extra}))

    def start(self, number, rule, log=""):
        names = {"cohort": "c", "scan": "0123456789abcdef"}
        self.send(event=LogEvent.JOB_INFO, jobid=number, rule_name=rule, wildcards=names, log=[f"{number}.log"])
        (self.folder / f"{number}.log").write_text(log)

    def fail(self, number, error):
        self.send(error, logging.ERROR, event=LogEvent.ERROR)
        self.send("Error in rule", logging.ERROR, event=LogEvent.JOB_ERROR, jobid=number, rule_msg=None)

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.getvalue():
            assert time.monotonic() < deadline, self.getvalue()
            time.sleep(0.01)

    def end(self):
        self.handler.close()
        return self.getvalue()


def test_a_thousand_jobs_print_one_stage_and_a_few_warnings(tmp_path, monkeypatch):
    screen = Screen(tmp_path, monkeypatch)
    for number in range(1000):
        screen.start(number, "embed", f"Shared warning\nScan {number} drifts\n{DONE}1.0 s\n")
        screen.send("Finished", event=LogEvent.JOB_FINISHED, job_id=number)
    lines = screen.end().splitlines()
    assert "Computing features" in lines[0] and "Scan 0 drifts" in lines[2] and "More warnings" in lines[-1]
    assert len(lines) == 2 + terminal.WARNINGS_PER_SOURCE and not {"\r", "\033"} & set(screen.getvalue())


@pytest.mark.parametrize("live", [False, True])
def test_a_long_job_shows_its_progress_and_warnings_while_it_runs(live, tmp_path, monkeypatch):
    monkeypatch.setattr(terminal, "SHORTEST_SILENCE", 0.05)
    log = io.StringIO()
    bar = tqdm(desc="Shuffling", total=200, initial=50, file=log)
    screen = Screen(tmp_path, monkeypatch, live)
    screen.send(event=LogEvent.PROGRESS, done=3, total=9)
    screen.start(1, "permute", f"Mind this\n{log.getvalue()}")
    screen.wait_for("3 of 9 jobs done; now permute c (Shuffling: 25% 50/200")
    bar.close()
    assert screen.end().count("Mind this") == 1 and ("\r" in screen.getvalue()) == live


def test_a_failure_ends_with_its_reason_and_its_log(tmp_path, monkeypatch):
    screen = Screen(tmp_path, monkeypatch)
    for number in (1, 2):
        screen.start(number, "embed", f"\n{FAILED}KeyError: 'x'\nTraceback (most recent call last):\n  File a.py\n")
        screen.fail(number, "CalledProcessError")
    assert screen.end().endswith(f"`embed c` failed, as did 1 more.\nKeyError: 'x'\nLog: {tmp_path}/1.log\n")
    assert "CalledProcessError" not in screen.getvalue() and "a.py" not in screen.getvalue()


def test_a_killed_job_is_explained_by_snakemake_unless_a_retry_succeeds(tmp_path, monkeypatch):
    for retried in (False, True):
        screen = Screen(tmp_path, monkeypatch)
        screen.start(1, "embed")
        screen.fail(1, "died with SIGKILL")
        if retried:
            screen.start(1, "embed")
        assert ("SIGKILL" in screen.end()) == ("memory" in screen.getvalue()) == (not retried)


def test_the_version_is_ours(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["fmridx", "--version"])
    main()
    assert capsys.readouterr().out == f"fmridx {__version__}\n"


def test_a_missing_config_is_named_without_a_traceback(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["fmridx", "--configfile", "missing.yaml"])
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    with pytest.raises(SystemExit, match="The config missing.yaml cannot be opened"):
        main()
