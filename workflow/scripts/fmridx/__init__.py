"""Does fMRI separate patients from controls? The library behind the fmridx workflow.

Data and imports flow one way:

    sources -> cohort -> features -> predictions -> scores, biomarkers -> presentation

The public names load on first use, because every job pays for what this module imports.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "evaluate": "evaluation",
    "load_model": "frozen.model",
    "TwoStep": "features.two_step.estimator",
    "embed_lle": "features.lle.embedding",
    "ForwardSVM": "predictions.svm.forward",
    "VolumeLDA": "predictions.volumes.estimator",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fmridx' has no attribute {name!r}")
    return getattr(import_module(f"fmridx.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
