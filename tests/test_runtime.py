"""A kernel runs whether or not numba can keep its machine code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import sys

from catsphere.runtime import compiled

if sys.argv[1] == "full disk":
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))  # a file can be made, but not written


@compiled()
def double(number):
    return 2 * number


print(double(21), len(double.signatures))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
@pytest.mark.parametrize("state", ["writable", "read-only", "full disk"])
def test_a_kernel_runs_with_or_without_a_cache(state, tmp_path):
    (script := tmp_path / "kernel.py").write_text(SCRIPT)
    home = tmp_path / "__pycache__"
    if state == "read-only":
        home.touch()  # no folder can be made in a file, whatever the user's rights
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(home))
    environment = os.environ | places | {"PYTHONPATH": str(Path(__file__).parents[1])}
    printed = subprocess.check_output([sys.executable, script, state], env=environment, text=True)
    assert printed.split() == ["42", "1"]
    assert any(tmp_path.rglob("*.nbc")) == (state == "writable")
