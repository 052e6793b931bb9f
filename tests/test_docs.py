import inspect
import re

import pytest
from fastcore.nbio import read_nb

from tools import reference
from tools.docs import NBS, process, site_faults

ENTRIES = {
    name: thing for entries in reference.public_names().values() for _, name, thing in entries
}


@pytest.mark.parametrize("name", ENTRIES)
def test_a_public_name_is_documented(name):
    thing = ENTRIES[name]
    members = reference.members(thing) if inspect.isclass(thing) else {}
    for label, part in {name: thing, **members}.items():
        doc = reference.parse(part)
        # A dataclass without a docstring is given its signature for one.
        assert any(doc["Summary"]) and not doc["Signature"], f"{label} has no docstring"
        described = {
            word.strip(" *\\")
            for row in doc["Parameters"]
            for word in (row.name or row.type).split(",")
        }
        if described:
            assert described == set(inspect.signature(part).parameters) - {"self"}, label


def test_the_page_has_an_entry_for_every_exported_name():
    import catsphere.explore

    page = reference.page()
    for package in (catsphere, catsphere.sphere, catsphere.explore):
        assert [name for name in package.__all__ if f"{{#{name}}}" not in page] == []


def test_a_page_keeps_the_introduction_under_its_title(tmp_path):
    source = NBS / "tutorials" / "02_wind.ipynb"
    target = tmp_path / "page.ipynb"
    title, _, introduction = read_nb(source).cells[0].source.split("\n\n", 2)
    assert process(source, target)["title"] == title.removeprefix("# ")
    assert read_nb(target).cells[1].source == introduction


def test_the_site_check_finds_each_kind_of_fault(tmp_path):
    sidebar = '<nav id="quarto-sidebar"><a href="./index.html#top" id="top"></a><a href="./"></a>'
    (tmp_path / "index.html").write_text(sidebar + '<a href="./index.html"></a></nav>')
    assert list(site_faults(tmp_path)) == []
    (tmp_path / "lost.html").write_text(
        '<a href="gone.html"></a><a href="index.html#end"></a><span class="math">$x$</span>'
        '<script src="https://example.invalid/x.js"></script>'
    )
    causes = ["no part of the site", "no such section", "network", "did not render", "sidebar"]
    for cause, fault in zip(causes, site_faults(tmp_path), strict=True):
        assert cause in fault


SIDEBAR = (NBS / "_quarto.yml").read_text(encoding="utf-8")
CHAPTERS = re.findall(r'text: "\d+\. .*\n +href: (\S+)', SIDEBAR)
LABS = re.findall(r"href: (explore/\S+_lab.ipynb)", SIDEBAR)


def test_the_book_can_be_finished():
    assert len(CHAPTERS) == 12
    assert SIDEBAR.count("href:") + SIDEBAR.count("section:") <= 40


@pytest.mark.parametrize("chapter", CHAPTERS + LABS)
def test_no_exported_cell_on_the_path_is_long(chapter):
    exported = [c.source for c in read_nb(NBS / chapter).cells if c.source.startswith("# | export")]
    assert [source for source in exported if source.count("\n") > 40] == []


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_has_exercises_whose_solutions_are_checked(chapter):
    cells = read_nb(NBS / chapter).cells
    solutions = [cell.source for cell in cells if "code-summary: Solution" in cell.source]
    assert 2 <= len(solutions) <= 3
    assert all("assert" in source and "notest" not in source for source in solutions)
