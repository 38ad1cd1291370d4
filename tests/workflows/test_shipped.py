"""The real `general` behind the interfaces, on a few sentences. The other tests put a stand-in in its place."""

import socket

import pytest
from fastapi.testclient import TestClient

import tailrex
from tailrex.workflows.serve import create_app

TEXT = "Ada Lovelace was born on 10 December 1815 in London. She married William King."
PAIR = {"text": TEXT, "head": "Ada Lovelace", "tail": "10 December 1815"}


@pytest.fixture(scope="module")
def general():
    return tailrex.load("general")


def scores(facts):
    return {(fact["head_name"], fact["relation"], fact["tail"]): fact["text_score"] for fact in facts}


def test_every_interface_gives_the_same_facts(general):
    found = scores(general.extract(TEXT).to_pylist())
    assert ("Ada Lovelace", "P569", "1815-12-10") in found
    with TestClient(create_app(general), "http://localhost") as client:
        assert scores(client.post("/extract", json={"text": TEXT}).json()["facts"]) == found
    assert general.infer(PAIR) == ("P569", pytest.approx(general.predict([PAIR], 1)["score"][0].as_py()))
    assert len(tailrex.similar(general, "Ada Lovelace", "London", 3).prototypes) == 3


def test_an_added_relation_leaves_the_others_as_they_are(general):
    wider = general.add_relation("mentor", "the tail taught or trained the person")
    assert wider.relations == [*general.relations, "mentor"]
    assert wider.scores([PAIR])[:, :-1] == pytest.approx(general.scores([PAIR]), abs=1e-5)


def test_a_run_gives_a_model_that_repeats_it_offline(tmp_path, monkeypatch, capfd):
    (tmp_path / "text.txt").write_text(TEXT)
    (tmp_path / "kg.csv").write_text("head,relation,tail\nWilliam King,date of birth,21 February 1805\n")
    result = tailrex.run(tmp_path / "kg.csv", tmp_path / "text.txt", tmp_path / "out")
    assert ("Ada Lovelace", "date of birth", "1815-12-10") in scores(result.facts.to_pylist())
    assert "Loading weights" not in capfd.readouterr().err
    monkeypatch.delattr(socket, "socket")
    again = tailrex.load(tmp_path / "out" / "model").extract(TEXT)
    assert scores(again.to_pylist()) == scores(result.facts.to_pylist())
