"""The user's files that settings name. Any setting counts, so a new one is watched without being listed."""

import ast
import dataclasses
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fmridx.stamps import with_sidecars

_INSTALLED = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]


def named_files(config: Mapping[str, Any]) -> dict[str, set[Path]]:
    """The files behind each text in the config that names a file, or a class in a module of the user's."""
    named: dict[str, set[Path]] = {}
    for key, text in texts(config):
        path = Path(os.path.expanduser(text))  # noqa: PTH111  (Path.expanduser raises on an unknown user)
        if key == "import":
            named[text] = _own_modules(text)
        elif os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a text too long for a name)
            spellings = [text, str(path), str(path.absolute()), str(path.resolve())]
            named |= dict.fromkeys(spellings, set(with_sidecars(path)))
    return named


def plain(value: Any) -> Any:
    """The value as dicts, lists and scalars that are the same in every process."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if value is None or isinstance(value, str | int | float):
        return value
    return value.__qualname__ if callable(value) else str(value)


def texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text within nested dicts and lists, after the key that it stands under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from texts(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from texts(item, key)


def _own_modules(dotted: str) -> set[Path]:
    """The source files on the way to a dotted name, and all that they import, except for installed packages."""
    roots = [Path(), *(Path(root) for root in sys.path if not root.startswith(tuple(_INSTALLED)))]
    modules: set[Path] = set()
    waiting = _on_the_way(dotted, roots)
    while waiting:
        if (module := waiting.pop()) not in modules:
            modules.add(module)
            waiting += _imports(module, roots)
    return modules


def _imports(module: Path, roots: list[Path]) -> Iterator[Path]:
    with suppress(SyntaxError, ValueError, OSError):  # importing it will say what is wrong
        for node in ast.walk(ast.parse(module.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (path for alias in node.names for path in _on_the_way(alias.name, roots))
            elif isinstance(node, ast.ImportFrom):
                homes = list(module.parents)[node.level - 1 : node.level] if node.level else roots
                for alias in node.names:
                    yield from _on_the_way(f"{node.module or ''}.{alias.name}".lstrip("."), homes)


def _on_the_way(dotted: str, roots: list[Path]) -> list[Path]:
    parts = dotted.split(".")
    homes = [root.joinpath(*parts[:depth]) for root in roots for depth in range(1, len(parts) + 1)]
    candidates = [path for home in homes for path in (Path(f"{home}.py"), home / "__init__.py")]
    return [Path(os.path.relpath(path)) for path in candidates if os.path.isfile(path)]  # noqa: PTH113
