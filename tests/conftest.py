import matplotlib
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")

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
