"""How long each lab takes to redraw after a control moves, in CPU seconds."""

import time

import numpy as np
from common import run_sections, show

from catsphere.explore import operator_lab, stability_lab, synchronization_lab, your_data


def moves():
    """Each lab with a control and values for it. No value repeats, so no cache can answer."""
    weak = [0.2, 0.3, 0.4, 0.5, 0.7, 0.8]
    yield "operator, classic", operator_lab(), "separation", weak
    yield "operator, classic", operator_lab("S4"), "bandwidth", [0.01, 0.02, 0.05, 0.1, 0.5, 1.0]
    yield "operator, adaptive", operator_lab(method="adaptive"), "separation", weak
    yield "operator, adaptive", operator_lab("S3", method="adaptive"), "separation", weak[:-1]
    yield "stability", stability_lab(), "separation", weak
    yield "stability", stability_lab(), "rows", [100, 500, 1000, 5000, 20_000, 50_000]
    yield "synchronization", synchronization_lab(), "time", [0.5, 1, 2, 3, 5, 9]
    yield "synchronization", synchronization_lab(time=2), "strength", [0.5, 1.5, 2, 2.5, 3, 4]
    yield "your data, votes", your_data(example="votes"), "row", range(2, 8)
    yield "your data, wind", your_data(example="wind"), "n_clusters", range(1, 7)


def redraws(options):
    rows = []
    for name, lab, control, values in moves():
        seconds = []
        for value in values:
            start = time.process_time()
            lab.controls[control].value = value
            seconds.append(time.process_time() - start)
            assert not lab.failed, lab.message.value
        shape = f" ({lab.settings['preset']})" if "preset" in lab.settings else ""
        times = {"median": f"{np.median(seconds):.2f}", "slowest": f"{max(seconds):.2f}"}
        rows.append({"lab": name + shape, "control": control, **times})
    show("Redrawing a lab", "CPU seconds from a control's change to the finished PNG.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [redraws])
