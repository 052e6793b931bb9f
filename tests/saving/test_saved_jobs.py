"""Models that the jobs of release 0.2.0 saved label a file as they did."""

from pathlib import Path

import pandas as pd
import pytest

from catsphere import jobs, load
from catsphere.files import read_cells

FOLDER = Path(__file__).with_name("saved_jobs")


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.catsphere")), ids=lambda file: file.stem)
def test_a_version_2_model_labels_a_file_as_it_did(file):
    expected = pd.read_csv(file.with_suffix(".csv"))
    found = jobs.apply_model(load(file), read_cells(FOLDER / "new.csv")).results
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-6)
