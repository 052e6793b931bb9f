"""How a notebook becomes a page. nbdev runs these in the order given in `pyproject.toml`."""

import ast
import re
from functools import cache

from nbdev.process import Processor
from nbdev.processors import exec_show_docs

from tools.reference import public_names


class RunLiveCells(exec_show_docs):
    """Run `exec_doc` cells, and what they need. Other pages keep their stored outputs."""

    def begin(self):
        self.nb.has_docs_ = any("exec_doc" in directives(cell) for cell in self.nb.cells)
        if self.nb.has_docs_:
            super().begin()

    def end(self):
        """Store no widget state: a static page shows pictures instead."""


def directives(cell):
    return getattr(cell, "directives_", None) or {}


def fold_source(cell):
    """Keep all of a module on its page: `exports` cells open, and `export` cells folded."""
    marks = directives(cell)
    if marks.keys() & {"hide", "default_exp"}:
        del cell["source"]
    elif "export" in marks:
        tree = ast.parse(cell.source).body
        names = [node.name for node in tree if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in tree)
        summary = ", ".join(f"`{name}`" for name in names) or (
            "imports" if imports else "constants"
        )
        cell.source = f'#| code-fold: true\n#| code-summary: "Source: {summary}"\n{cell.source}'


@cache
def entry_names():
    return {name for entries in public_names().values() for _, name, _ in entries}


class LinkNames(Processor):
    """Link a page's first mention of each public name to its reference entry."""

    def begin(self):
        self.linked = set()

    def link(self, match):
        name = match[1]
        # A plain word, such as `load`, may well be another thing of the same name.
        if name is None or name in self.linked or (name.isalpha() and name.islower()):
            return match[0]
        self.linked.add(name)
        return f"[{match[0]}](/reference.ipynb#{name})" if name in entry_names() else match[0]

    def cell(self, cell):
        if cell.cell_type == "markdown":
            untouched = r"(?s:```.*?```)|^#.*|\[[^\]\n]*\]"
            cell.source = re.sub(
                rf"{untouched}|`(\w+)`|`[^`]*`", self.link, cell.source, flags=re.M
            )
