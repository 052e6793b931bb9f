"""The notebooks run, and the package is exactly what they export."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(
    path.relative_to(ROOT).as_posix()
    for path in (ROOT / "nbs").rglob("*.ipynb")
    if ".ipynb_checkpoints" not in path.parts
)


def nbdev(command, *arguments, cwd, **variables):
    result = subprocess.run(
        [Path(sys.executable).with_name(f"nbdev-{command}"), *arguments],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(ROOT), **variables},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def modules(root):
    return {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for path in (root / "catsphere").rglob("*.py")
    }


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_notebook_runs(notebook, tmp_path):
    # numba caches a cell's kernels under XDG_CACHE_HOME, and a stale one could pass falsely.
    nbdev("test", notebook, cwd=ROOT, XDG_CACHE_HOME=str(tmp_path))


def test_package_equals_a_fresh_export(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    for handwritten in [ROOT / "pyproject.toml", *(ROOT / "catsphere").rglob("__init__.py")]:
        copy = tmp_path / handwritten.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(handwritten, copy)
    nbdev("export", cwd=tmp_path)
    assert modules(tmp_path) == modules(ROOT)
