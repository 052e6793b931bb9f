"""Write the reference page from the package's signatures and numpydoc docstrings."""

import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cached_property
from importlib import import_module
from itertools import groupby
from pathlib import Path

from fastcore.nbio import read_nb
from numpydoc.docscrape import NumpyDocString

# The modules that users import from. Every name in their `__all__` gets an entry.
MODULES = {
    "catsphere": "Estimators, certificates and saved models",
    "catsphere.sphere": "Directions",
    "catsphere.explore": "Plots and widgets",
    "catsphere.datasets": "Data sets",
    "catsphere.jobs": "Whole jobs",
    "catsphere.files": "Files",
    "catsphere.output": "Files",
}
SECTIONS = ("Parameters", "Attributes", "Returns", "Raises")


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("catsphere")


def members(kind):
    """The public methods and properties that catsphere, and not a base class of others, defines."""
    found = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        for name, member in vars(base).items():
            if isinstance(member, property | cached_property):
                member = member.fget if isinstance(member, property) else member.func
            if not name.startswith("_") and inspect.isfunction(member) and is_ours(member):
                found[name] = member
    for row in parse(kind)["Attributes"]:  # these are described with the class
        for name in (row.name or row.type).split(", "):
            found.pop(name, None)
    return dict(sorted(found.items(), key=lambda item: item[0] != "fit"))


def public_names():
    """For each section, the `(module, name, object)` of its entries."""
    sections, seen = {}, set()
    for module, title in MODULES.items():
        entries = sections.setdefault(title, [])
        for name in import_module(module).__all__:
            thing = getattr(import_module(module), name)
            if callable(thing) and name not in seen:
                entries.append((module, name, thing))
                seen.add(name)
    for entries in sections.values():  # what a function returns is public too
        for _, _, thing in list(entries):
            result = getattr(thing, "__annotations__", {}).get("return")
            if inspect.isclass(result) and is_ours(result) and result.__name__ not in seen:
                entries.append((result.__module__, result.__name__, result))
                seen.add(result.__name__)
    return sections


def signature(name, thing):
    """A call with its defaults. Types are left to the description of each parameter."""
    parameters = inspect.signature(thing).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def parse(thing):
    return NumpyDocString(inspect.cleandoc(thing.__doc__ or ""))


def table(title, rows):
    lines = ["::: {.fields}", f"| {title} | |", "|---|---|"]
    for name, kind, description in rows:
        name, kind = (name, kind) if title in SECTIONS[2:] or name else (kind, "")
        kind = f"[{kind}]{{.kind}}".replace('"', "&quot;") if kind else ""
        named = ", ".join(f"`{part}`" for part in name.split(", ") if part)
        left, right = (
            (named, [kind, " ".join(description)]) if named else (kind, [" ".join(description)])
        )
        lines.append(f"| {left} | {'<br>'.join(filter(None, right)).replace('|', '&#124;')} |")
    return "\n".join([*lines, ":::"])


def describe(thing):
    doc = parse(thing)
    parts = ["\n".join(doc[key]) for key in ("Summary", "Extended Summary")]
    parts += [table(title, doc[title]) for title in SECTIONS if doc[title]]
    parts += ["\n".join(doc["Notes"])]
    if doc["Examples"]:
        parts.append("\n".join(["```python", *doc["Examples"], "```"]))
    return "\n\n".join(filter(None, parts))


def chapter(thing):
    """The notebook that defines `thing`, relative to `nbs/`."""
    source = Path(inspect.getfile(import_module(thing.__module__))).read_text(encoding="utf-8")
    return re.search(r"File to edit: [./]*nbs/(\S+\.ipynb)", source)[1]


def entry(module, name, thing):
    parts = [
        f"### {name} {{#{name}}}",
        f"[`from {module} import {name}` · [how it works]({chapter(thing)})]{{.origin}}",
    ]
    is_result = is_dataclass(thing) and not hasattr(thing, "fit")
    if not is_result:
        parts.append(f"```{{.python .signature}}\n{signature(name, thing)}\n```")
    parts.append(describe(thing))
    if is_result and not (parse(thing)["Attributes"] or parse(thing)["Parameters"]):
        parts.append("Fields: " + ", ".join(f"`{field.name}`" for field in fields(thing)) + ".")
    for label, member in members(thing).items() if inspect.isclass(thing) else ():
        called = inspect.isfunction(inspect.getattr_static(thing, label))
        shown = signature(label, member) if called else label
        parts.append(
            f"::: {{#{name}.{label} .member}}\n`.{shown}`{{.call}}\n\n{describe(member)}\n:::"
        )
    return "\n\n".join(parts)


def page():
    """The Markdown of every entry."""
    return "\n\n".join(
        text
        for title, entries in public_names().items()
        for text in (
            f"## {title}",
            " · ".join(f"[`{name}`](#{name})" for _, name, _ in entries),
            *(entry(*found) for found in entries),
        )
    )


def sources():
    """The Markdown of a list of every notebook, by folder, with its title and description."""
    root, lines = Path(__file__).parents[1] / "nbs", []
    paths = [path for path in root.rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts]
    paths.sort(key=lambda path: (path.parent, path.name))
    for folder, notebooks in groupby(paths, lambda path: path.parent):
        lines.append(f"\n## {folder.relative_to(root.parent).as_posix()}\n")
        for path in notebooks:
            title, description = read_nb(path).cells[0].source.split("\n\n")[:2]
            link = path.relative_to(root).as_posix()
            lines.append(f"- [{title.removeprefix('# ')}]({link}): {description.lstrip('> ')}")
    return "\n".join(lines)
