"""What to change in a notebook that was written against the internals of an earlier release."""

import ast
import functools
import importlib
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

import aetherjudge
from aetherjudge.core import catalogue, registry
from aetherjudge.report.banners import NAMED
from aetherjudge.report.views import view_name
from aetherjudge.study.notebook_imports import (
    CodeCell,
    Import,
    code_cells,
    exists,
    full_name,
    internal_imports,
)

_READERS = re.compile(r".*\.(\w*Record|Results|AuditResult|Ceiling|Curve|Students|Speed)\.read")
_PHRASES = {
    r"stack\(\*map\(caveat, (\w+)\.notes\)\)": r'\1.table("notes")',
    r"caveat\(tables\.corpus_told\((\w+)\)\)": r'\1.table("corpus")',
    r"story\.one_pair\((\w+), \w+\)": r'\1.table("one_pair")',
    r"tables\.peer_table\(\)": 'speed.table("peer")',
}
_NOW_IN_NOTEBOOKS = re.compile(
    r".*\.(tables\.(activity_table|deciding_steps|replay_summary|lengths_table|fallback_table|gaps_table)"
    r"|ablation\.ablation_table|scaling\.scaling_table)"
)
_PLAIN_DATA = "an open report has `frame(...)`, and `record`, which is verdict.json as dicts and lists"


@dataclass(frozen=True)
class Change:
    cell: int
    old: str
    new: str | None
    """Empty to delete the old text. None if no text can take its place, and `note` says why."""
    note: str = ""

    def __str__(self) -> str:
        step = f"replace `{self.old}` with `{self.new}`" if self.new else f"delete `{self.old}`"
        step = f"rewrite `{self.old}`" if self.new is None else step
        return f"cell {self.cell}: {step}".replace("\n", "; ") + (f" ({self.note})" if self.note else "")


def changes(notebook: NotebookNode) -> list[Change]:
    return _Rewriter(code_cells(notebook)).changes()


