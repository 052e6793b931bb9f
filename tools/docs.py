"""Build the site (`python -m tools.docs site`) or README.md (`readme`). Quarto must be on PATH."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from fastcore.nbio import mk_cell, read_nb, write_nb
from nbdev.processors import FilterDefaults
from PIL import Image

ROOT = Path(__file__).parents[1]
NBS, STAGE, SITE = ROOT / "nbs", ROOT / "_proc", ROOT / "_docs"
PIXELS_PER_INCH = 110


def split_title(notebook):
    """Give the introduction its own cell: nbdev keeps only the title and description of theirs."""
    first = notebook.cells[0]
    parts = re.fullmatch(r"(# .+\n\n> .+)\n\n(\S(?s:.*))", first.source)
    if parts and first.cell_type == "markdown":
        notebook.cells[:1] = [mk_cell(text, "markdown") for text in parts.groups()]
        for position, cell in enumerate(notebook.cells):
            cell.idx_ = position


def process(source, target, searchable=True):
    """Write the notebook as Quarto is to see it, and return its front matter."""
    notebook = read_nb(source)
    split_title(notebook)
    FilterDefaults()(notebook)
    if not searchable:  # the source of the plumbing would crowd the book out of the results
        notebook.cells[0].source = notebook.cells[0].source.replace("---", "---\nsearch: false", 1)
    write_nb(notebook, target)
    return getattr(notebook, "frontmatter_", {})


def polish(path):
    """Show figures at their size in inches, and give MathML a dot that browsers can centre."""

    def sized(match):
        with Image.open(path.parent / match[1]) as picture:
            inches = picture.width / picture.info.get("dpi", [100])[0]
        return f'{match[0]} width="{inches * PIXELS_PER_INCH:.0f}"'

    text = path.read_text(encoding="utf-8").replace(">\u0307</mo>", ">\u02d9</mo>")
    path.write_text(re.sub(r'<img src="([^":]+_files/[^"]+\.png)"', sized, text), encoding="utf-8")


def build_site():
    for folder in (STAGE, SITE):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(NBS, STAGE, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    sidebar = (NBS / "_quarto.yml").read_text(encoding="utf-8")
    for notebook in sorted(STAGE.rglob("*.ipynb")):
        is_listed = f"href: {notebook.relative_to(STAGE).as_posix()}" in sidebar
        process(notebook, notebook, searchable=is_listed)
    shutil.copy(ROOT / "CHANGELOG.md", STAGE / "changelog.md")
    subprocess.run(
        ["quarto", "render", "--no-execute", "--log-level=warning"], cwd=STAGE, check=True
    )
    shutil.move(STAGE / "_site", SITE)
    for path in SITE.rglob("*.html"):
        polish(path)


def page_faults(site, path, pages):
    page = pages[path]
    for tag in page.select("[href], [src]"):
        address = tag.get("href", tag.get("src"))
        parts = urlsplit(address)
        if parts.scheme or parts.netloc:
            if tag.name != "a" and parts.scheme != "data":
                yield f"needs the network for {address}"
            continue
        target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
        target = target / "index.html" if target.is_dir() else target
        if not (target.is_relative_to(site) and target.exists()) or target.suffix == ".ipynb":
            yield f"links to {address}, which is no part of the site"
        elif (
            parts.fragment
            and target in pages
            and not pages[target].find(id=unquote(parts.fragment))
        ):
            yield f"links to {address}, which has no such section"
    for formula in page.select("span.math"):
        if not formula.find("math"):
            yield f"has a formula that did not render: {formula.get_text()}"


def site_faults(site):
    """Broken links, remote resources, raw formulas, and pages that nothing leads to."""
    site = site.resolve()
    pages = {
        path: BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        for path in sorted(site.rglob("*.html"))
    }
    links = pages[site / "index.html"].select("#quarto-sidebar a[href]")
    if source := pages.get(site / "source.html"):
        links += source.select("main a[href]")
    listed = {(site / link["href"].lstrip("/")).resolve() for link in links}
    for path in pages:
        faults = [
            *page_faults(site, path, pages),
            *["is neither in the sidebar nor on the page of sources"] * (path not in listed),
        ]
        yield from (f"{path.relative_to(site)} {fault}" for fault in dict.fromkeys(faults))


def build_readme():
    """Render `index.ipynb` outside the site, so that its links can lead to the notebooks."""

    def in_repository(match):
        path = match[1].lstrip("/")
        if path.startswith("index_files/"):
            pictures.append(NBS / "images" / f"readme-{len(pictures) + 1}{Path(path).suffix}")
            pictures[-1].parent.mkdir(exist_ok=True)
            shutil.copy(Path(folder, path), pictures[-1])
            return f"]({pictures[-1].relative_to(ROOT).as_posix()})"
        if path == "changelog.md":
            return "](CHANGELOG.md)"
        return f"](nbs/{path})" if (NBS / path).exists() else match[0]

    pictures = []
    with TemporaryDirectory() as folder:
        front = process(NBS / "index.ipynb", Path(folder, "index.ipynb"))
        command = ["quarto", "render", "index.ipynb", "--to=gfm", "--no-execute", "--quiet"]
        subprocess.run([*command, "--output=README.md", "--wrap=preserve"], cwd=folder, check=True)
        text = Path(folder, "README.md").read_text(encoding="utf-8")
        text = re.sub(r"\[(`\w+`)\]\(\.?/reference\.ipynb#\w+\)", r"\1", text)
        text = re.sub(r"(?s)<style.*?</style>\n", "", text)  # pandas' own, which would show as text
        title, _, body = text.partition("\n")
        text = "\n\n".join(filter(None, [title, front.get("description"), body.lstrip()]))
        text = re.sub(r"\]\(([^)#]+)(#[^)]*)?\)", in_repository, text)
    notice = "<!-- Written by `make readme` from nbs/index.ipynb. Edit that file. -->"
    (ROOT / "README.md").write_text(f"{notice}\n\n{text}", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["site", "readme"])
    if parser.parse_args().what == "readme":
        build_readme()
    else:
        build_site()
        sys.exit("\n".join(site_faults(SITE)) or print("To read the site, run: make serve"))
