"""The notebooks run, and the package is exactly what they export."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fastcore.nbio import mk_cell, new_nb, write_nb

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(
    path.relative_to(ROOT).as_posix()
    for path in (ROOT / "nbs").rglob("*.ipynb")
    if ".ipynb_checkpoints" not in path.parts
)


# Each notebook gets a process of its own, forked from one that has done the slow imports.
FORKS = "forkserver" in multiprocessing.get_all_start_methods()
PROCESSES = multiprocessing.get_context("forkserver" if FORKS else "spawn")
if FORKS:
    PROCESSES.set_forkserver_preload(["nbdev.test", "catsphere.explore", "matplotlib.pyplot"])


def run_notebook(path, cache):
    from nbdev.test import test_nb

    # numba caches a cell's kernels under XDG_CACHE_HOME, and a stale one could pass falsely.
    os.environ["XDG_CACHE_HOME"] = str(cache)
    with (cache / "errors.txt").open("w") as errors:
        os.dup2(errors.fileno(), 2)
        passed, _ = test_nb(path, skip_flags=["notest"], basepath=ROOT)
    sys.exit(not passed)


def modules(root):
    return {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for path in (root / "catsphere").rglob("*.py")
    }


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_notebook_runs(notebook, tmp_path):
    process = PROCESSES.Process(target=run_notebook, args=(ROOT / notebook, tmp_path))
    process.start()
    process.join()
    assert process.exitcode == 0, (tmp_path / "errors.txt").read_text()


def test_a_failing_notebook_is_noticed(tmp_path):
    write_nb(new_nb([mk_cell("assert 1 > 2")]), tmp_path / "wrong.ipynb")
    with pytest.raises(AssertionError, match="1 > 2"):
        test_notebook_runs(tmp_path / "wrong.ipynb", tmp_path)


def test_package_equals_a_fresh_export(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    for handwritten in [ROOT / "pyproject.toml", *(ROOT / "catsphere").rglob("__init__.py")]:
        copy = tmp_path / handwritten.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(handwritten, copy)
    subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=tmp_path, check=True)
    assert modules(tmp_path) == modules(ROOT)