class _Rewriter:
    """Finds a notebook's changes. Uses of internal names go first, as they decide which imports remain."""

    def __init__(self, cells: list[CodeCell]) -> None:
        self._cells = cells
        self._imports = [(cell, *each) for cell in cells for each in internal_imports(cell.tree)]
        self._bound = {local: name for _, _, names in self._imports for local, name in names.items()}
        self._reports: set[str] = set()
        """The variables that held what was read from a report's folder."""
        self._public: set[str] = set()
        self._still_used: dict[str, set[str]] = defaultdict(set)
        """By imported name, the statements that must take its import's place."""

    def changes(self) -> list[Change]:
        uses = [change for cell in self._cells for change in self._uses(cell, cell.tree)]
        imports = []
        for at, (cell, statement, _) in enumerate(self._imports):
            public = [f"from aetherjudge import {', '.join(sorted(self._public))}"] * bool(self._public)
            kept = self._kept(statement)
            new = "\n".join([*public * (at == 0), *kept])
            if new != cell.text(statement):
                is_internal = any(" aetherjudge." in line for line in kept)
                note = "internal, so it may move again" * is_internal
                imports.append(Change(cell.number, cell.text(statement), new, note))
        return sorted(dict.fromkeys(imports + uses), key=lambda each: each.cell)

    def _kept(self, statement: Import) -> list[str]:
        lines: list[str] = []
        for alias in statement.names:
            local = alias.asname or alias.name
            if local in self._bound and (alias.name != "*" or not exists(full_name(statement, alias))):
                lines += sorted(self._still_used[local])
            elif isinstance(statement, ast.ImportFrom):
                lines.append(f"from {statement.module} import {ast.unparse(alias)}")
            else:
                lines.append(f"import {ast.unparse(alias)}")
        return lines

    def _uses(self, cell: CodeCell, node: ast.AST) -> Iterator[Change]:
        match node:
            case ast.Assign([ast.Name(variable)], ast.Call(function)):
                reader = _READERS.fullmatch(self._name(function))
                self._reports |= {variable} if reader and reader[1] != "AuditResult" else set()
        if isinstance(node, ast.Call) and _NOW_IN_NOTEBOOKS.fullmatch(self._name(node.func)):
            note = "the shipped notebook now computes this in its own cells, which you can copy"
            yield Change(cell.number, cell.text(node), "", note)
        elif isinstance(node, ast.expr) and (new := self._public_form(cell, node)):
            yield Change(cell.number, cell.text(node), new)
        elif isinstance(node, ast.Attribute) and (change := self._member(cell, node)):
            yield change
        elif isinstance(node, ast.Name | ast.Attribute) and (local := self._local(node)):
            yield from self._moved(cell, node, local)
        else:
            for child in ast.iter_child_nodes(node):
                yield from self._uses(cell, child)

    def _local(self, node: ast.AST) -> str | None:
        """The imported name that this is, or is an attribute of."""
        texts = (ast.unparse(node), ast.unparse(node.value) if isinstance(node, ast.Attribute) else "")
        return next((text for text in texts if text in self._bound), None)

    def _name(self, node: ast.AST) -> str:
        """The full dotted name of an expression that comes from an internal import, or ""."""
        if (text := ast.unparse(node)) in self._bound:
            return self._bound[text]
        owner = self._name(node.value) if isinstance(node, ast.Attribute) else ""
        return f"{owner}.{node.attr}" if owner and isinstance(node, ast.Attribute) else ""

    def _public_form(self, cell: CodeCell, node: ast.expr) -> str | None:
        for old, new in _PHRASES.items():
            if found := re.fullmatch(old, cell.text(node)):
                return found.expand(new)
        owner, _, last = self._name(node.func if isinstance(node, ast.Call) else node).rpartition(".")
        if not isinstance(node, ast.Call):
            if owner.endswith(".banners") and last.lower() in NAMED:
                self._public.add("banner")
                return f'banner("{last.lower()}")'
            return None
        if not (owner and node.args):
            return None
        first, *rest = (self._public_form(cell, each) or cell.text(each) for each in node.args)
        keywords = [cell.text(each) for each in node.keywords]
        if reader := _READERS.fullmatch(f"{owner}.{last}"):
            self._public.add("open_report")
            audit = f".audit({', '.join(rest + keywords)})" if reader[1] == "AuditResult" else ""
            return f"open_report({first}){audit}"
        noun = "table" if owner.endswith(".tables") or last.endswith("_table") else "figure"
        name = view_name(last)
        offered = _views().get(name, {})
        noun = noun if noun in offered else next(iter(offered), "")
        if not noun or len(rest) > len(offered[noun]) or not self._is_drawing(owner):
            return None
        options = [f"{option}={value}" for option, value in zip(offered[noun], rest, strict=False)]
        arguments = ", ".join([f'"{name}"', *options, *keywords])
        return f"{first}.{noun}({arguments})"

    @staticmethod
    def _is_drawing(module: str) -> bool:
        """Whether a module holds views. Other modules have functions of the same names."""
        return bool(re.search(r"\.(report|figures|tables|paired|record)\b", module))

    def _member(self, cell: CodeCell, node: ast.Attribute) -> Change | None:
        """The change for an attribute of a record read from the folder, which is now an open report."""
        old = cell.text(node)
        match node:
            case ast.Attribute(ast.Name(report), "trials") if report in self._reports:
                return Change(cell.number, old, f'{report}.frame("trials")')
            case ast.Attribute(ast.Attribute(ast.Name(report), "record"), key) if report in self._reports:
                return Change(cell.number, old, f'{report}.record["{key}"]', "now plain dicts and lists")
            case ast.Attribute(ast.Name(report)) if report in self._reports:
                return Change(cell.number, old, None, _PLAIN_DATA)
        return None

    def _moved(self, cell: CodeCell, node: ast.Name | ast.Attribute, local: str) -> Iterator[Change]:
        """An internal name that no public call replaces: import it from where it is now."""
        module, _, name = self._bound[local].rpartition(".")
        # Classes and constants have capitals, so this is a member of a module.
        in_module = isinstance(node, ast.Attribute) and name.islower() and ast.unparse(node) != local
        if isinstance(node, ast.Attribute) and in_module:
            module, name = self._bound[local], node.attr
        homes = [module] if exists(f"{module}.{name}") else _definitions().get(name, [])
        homes = ["aetherjudge"] if name in dir(aetherjudge) and len(homes) == 1 else homes
        if len(homes) != 1:
            note = f"{name} is now in one of {', '.join(homes)}" if homes else f"{name} is gone"
            yield Change(cell.number, cell.text(node), None, f"{note}; docs/api.md lists the public names")
            return
        renamed = f" as {local}" * (not in_module and local != name)
        self._still_used[local].add(f"from {homes[0]} import {name}{renamed}")
        if in_module:
            yield Change(cell.number, cell.text(node), name)


@functools.cache
def _views() -> dict[str, dict[str, list[str]]]:
    """The options of every shipped view, by its name and then by "figure" or "table"."""
    kinds = map(registry.kinds.load, registry.kinds.shipped)
    names = [*filter(None, (kind.views for kind in kinds)), *catalogue.REPORTS.values()]
    lists = [(each.FIGURES, getattr(each, "TABLES", ())) for each in map(importlib.import_module, names)]
    found: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for pair in lists:
        for noun, views in zip(("figure", "table"), pair, strict=True):
            for view in views:
                found[view_name(view.__name__)].setdefault(noun, list(inspect.signature(view).parameters)[1:])
    return dict(found)


@functools.cache
def _definitions() -> dict[str, list[str]]:
    """By name, the modules of this release that define it."""
    package, found = Path(aetherjudge.__file__).parent, defaultdict(list)
    for path in sorted(package.rglob("*.py")):
        module = ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
        for names in re.findall(r"^(?:def|class) (\w+)|^(\w+)(?::.*)? = ", path.read_text("utf-8"), re.M):
            found["".join(names)].append(module)
    return dict(found)
