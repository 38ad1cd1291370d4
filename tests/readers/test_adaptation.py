from itertools import product

import numpy as np
import pyarrow as pa
import pytest
import torch

from tailrex import InputError
from tailrex.data.documents import Relation
from tailrex.data.tables import TRIPLES
from tailrex.readers.document import adaptation
from tailrex.readers.document.adaptation import adapt
from tailrex.readers.document.excerpts import sample_excerpts
from tailrex.readers.document.general import load_general
from tailrex.readers.document.reader import DocumentReader
from tests.readers.texts import document, stated

PEOPLE = [
    " ".join(name) for name in product(["Ada", "Ivo", "Mei", "Tom", "Uma"], ["Brandt", "Castel", "Okafor", "Ruiz"])
]
TOWNS = ["Ghent", "Lyon", "Turin", "Perth", "Osaka", "Quito", "Leeds"]
STATING, OTHERS = "[{}] drew a map of [{}].", ("[{}] was born in [{}].", "[{}] has never seen [{}].")


def world(stating=STATING, others=OTHERS):
    """Each person has one town of each wording. The graph has those of the first."""
    wordings = list(enumerate([stating, *others]))
    pairs = [
        (text, person, TOWNS[(row + at) % len(TOWNS)]) for row, person in enumerate(PEOPLE) for at, text in wordings
    ]
    facts = [{"head": person, "relation": "r7", "tail": town} for text, person, town in pairs if text == stating]
    return [document(text.format(*ends)) for text, *ends in pairs], pa.Table.from_pylist(facts, TRIPLES)


def listed(reader, wordings):
    return [list(stated(reader, document(text.format("Lena Moss", "Cork")))) for text in wordings]


def test_a_new_relation_is_learned_from_facts_and_holds_for_other_names(general):
    reader, record = adapt(general.with_relations([Relation("r7")]), *world())
    assert listed(reader, [STATING, *OTHERS]) == [[("Lena Moss", "r7", "Cork")], [], []]
    assert (record["labels"], record["excerpts"]) == (len(PEOPLE), 2 * len(PEOPLE))


def test_a_relation_that_behaves_as_a_known_one_gets_its_knowledge(general):
    texts, facts = world(OTHERS[0], [STATING])
    turned = facts.rename_columns(["tail", "relation", "head"])
    reader, record = adapt(general.with_relations([Relation("r7")]), texts, turned)
    assert record["same_as"] == {"r7": "^P19"}
    assert listed(reader, ["[{}] is a native of [{}].", "[{}] died in [{}]."]) == [[("Cork", "r7", "Lena Moss")], []]


def test_a_graph_with_gaps_cannot_teach_a_known_relation_to_list_less(general):
    texts, facts = world(OTHERS[0])
    reader = general.with_relations([Relation("P19")])
    assert adapt(reader, texts, facts.set_column(1, "relation", [["P19"] * len(facts)])[:2])[0] is reader


def test_a_trained_network_that_does_worse_on_held_out_labels_is_dropped(general, monkeypatch):
    monkeypatch.setattr(adaptation, "finetune", lambda reader, passages, table, vectors, *_: (reader.network, -vectors))
    reader, record = adapt(general.with_relations([Relation("r7")]), *world(), epochs=1)
    assert record["kept"] != "network"
    assert listed(reader, [STATING]) == [[("Lena Moss", "r7", "Cork")]]


def test_another_encoder_is_trained_from_the_facts_and_saved_whole(transformer, tmp_path):
    untrained = load_general(torch.device("cpu"), str(transformer)).with_relations([Relation("r7")])
    texts, facts = world()
    with pytest.raises(InputError, match="none of your facts"):
        adapt(untrained, texts, facts[:0])
    reader, record = adapt(untrained, texts, facts, epochs=2)
    reader.save(tmp_path)
    scores = DocumentReader.load(tmp_path, torch.device("cpu")).score_pairs(texts)
    np.testing.assert_array_equal(scores, reader.score_pairs(texts))
    assert record["kept"] == "network"
    assert scores[::3].mean() > 2 * scores[1::3].mean()


def test_the_sample_is_bounded_and_keeps_the_rare_relation():
    texts = [document(f"[a{row}] met [b{row}].") for row in range(100, 1000)]
    verdicts = {(f"a{row}", f"b{row}"): {int(row % 100 == 0): True} for row in range(100, 1000)}
    sample = sample_excerpts(texts, verdicts, 2, 50 * len(texts[0].text), False, 0)
    assert np.bincount([each.labels[0][2] for each in sample.excerpts]).tolist() == [41, 9]
    assert sample.boost == pytest.approx([41 / 891 * 18, 18])


def test_a_relation_whose_facts_the_text_never_states_is_not_guessed_from_its_description(general):
    texts, facts = world()
    elsewhere = [{"head": f"a{row}", "relation": "r8", "tail": f"b{row}"} for row in range(10)]
    reader = general.with_relations([Relation("r7"), Relation("r8", "came into the world in", examples=texts[1::3])])
    assert ("Lena Moss", "r8", "Cork") in listed(reader, OTHERS[:1])[0]
    reader, _ = adapt(reader, texts, pa.concat_tables([facts, pa.Table.from_pylist(elsewhere, TRIPLES)]))
    assert listed(reader, [STATING, OTHERS[0]]) == [[("Lena Moss", "r7", "Cork")], []]
