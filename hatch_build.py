"""Put the workflow, its configs, environments and profiles into the wheel, as the library's data."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLED = ["config", "envs", "profiles"]
BUNDLED += [f"workflow/{part}" for part in ("Snakefile", "report", "resources", "rules", "schemas", "scripts/*.py")]


class Bundle(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for pattern in BUNDLED:
                for path in Path(self.root).glob(pattern):
                    build_data["force_include"][str(path)] = f"fmridx/bundle/{path.relative_to(self.root)}"
