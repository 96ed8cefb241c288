"""The short output of `fmridx`: a Snakemake logger plugin that shows stages, progress, warnings and failures."""

import logging
import os
import re
import shutil
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from fmridx.bundle import WORKFLOW
from fmridx.runner.logs import Log, parse_log

STAGES = {  # by the name of the file that holds a rule
    "cohorts": "Reading and checking the cohorts",
    "features": "Computing features",
    "predictions": "Predicting and testing",
    "scores": "Scoring",
    "biomarkers": "Finding what differs",
    "presentation": "Drawing figures and writing the report",
}
TICK = 1.0  # seconds between looks at the running jobs' logs
SHORTEST_SILENCE, LONGEST_SILENCE = 30.0, 300.0  # seconds between progress lines, when the output is redirected
WARNINGS_PER_SOURCE = 10  # a source is a rule, or one place in the planning
FAILURES_SHOWN = 5
INDENT = " " * 9  # the width of the clock


@dataclass
class Running:
    rule: str
    name: str  # the rule with its cohort and analysis
    logs: list[Path]
    start: float = field(default_factory=time.time)
    progress: str = ""


class LogHandler(LogHandlerBase):
    """Snakemake finds a plugin's handler by this name."""

    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.stream, self.stages = sys.stderr, _stages()
        self.live = self.stream.isatty() and os.getenv("TERM") != "dumb"
        self.start = self.last_line = time.monotonic()
        self.study: Path | None = None  # known once Snakemake starts to run jobs
        self.running: dict[int, Running] = {}
        self.finished, self.total = 0, 0
        self.said: set[str] = set()
        self.warnings: Counter[str] = Counter()
        self.failures: dict[int, tuple[Running, str]] = {}
        self.held: list[str] = []  # Snakemake's own words, which are shown only if ours do not explain the outcome
        self.ending = ""
        self.stopped = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        match vars(record):
            case {"event": LogEvent.WORKFLOW_STARTED, "cwd": study}:
                self.study, self.held = Path(study), []
            case {"event": LogEvent.RUN_INFO, "stats": {"total": total}}:
                self.total = total
            case {"event": LogEvent.PROGRESS, "done": finished, "total": total}:
                self.finished, self.total = finished, total
            case {"event": LogEvent.JOB_INFO, "jobid": number, "rule_name": rule, "wildcards": wildcards, "log": logs}:
                self._begin(number, rule, wildcards, logs)
            case {"event": LogEvent.JOB_FINISHED, "job_id": number}:
                self._end(number)
            case {"event": LogEvent.JOB_ERROR, "jobid": number, "rule_msg": cause}:
                self._fail(number, cause)
            case {"ending": True}:
                self.ending = record.getMessage()
            case {"levelno": logging.WARNING}:
                self._warn(record.getMessage(), f"{record.pathname}:{record.lineno}", ".snakemake/log/")
            case _ if record.levelno >= logging.ERROR or not self.study:
                self.held.append(record.getMessage())

    def close(self) -> None:
        if not self.stopped.is_set():
            self.stopped.set()
            with self.lock:  # type: ignore[union-attr]
                self._draw("")
                for text in self._explanations() or self.held:
                    print(text, file=self.stream)
                if self.ending:
                    print(self.ending)
        super().close()

    def _begin(self, number: int, rule: str, wildcards: dict[str, str], logs: list[str]) -> None:
        assert self.study
        name = " ".join([rule, *(wildcards[key] for key in ("cohort", "analysis") if key in wildcards)])
        self.running[number] = Running(rule, name, [self.study / log for log in logs])
        if self.failures.pop(number, None):
            self._say(f"Trying `{name}` again.", INDENT)
            self.held.clear()
        if stage := self.stages.get(rule):
            self._say(stage, f"{self._clock()}  ")

    def _end(self, number: int) -> None:
        if job := self.running.pop(number, None):
            self._relay(job)

    def _fail(self, number: int, cause: str | None) -> None:
        if job := self.running.pop(number, None):
            self.failures[number] = job, self._relay(job).reason or cause or ""

    def _relay(self, job: Running) -> Log:
        """Pass on the warnings in a job's log."""
        log = parse_log("".join(_read_since(path, job.start) for path in job.logs))
        job.progress = log.progress
        for warning in log.warnings:
            self._warn(warning, job.rule, f"logs/{job.rule}")
        return log

    def _warn(self, warning: str, source: str, logs: str) -> None:
        if warning not in self.said:
            self.warnings[source] += 1
            few = self.warnings[source] <= WARNINGS_PER_SOURCE
            self._say(warning if few else f"More warnings like these are in {logs}.", INDENT)

    def _explanations(self) -> list[str]:
        """One paragraph for each distinct reason. A job that was killed leaves none, so Snakemake gives it."""
        by_reason: dict[str, list[Running]] = {}
        for job, reason in self.failures.values():
            by_reason.setdefault(reason, []).append(job)
        paragraphs = [text for text in self.held if "" in by_reason][:FAILURES_SHOWN]
        for reason, (job, *others) in list(by_reason.items())[:FAILURES_SHOWN]:
            also = f", as did {len(others)} more" if others else ""
            reason = reason or "It stopped without a reason. If it was killed, it may have run out of memory."
            logs = "".join(f"\nLog: {log}" for log in job.logs)
            paragraphs.append(f"\nfmridx: the job `{job.name}` failed{also}.\n{reason}{logs}")
        if len(by_reason) > FAILURES_SHOWN:
            paragraphs.append(f"\n{len(by_reason) - FAILURES_SHOWN} more failures are in the logs.")
        return paragraphs

    def _watch(self) -> None:
        while not self.stopped.wait(TICK):
            with self.lock:  # type: ignore[union-attr]
                if self.study and not self.stopped.is_set():
                    self._show_progress()

    def _show_progress(self) -> None:
        for job in self.running.values():
            self._relay(job)
        jobs = Counter(f"{job.name} ({job.progress})" if job.progress else job.name for job in self.running.values())
        doing = ", ".join(name if n == 1 else f"{name} x{n}" for name, n in jobs.most_common(4)) or "planning"
        line, now = f"{self._clock()}  {self.finished} of {self.total} jobs done; now {doing}", time.monotonic()
        if self.live:
            self._draw(line)
        elif now - self.last_line > min(max((now - self.start) / 5, SHORTEST_SILENCE), LONGEST_SILENCE):
            self._say(line)

    def _clock(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self.start), 60)
        return f"{minutes:4}:{seconds:02}"

    def _say(self, text: str, lead: str = "") -> None:
        """Print a line for good, unless it has been printed before."""
        if text not in self.said:
            self.said.add(text)
            self._draw("")
            print(lead + text, file=self.stream, flush=True)
            self.last_line = time.monotonic()

    def _draw(self, line: str) -> None:
        """Replace the terminal's last line."""
        if self.live:
            print(f"\r\033[K{line[: shutil.get_terminal_size().columns - 1]}", end="", file=self.stream, flush=True)


def _stages() -> dict[str, str]:
    """The stage of each rule."""
    return {
        rule: STAGES.get(path.stem, path.stem.capitalize())
        for path in WORKFLOW.glob("rules/*.smk")
        for rule in re.findall(r"^(?:rule|checkpoint) (\w+):", path.read_text(encoding="utf-8"), re.MULTILINE)
    }


def _read_since(log: Path, start: float) -> str:
    """Nothing, if the log is not there yet or is an earlier run's."""
    try:
        return log.read_bytes().decode(errors="replace") if log.stat().st_mtime >= start - 1 else ""
    except FileNotFoundError:
        return ""
