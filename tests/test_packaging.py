"""The package installs as a user would install it, and works away from its source."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.packaging
ROOT = Path(__file__).parents[1]


def run(*command, cwd, status=0):
    clean = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "NUMBA_CACHE_DIR")}
    result = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The tracked files as they are now, committed to a new repository."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run("git", *identity, *step, cwd=copy)
    return copy


def install(requirement, folder):
    """Install into a new environment, run the demo there, and return its folder of programs."""
    programs = folder / "env" / "bin"
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    run(programs / "pip", "install", "--no-compile", requirement, cwd=folder)
    installed = run(programs / "pip", "list", cwd=folder)
    assert "nbdev" not in installed
    assert "fastcore" not in installed
    assert "the model is right" in run(programs / "catsphere", "demo", cwd=folder)
    assert (folder / "catsphere-demo.png").read_bytes().startswith(b"\x89PNG")
    return programs


def test_a_plain_install_of_the_wheel(repository, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=repository)  # by way of the sdist
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == set(run("git", "ls-files", "catsphere", cwd=repository).split())

    catsphere = install(wheel, tmp_path) / "catsphere"
    votes = pd.read_csv(ROOT / "catsphere" / "data" / "vote.csv")
    votes.to_excel(tmp_path / "votes.xlsx", index=False)
    votes.to_parquet(tmp_path / "votes.parquet")
    classify = [catsphere, "classify", "--target", "target"]
    run(*classify, "votes.xlsx", "--save", "model", cwd=tmp_path)
    run(*classify, "votes.xlsx", "--model", "model", "--out", "out.xlsx", cwd=tmp_path)
    predicted = pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")["prediction"]
    assert (predicted == votes["target"]).mean() > 0.9

    run(*classify, "votes.parquet", "--report", "report.html", cwd=tmp_path)
    assert "physician-fee-freeze" in (tmp_path / "report.html").read_text(encoding="utf-8")

    (tmp_path / "votes.sav").write_bytes(b"$FL2")
    (line,) = run(*classify, "votes.sav", cwd=tmp_path, status=1).splitlines()
    assert "votes.sav" in line
    (tmp_path / "texts.csv").write_text("message\n" + "my card is lost\nwhere is it\n" * 20)
    (line,) = run(
        catsphere, "cluster", "texts.csv", "--text", "message", cwd=tmp_path, status=1
    ).splitlines()
    assert "pip install" in line
    (line,) = run(catsphere, "lab", cwd=tmp_path, status=1).splitlines()
    assert "pip install" in line


def test_a_git_url_with_every_extra(repository, tmp_path):
    # Older releases of pip refuse a URL with no host.
    programs = install(f"catsphere[all] @ git+file://localhost{repository}", tmp_path)
    run(programs / "python", "-c", "import distributed, onnxruntime, voila", cwd=tmp_path)
