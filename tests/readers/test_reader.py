"""The shipped reader, on model-written text."""

import numpy as np
import pytest
import torch

from tailrex import InputError
from tailrex.data.documents import Relation
from tailrex.readers.document import encoders
from tailrex.readers.document.general import SHIPPED, load_general
from tailrex.readers.document.reader import DocumentReader
from tailrex.readers.document.weights import read_difference, write_difference
from tests.readers.texts import document, stated

LIFE = document("[Ilse Varga] was born in [Tampere].\nThe winters were long.\nShe later married [Owen Pratt].")
FILLER = "\n".join(
    f"The committee met in room [{row}] and again in hall [h{row}] without a result." for row in range(90)
)


def test_a_fact_across_sentences_comes_with_the_passage_that_holds_both_ends(general):
    facts = stated(general, LIFE)
    (born,), (married,) = (facts["Ilse Varga", *rest].evidence for rest in (("P19", "Tampere"), ("P26", "Owen Pratt")))
    assert LIFE.text[slice(*born.passage)] == "Ilse Varga was born in Tampere."
    assert (married.passage, married.sentences) == ((0, len(LIFE.text) - 1), (0, 2))
    assert LIFE.text[slice(*married.tail_span)] == "Owen Pratt"
    assert facts["Owen Pratt", "P26", "Ilse Varga"].score == pytest.approx(married.score, abs=1e-5)


@pytest.mark.parametrize(
    ("marked", "relations"),
    [
        ("[Ilse Varga] died in [Tampere].", {"P20"}),
        ("[Ilse Varga] was not born in [Tampere].", set()),
        ("Was [Ilse Varga] born in [Tampere]?", set()),
    ],
)
def test_it_tells_a_statement_from_its_neighbours_and_its_denial(general, marked, relations):
    assert {relation for _, relation, _ in stated(general, document(marked))} & {"P19", "P20"} == relations


def test_a_fact_deep_in_a_long_document_is_found(general):
    text = document(f"{FILLER}\n[Ilse Varga] was born in [Tampere].\n{FILLER}")
    evidence = stated(general, text)["Ilse Varga", "P19", "Tampere"].evidence
    assert [text.text[slice(*each.tail_span)] for each in evidence] == ["Tampere"]


def test_a_score_does_not_depend_on_the_other_documents(general):
    others = [document(f"[Ann] met [Bo] and [Cy] in [Rome] {'again ' * count}.") for count in range(0, 16, 2)]
    np.testing.assert_allclose(general.score_pairs([*others, LIFE])[-1], general.score_pairs([LIFE])[0], atol=2e-3)


def test_a_known_relation_keeps_its_knowledge_under_another_id_or_direction(general):
    ids = ["P19", "http://www.wikidata.org/prop/direct/P19", "dbo:birthPlace", "BORN_IN", "birthplace_of"]
    facts = stated(general.with_relations([Relation(id) for id in ids]), LIFE)
    assert set(facts) == {*(("Ilse Varga", id, "Tampere") for id in ids[:4]), ("Tampere", ids[4], "Ilse Varga")}


def test_a_known_name_with_another_meaning_is_not_taken_for_the_known_relation(general):
    meanings = "the person who directed the film", "the compiler toolchain that the source code must be built with"
    matches = general.recognise([Relation("a", "director", meanings[0]), Relation("b", "series", meanings[1])])
    assert [bool(match) for match in matches] == [True, False]


def test_types_rule_a_pair_out(general):
    reader = general.with_relations([Relation("P19", tail_types=("town",))])
    marked = "[Ilse Varga] was born in [Tampere]."
    assert [len(stated(reader, document(marked, types={"Tampere": (kind,)}))) for kind in ("town", "ship")] == [1, 0]


def test_the_tagger_finds_names_and_their_kinds(general):
    text = "A note.\n\nIlse Varga left Helsinki to work for Norvik Steel."
    found = [(text[start:end], kind) for start, end, kind in general.tag(["", text])[1]]
    assert found == [("Ilse Varga", "person"), ("Helsinki", "location"), ("Norvik Steel", "organization")]


def test_a_saved_reader_loads_offline_with_the_same_scores(general, tmp_path, monkeypatch):
    reader = general.with_relations([Relation("P19"), Relation("raised", "grew up in", examples=(LIFE,))])
    reader.save(tmp_path)
    monkeypatch.delattr(encoders, "load_weights")
    loaded, added = DocumentReader.load(tmp_path, torch.device("cpu")), [Relation("toured", "gave concerts in")]
    np.testing.assert_array_equal(loaded.score_pairs([LIFE]), reader.score_pairs([LIFE]))
    np.testing.assert_array_equal(*(each.with_relations(added).score_pairs([LIFE]) for each in (loaded, reader)))


def test_an_encoder_that_cannot_be_had_names_the_ways_out(tmp_path):
    with pytest.raises(InputError, match=r"local folder.*--preset fast"):
        load_general(torch.device("cpu"), str(tmp_path))


def test_the_shipped_weights_are_small():
    assert 0 < sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 25_000_000


def test_stored_weights_come_back_nearly_as_they_were(tmp_path):
    base, change, head = torch.randn(3, 80, 80, generator=torch.Generator().manual_seed(0))
    published, trained = {"a": base, "frozen": head}, {"a": base + change / 10, "frozen": head, "head": head}
    write_difference(tmp_path / "weights", trained, published)
    torch.testing.assert_close(read_difference(tmp_path / "weights", published), trained, atol=0.03, rtol=0)
    assert (tmp_path / "weights").stat().st_size < 2 * base.numel()
