import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc

from tailrex.workflows.bag_model import BagModel


@pytest.fixture(scope="module")
def nlp(births, tmp_path_factory):
    births.save(folder := tmp_path_factory.mktemp("piped"))
    nlp = spacy.blank("en")
    patterns = [{"pattern": "Zed Quux", "label": "PERSON"}, {"pattern": "1950", "label": "DATE"}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("tailrex", config={"model": str(folder)})
    return nlp


def test_facts_come_from_known_names_and_from_ents(nlp):
    doc = nlp("It rained 😀.  Kari Ason was born in Towna.\nIn 1950 Zed Quux was born in Townb.")
    assert sorted((fact["head"], fact["known"], fact["head_is_new"]) for fact in doc._.facts) == [
        ("Kari Ason", True, False),
        ("new:Zed Quux", False, True),
    ]
    assert sorted((head.text, tail.text) for head, _, tail in doc._.triples) == [
        ("Kari Ason", "Towna"),
        ("Zed Quux", "Townb"),
    ]
    assert Doc(nlp.vocab).from_bytes(doc.to_bytes())._.triples[0][0].text == doc._.triples[0][0].text


def test_a_linked_span_stands_for_its_entity(nlp):
    doc = nlp.make_doc("She was born in Townb.")
    doc.ents = [doc.char_span(0, 3, "PERSON", kb_id="Kari Ason"), doc.char_span(16, 21, "GPE", kb_id="NIL")]
    assert [(fact["head"], fact["tail"]) for fact in nlp(doc)._.facts] == [("Kari Ason", "Townb")]


def test_pipe_scores_a_batch_in_one_call_and_each_document_alone(nlp, monkeypatch):
    calls, dataset = [], BagModel.dataset
    monkeypatch.setattr(BagModel, "dataset", lambda *given: calls.append(1) or dataset(*given))
    texts = ["Kari Ason was born in Townb.", "", "In 1950 Kari Ason was born in Townb."]
    found = [[s["text"] for fact in doc._.facts for s in fact["evidence"]] for doc in nlp.pipe(texts)]
    assert (found, calls) == ([texts[:1], [], texts[2:]], [1])


def test_a_saved_pipeline_opens_again(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert len(spacy.load(tmp_path)("Zed Quux was born in Townb.")._.facts) == 1


def test_spacy_finds_the_component_without_the_models_code():
    # spaCy imports PyTorch itself wherever it can.
    script = """
import sys; sys.modules["torch"] = None
import spacy
print(spacy.blank("xx").has_factory("tailrex"), sorted(name for name in sys.modules if name.startswith("tailrex.")))
"""
    found = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert found == "True ['tailrex.errors', 'tailrex.spacy_component']\n"
