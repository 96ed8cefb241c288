"""Where the workflow's own files lie, in a checkout or in an installed wheel."""

from pathlib import Path

LIBRARY = Path(__file__).parent
ROOT = LIBRARY / "bundle" if (LIBRARY / "bundle").is_dir() else LIBRARY.parents[2]
WORKFLOW = ROOT / "workflow"
RESOURCES = WORKFLOW / "resources"
SCHEMAS = WORKFLOW / "schemas"
