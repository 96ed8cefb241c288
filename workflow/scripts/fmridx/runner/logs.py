"""A job's log: its warnings, its progress bar, and last of all its time or the reason why it failed."""

import re
from typing import NamedTuple

RELAYED = "FMRIDX_RELAYS_LOGS"  # set in the environment when the terminal shows the logs, so that jobs need not
DONE = "Done in "
FAILED = "fmridx: error: "
_BAR = re.compile(r"\r([^\r\n]*)")  # tqdm starts each drawing of a bar with a carriage return


class Log(NamedTuple):
    warnings: list[str]
    progress: str  # the bar that is still open, without its drawing
    reason: str  # why the job failed, without the traceback


def parse_log(text: str) -> Log:
    text, _, failure = text.partition(FAILED)
    *lines, unfinished = text.split("\n")
    warnings = [_BAR.sub("", line).rstrip() for line in lines if not line.startswith(DONE)]
    bars = _BAR.findall(unfinished)
    return Log(
        warnings=[line for line in warnings if line],
        progress=" ".join(re.sub(r"\|.*\|", " ", bars[-1]).split()) if bars else "",
        reason=failure.partition("\nTraceback (most recent call last)")[0].strip(),
    )
