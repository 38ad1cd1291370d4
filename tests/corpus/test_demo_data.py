from tailrex.data.splits import joins
from tailrex.demo_data import write_demo_inputs
from tailrex.demo_data.world import load
from tailrex.formats.documents import read_documents
from tailrex.formats.graph import read_graph
from tailrex.formats.relations import read_relations
from tailrex.text.documents import MentionFinder
from tailrex.workflows.align import align_corpus


def test_the_demo_has_a_long_tail_and_facts_to_find(tmp_path):
    inputs = write_demo_inputs(tmp_path / "one")
    triples, entities = read_graph(inputs.kg, inputs.entities)
    alignment = align_corpus(triples, entities, read_documents(inputs.corpus))
    facts = [counts["facts"] for counts in alignment.summary["relations"].values()]
    assert len(facts) >= 15 and max(facts) > 200 and min(facts) <= 4
    assert alignment.summary["facts"]["matched"] == len(triples)
    assert joins(inputs.withheld, alignment.candidates.pairs).all()
    assert not any(fact in triples.to_pylist() for fact in inputs.withheld.to_pylist()[::20])
    assert write_demo_inputs(tmp_path / "two").corpus.read_bytes() == inputs.corpus.read_bytes()


def test_the_stories_bring_their_entities_and_relations_without_facts(tmp_path):
    inputs, told = write_demo_inputs(tmp_path, size=0.25, stories=True), load("stories")
    triples, entities = read_graph(inputs.kg, inputs.entities)
    without_facts = {*read_relations(inputs.relations)["id"].to_pylist()} - {*triples["relation"].to_pylist()}
    assert without_facts == told["relations"].keys() and told["described"] in without_facts
    documents = MentionFinder(entities, triples)(next(read_documents(inputs.corpus))[: len(told["articles"])])
    found = {entity.id for document in documents for entity in document.entities}
    assert found > {"1921-03-14", *(name for names in told["entities"].values() for name in names)}
