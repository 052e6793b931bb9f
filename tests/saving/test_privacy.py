"""A saved model lists no respondent, and codes survive a spreadsheet."""

import zipfile

import numpy as np
import pandas as pd

from catsphere import DensityMatrixClassifier, load, save


def test_a_saved_model_lists_no_respondent_of_a_panel(tmp_path):
    person = np.arange(200).repeat(4)
    table = pd.DataFrame(
        {"mail": [f"user{at}@example.org" for at in person], "wave": [*"abcd"] * 200}
    )
    save(model := DensityMatrixClassifier().fit(table, person % 2), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not any(b"example.org" in archive.read(name) for name in archive.namelist())
    assert np.allclose(load(tmp_path / "model").predict_proba(table), model.predict_proba(table))


def test_codes_that_lost_their_leading_zero_are_still_known():
    codes = pd.DataFrame({"zip": ["01234", "02345", "55555"] * 40})
    model = DensityMatrixClassifier().fit(codes, codes["zip"] == "01234")
    assert np.allclose(model.predict_proba(codes.astype(int)), model.predict_proba(codes))
