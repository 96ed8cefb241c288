"""Writing and reading fmridx's own files. A file appears whole or not at all."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | Path


@contextmanager
def whole(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which takes the place of `path` once it is complete."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with whole(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: PathLike, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1))


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_bytes())


def write_table(path: PathLike, table: "pd.DataFrame", digits: int = 10) -> None:
    with whole(path) as partial:
        table.to_csv(partial, sep="\t", index=False, float_format=f"%.{digits}g", lineterminator="\n")


def read_table(path: PathLike, text: Iterable[str] = ()) -> "pd.DataFrame":
    """Users' names, and the `text` columns, stay exactly as they are, even `NA` and `007`."""
    import pandas as pd  # per-subject jobs never need it

    names = ["cohort", "analysis", "train", "subject", "group", "site", "family", "source", "target", "region"]
    exact = [*names, *text]
    table = pd.read_csv(path, sep="\t", dtype=dict.fromkeys(exact, str), keep_default_na=False, na_values=[""])
    return table.fillna(dict.fromkeys(exact, ""))


def checksum(path: PathLike, algorithm: str = "sha256") -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def digest(content: Any) -> str:
    """A short name, safe in any path, that changes when the JSON-like content does."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
