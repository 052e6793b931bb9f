"""Texts to vectors, and clusters to names. The tests marked `embedder` download a real model."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import load
from catsphere.cli import main
from catsphere.datasets import load_banking_messages
from catsphere.sphere.texts import EMBEDDER, embed_texts, name_clusters


def test_names_are_the_distinctive_words():
    messages, _ = load_banking_messages()
    names = name_clusters(messages["intent"], messages["text"], n_examples=2)
    assert names["name"].is_unique
    own = [any(word in name.lower() for word in words) for name, words in names["words"].items()]
    assert np.mean(own) >= 0.7
    for intent, examples in names["examples"].items():
        assert len(set(examples) & set(messages["text"][messages["intent"] == intent])) == 2


def test_names_skip_blanks_outliers_numbers_and_single_words():
    texts = ["la carte perdue 4711", "la carte volée 4711", None, "la note", "la note", "carte", ""]
    names = name_clusters([0, 0, 0, 1, 1, -1, 2], pd.Series(texts, range(7, 0, -1)), n_words=1)
    assert names["name"].tolist() == ["carte", "note", "cluster 2"]
    assert names["examples"].map(len).tolist() == [2, 1, 0]
    with pytest.raises(ValueError, match="one text for each label"):
        name_clusters([0, 1], texts)
    with pytest.raises(ValueError, match="no words"):
        name_clusters([0, 1], ["12", None])


def test_hindi_words_stay_whole():
    texts = ["मेरा कार्ड खो गया", "कार्ड नहीं मिला", "मेरा भुगतान रुका", "भुगतान नहीं हुआ"]
    assert name_clusters([0, 0, 1, 1], texts)["name"].tolist() == ["कार्ड", "भुगतान"]


def test_without_the_extra_the_command_says_what_to_install(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    load_banking_messages()[0][:20].to_csv(tmp_path / "tickets.csv", index=False)
    assert main(["cluster", str(tmp_path / "tickets.csv"), "--text", "text"]) == 1
    assert 'pip install ".[text]"' in capsys.readouterr().err


@pytest.mark.embedder
def test_the_model_gives_the_bundled_vectors_in_any_company():
    messages, expected = load_banking_messages()
    texts = [*messages["text"][::20], " ", None, "word " * 5000]
    found = embed_texts(texts)
    cosines = np.sum(found[:60] * expected[::20], axis=1) / np.linalg.norm(expected[::20], axis=1)
    assert cosines.min() > 0.95
    assert np.allclose(np.linalg.norm(found[-3:], axis=1), [0, 0, 1])
    assert np.allclose(embed_texts(texts[7:8]), found[7], atol=1e-6)


@pytest.mark.embedder
def test_from_a_file_of_messages_to_a_model_that_remembers_its_folder(tmp_path, monkeypatch):
    from huggingface_hub import hf_hub_download

    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "mini").mkdir()
    with pytest.raises(ValueError, match=r"Cannot open the embedder .*mini"):
        embed_texts(["hello"], "mini")
    for name in ("tokenizer.json", "onnx/model.onnx"):
        shutil.copy(hf_hub_download(EMBEDDER, name), folder)
    messages = load_banking_messages()[0]
    messages = messages[messages["intent"].isin(messages["intent"].unique()[:4])].copy()
    messages.iloc[0, messages.columns.get_loc("text")] = ""
    messages.to_csv("tickets.csv", index=False)
    fit = "cluster tickets.csv --text text --embedder mini --save topics.catsphere --out first.csv"
    assert main(fit.split()) == 0
    first = pd.read_csv("first.csv")["cluster"]
    assert first.isna().tolist() == [True] + [False] * (len(first) - 1)
    assert ari(messages["intent"][1:], first[1:]) > 0.5
    assert load("topics.catsphere").source["embedder"] == str(folder.resolve())
    monkeypatch.chdir(folder)
    assert (
        main(["cluster", "../tickets.csv", "--model", "../topics.catsphere", "--out", "b.csv"]) == 0
    )
    assert pd.read_csv("b.csv")["cluster"].equals(first)
