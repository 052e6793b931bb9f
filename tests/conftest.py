import hashlib
import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")

# numba notices a change to a kernel's own file, but not to a kernel or constant that it imports.
ROOT = Path(__file__).parents[1]
sources = [path.read_bytes() for path in sorted((ROOT / "catsphere").rglob("*.py"))]
digest = hashlib.sha256(b"".join(text for text in sources if b"@njit" in text)).hexdigest()
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".pytest_cache" / "numba" / digest[:16]))

# No deadline: the first example of a test may have to compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def dask_client():
    """Two worker processes on loopback. Use it as `with dask_client.as_current():`."""
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client
