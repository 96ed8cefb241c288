"""What an analysis is, and the tables of feature sets, classifiers and protocols that it can be made of.

The planner imports this package, so a table names each implementation as text, to be loaded by the job that runs it.
"""

from importlib import import_module
from typing import Any


def load(code: str) -> Any:
    """The object that a table names as `module:name`, where the module is one of fmridx's."""
    module, name = code.split(":")
    return getattr(import_module(f"fmridx.{module}"), name)
