"""How a notebook becomes a page. nbdev runs these in the order given in `pyproject.toml`."""

import ast
import re
from functools import cache

from fastcore.nbio import mk_cell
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


def is_import(node):
    return isinstance(node, ast.Import | ast.ImportFrom)


class FoldSource(Processor):
    """Keep all of a module on its page: `exports` cells open, `export` cells and imports folded."""

    def begin(self):
        self.is_module = any("default_exp" in directives(cell) for cell in self.nb.cells)

    def cell(self, cell):
        marks = directives(cell)
        if marks.keys() & {"hide", "default_exp"}:
            del cell["source"]
        elif self.is_module and cell.cell_type == "code" and (tree := cell.parsed_()):
            if "export" in marks:
                names = ", ".join(f"`{node.name}`" for node in tree if hasattr(node, "name"))
                summary = f"Source: {names or ('imports' if is_import(tree[0]) else 'constants')}"
            elif all(map(is_import, tree)):
                summary = "Imports for the examples"
            elif ast.unparse(tree[-1]).startswith("frame_slider("):
                summary = "How the frames are drawn"
            else:
                return
            cell.source = f'#| code-fold: true\n#| code-summary: "{summary}"\n{cell.source}'


def plain_outputs(cell):
    """Hand outputs to Quarto as Markdown.

    For an HTML output it would load scripts from the network, and it would leave the headings of
    an `asis` output out of the table of contents.
    """
    if directives(cell).get("output") == "asis" and directives(cell).get("echo") == "false":
        text = "".join("".join(output.get("text", "")) for output in cell.outputs)
        cell.clear()
        cell.update(mk_cell(text, "markdown"))
    for output in cell.get("outputs", []):
        if html := "".join(output.get("data", {}).get("text/html", "")):
            output["data"] = {"text/markdown": f"````{{=html}}\n{html}\n````"}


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
