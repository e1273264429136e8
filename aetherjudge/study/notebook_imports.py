"""What a notebook imports of AetherJudge beyond its public names."""

import ast
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

import aetherjudge

_PUBLIC_IN_MODULES = {
    "aetherjudge.study.calibration.model.Model",
    "aetherjudge.study.calibration.simulate.Case",
    "aetherjudge.study.calibration.simulate.simulate",
}

Import = ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class CodeCell:
    number: int
    """Counted from 1 over cells of every type, as JupyterLab counts."""
    source: str
    tree: ast.Module

    def text(self, node: ast.AST) -> str:
        return ast.get_source_segment(self.source, node) or ""


def code_cells(notebook: NotebookNode) -> list[CodeCell]:
    """The code cells that parse. Running the notebook reports the others."""
    cells = []
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code":
            try:
                source = TransformerManager().transform_cell(cell.source)  # type: ignore[no-untyped-call]
                cells.append(CodeCell(number, source, ast.parse(source)))
            except (SyntaxError, ValueError):
                continue
    return cells


def internal_imports(tree: ast.AST) -> Iterator[tuple[Import, dict[str, str]]]:
    """Yield each import of internal names, with a map from each local name to its full name."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, Import):
            names = {each.asname or each.name: full_name(node, each) for each in node.names}
            if internal := {local: name for local, name in names.items() if _is_internal(name)}:
                yield node, internal
        elif not isinstance(node, ast.Try):  # An import inside `try` is allowed to fail.
            yield from internal_imports(node)


def full_name(statement: Import, alias: ast.alias) -> str:
    return f"{statement.module}.{alias.name}" if isinstance(statement, ast.ImportFrom) else alias.name


def exists(name: str) -> bool:
    try:
        pkgutil.resolve_name(name.removesuffix(".*"))
    except (ImportError, AttributeError, ValueError):
        return False
    return True


def outdated_imports(notebook: NotebookNode, *, replaces_shipped: bool) -> list[str]:
    """The imported internal names that are gone; or all, in an old copy of a shipped notebook."""
    cells = code_cells(notebook)
    names = [name for cell in cells for _, each in internal_imports(cell.tree) for name in each.values()]
    gone = [name for name in names if not exists(name)]
    is_old_copy = replaces_shipped and any(".read(folder" in cell.source for cell in cells)
    return gone or (names if is_old_copy else [])


def _is_internal(name: str) -> bool:
    package, _, rest = name.partition(".")
    is_public = rest in ("", "*", *dir(aetherjudge)) or name in _PUBLIC_IN_MODULES
    return package == "aetherjudge" and not is_public
