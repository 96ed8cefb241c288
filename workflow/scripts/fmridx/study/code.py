"""A fingerprint of the code behind a job, so that an edit reruns the jobs that it can change and no others.

It covers the syntax trees of the definitions that the job's script can reach by name. Comments, docstrings and layout
are no part of it. Code that is loaded through a string, or that arrives in the job's parameters with no mention of its
type, is out of sight and must be named.
"""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from fmridx.bundle import LIBRARY, WORKFLOW
from fmridx.files import checksum, digest

ON_IMPORT = "<on import>"  # stands for the statements that act as soon as their module is imported
EVERYTHING = "<everything>"  # stands for a whole module
# Any other decorator may enter its function in a register, through which it runs without being named.
_INERT_DECORATORS = {"cache", "lru_cache", "contextmanager", "dataclass"}


class Name(NamedTuple):
    module: Path
    name: str


@dataclass
class Definition:
    """The top-level statements that give a name its meaning."""

    logic: list[str] = field(default_factory=list)  # the syntax tree, flattened
    messages: list[str] = field(default_factory=list)  # the text in its `raise` statements
    words: set[str] = field(default_factory=set)  # every name in it, local or not
    uses: set[Name] = field(default_factory=set)
    keeps_errors: bool = False  # it catches an InputError and goes on, so a message may end up in a result

    def add(self, node: Any, raising: bool = False) -> None:
        kind = type(node)
        if kind is ast.Name:
            self.logic.append(node.id)
            self.words.add(node.id)
        elif kind is ast.Constant:
            (self.messages if raising and type(node.value) is str else self.logic).append(repr(node.value))
        elif kind is list:
            for item in node:
                if not (type(item) is ast.Expr and type(item.value) is ast.Constant):  # not a docstring
                    self.add(item, raising)
            self.logic.append("]")
        elif issubclass(kind, ast.AST):
            if kind is ast.Import or kind is ast.ImportFrom:
                self.uses.update(name for alias in node.names for name in _imported(node, alias))
            elif kind is ast.ExceptHandler and node.name and type(node.body[-1]) is not ast.Raise:
                self.keeps_errors |= "InputError" in ast.unparse(node.type)
            self.logic.append(kind.__name__)
            for part in kind._fields:
                if part != "ctx":
                    self.add(getattr(node, part, None), raising or kind is ast.Raise)
        else:
            self.logic.append(repr(node))


@cache
def fingerprint(script: Path, *further: str) -> str:
    """A digest of the script and all that it can reach. `further` are globs, within the library or the workflow,
    of files that count whole: modules that are loaded by name, templates and tables."""
    files = {path for pattern in further for root in (LIBRARY, WORKFLOW) for path in root.glob(pattern)}
    modules = {path for path in files if path.suffix == ".py"}
    reached = _reachable({Name(path, EVERYTHING) for path in {script, *modules}})
    with_messages = any(_definition(name).keeps_errors for name in reached)
    code = [_digest(name, with_messages) for name in reached if _definition(name).logic]
    return digest(sorted([*code, *map(checksum, files - modules)]))


def _reachable(waiting: set[Name]) -> set[Name]:
    reached: set[Name] = set()
    while waiting:
        reached |= waiting
        waiting = {used for name in waiting for used in _definition(name).uses} - reached
    return reached


@cache
def _digest(name: Name, with_messages: bool) -> str:
    definition = _definition(name)
    place = name.module.parts[-2:]  # the same wherever the workflow is installed
    words = [*place, *definition.logic, *(definition.messages if with_messages else [])]
    return hashlib.sha256("\0".join(words).encode()).hexdigest()


@cache
def _definition(name: Name) -> Definition:
    statements, definition = _statements(name.module), Definition()
    definition.uses.add(Name(name.module, ON_IMPORT))
    if name.name == EVERYTHING:
        definition.uses.update(Name(name.module, defined) for defined in statements)
    elif name.name == ON_IMPORT:
        definition.uses.update(_imported_modules(name.module))
    for statement in statements.get(name.name, []):
        definition.add(statement)
    definition.uses.update(Name(name.module, word) for word in definition.words if word in statements)
    return definition


@cache
def _statements(module: Path) -> dict[str, list[ast.stmt]]:
    """A module's top-level statements, under the names that they define."""
    statements: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in _top_level(ast.parse(module.read_bytes(), module).body):
        for name in _defined(statement):
            statements[name].append(statement)
    return statements


def _top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Each import stands alone, so that adding a name to a line of imports leaves the others as they were."""
    for statement in body:
        match statement:
            case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
                yield from _top_level(statement.body)
            case ast.Import(names=aliases):
                yield from (ast.Import([alias]) for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                yield from (ast.ImportFrom(module, [alias], level) for alias in aliases)
            case ast.Expr(value=ast.Constant()):
                pass
            case _:
                yield statement


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
            return [alias.asname or alias.name.partition(".")[0]]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.FunctionDef(name=name, decorator_list=decorators) | ast.ClassDef(name=name, decorator_list=decorators):
            inert = {ast.unparse(decorator).partition("(")[0] for decorator in decorators} <= _INERT_DECORATORS
            return [name] if inert else [name, ON_IMPORT]
    return [ON_IMPORT]


def _imported_modules(module: Path) -> Iterator[Name]:
    for statements in _statements(module).values():
        for statement in statements:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                yield from (Name(name.module, ON_IMPORT) for name in _imported(statement, statement.names[0]))


def _imported(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> list[Name]:
    """What an import takes from the library. It takes nothing if it names another package."""
    package = statement.module if isinstance(statement, ast.ImportFrom) else None
    if module := _library_module(f"{package}.{alias.name}" if package else alias.name):
        return [Name(module, EVERYTHING)]
    return [Name(module, alias.name)] if package and (module := _library_module(package)) else []


@cache
def _library_module(dotted: str) -> Path | None:
    top, *parts = dotted.split(".")
    home = LIBRARY.joinpath(*parts)
    candidates = [home / "__init__.py", home.with_suffix(".py")] if top == "fmridx" else []
    return next((path for path in candidates if path.is_file()), None)
