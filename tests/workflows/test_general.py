"""`general` wherever a model serves, with a reader of cue words in the place of its network."""

import json
from pathlib import Path

import pytest
import rdflib
import spacy
from fastapi.testclient import TestClient

import tailrex
from tailrex.workflows import reading
from tailrex.workflows.serve import create_app

pytestmark = pytest.mark.usefixtures("cue_reader", "here")

ADA, BO, OSLO = "new:Ada Lund (person)", "new:Bo Berg (person)", "new:Oslo (location)"
GERMAN = "Die alte Frau wurde in einer kleinen Stadt geboren und lebte dort viele Jahre, bevor sie nach Süden zog."


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def file(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return name


def corpus(*texts):
    return file("corpus.jsonl", *(json.dumps({"id": f"d{at}", "text": text}) for at, text in enumerate(texts)))


def triples(facts):
    return [(row["head"], row["relation"], row["tail"]) for row in facts.to_pylist()]


def test_text_alone_gives_facts_with_values_and_passages():
    text = "Été. Ada Lund married Bo Berg. She was born on 10 December 1815. Bo Berg perhaps was born in Oslo."
    facts = tailrex.extract("general", corpus(text), "facts.jsonl").supported
    assert triples(facts) == [(ADA, "P26", BO), (ADA, "P569", "1815-12-10"), (BO, "P569", "1815-12-10")]
    assert list(map(json.loads, Path("facts.jsonl").read_text("utf-8").splitlines())) == facts.to_pylist()
    date = facts.to_pylist()[1]
    assert (date["tail_name"], date["tail_type"], date["head_is_new"]) == ("10 December 1815", "time", True)
    assert date["score"] == date["text_score"] == 0.9
    (evidence,) = date["evidence"]
    assert evidence["text"] == "Ada Lund married Bo Berg. She was born on 10 December 1815."
    assert text.startswith(evidence["text"], evidence["start"])
    assert evidence["text"][slice(*evidence["tail_span"])] == "10 December 1815"
    assert tailrex.load("general").extract(text).drop_columns("evidence") == facts.drop_columns("evidence")


def test_a_lowest_score_narrows_or_widens_the_list():
    text = "Ada Lund was born in Oslo.\nBo Berg perhaps was born in Oslo.\nCy Dahl probably was born in Oslo."
    assert [len(tailrex.load("general").extract(text, lowest)) for lowest in (0.2, None, 0.8)] == [3, 2, 1]


def test_documents_pool_their_best_three_passages(monkeypatch):
    monkeypatch.setattr(reading, "PIECE_BYTES", 40)
    adverbs = ["probably ", "", "", "surely ", "perhaps "]
    texts = [f"Ada Lund {adverb}was born in Oslo." for adverb in adverbs] + ["Yes, Ada Lund was born in Oslo."]
    (fact,) = tailrex.extract("general", corpus(*texts)).supported.to_pylist()
    assert [(each["document"], each["score"]) for each in fact["evidence"]] == [("d3", 0.99), ("d1", 0.9), ("d5", 0.9)]
    assert fact["text_score"] == 0.99


def test_known_and_rejected_facts_are_left_out_and_counted():
    text = "Ada Lund married Bo Berg.\nAda Lund was born on 1815-12-10.\n"
    text += "Ada Lund was born in Oslo.\nCy Dahl married Di Ek."
    kg = file("kg.csv", "head,relation,tail", "Bo Berg,P26,Ada Lund", "Ada Lund,P569,10 December 1815")
    no = file("no.csv", "head,relation,tail,decision", "new:Di Ek (person),P26,new:Cy Dahl (person),reject")
    facts = tailrex.extract("general", corpus(text), kg=kg, feedback=no)
    assert triples(facts.supported) == [("Ada Lund", "P19", OSLO)] and facts.known == 3
    cited = tailrex.extract("general", corpus(text), kg=kg, feedback=no, include_known=True).supported
    assert sorted(zip(cited["relation"].to_pylist(), cited["known"].to_pylist(), strict=True)) == [
        ("P19", False),
        ("P26", True),
        ("P569", True),
    ]


def test_only_a_table_closes_the_entities_and_a_tagger_opens_them():
    text = corpus("Ada Lund was born in Oslo.\nBo Berg was born in Oslo.\nAda Lund was born on 1 May 1900.")
    table = file("entities.csv", "id,name", "a,Ada Lund", "o,Oslo")
    closed = [("a", "P19", "o"), ("a", "P569", "1900-05-01")]
    assert triples(tailrex.extract("general", text, entities=table).supported) == closed
    assert triples(tailrex.extract("general", text, entities=table, ner="general").supported) == [
        *closed,
        (BO, "P19", "o"),
    ]


def test_a_table_of_relations_replaces_the_list_and_its_types_must_exist():
    text = corpus(
        "Ada Lund taught Bo Berg.\nAda Lund taught in Oslo.\nAda Lund married Bo Berg.\nBo Berg was born in Oslo."
    )
    listed = file("relations.csv", "id,description,tail_types", "teaches,taught,person", "P19,,")
    assert triples(tailrex.extract("general", text, relations=listed).supported) == [
        (ADA, "teaches", BO),
        (BO, "P19", OSLO),
    ]
    with pytest.raises(tailrex.InputError, match="the type 'pupil', which no entity has"):
        tailrex.extract("general", text, relations=file("odd.csv", "id,tail_types", "teaches,pupil"))


def test_types_that_only_the_corpus_brings_are_accepted():
    spans = [{"start": 0, "end": 3, "type": "Drug"}, {"start": 11, "end": 15, "type": "Ill"}]
    text = file("tagged.jsonl", json.dumps({"text": "Zyx causes Gout.", "mentions": spans}))
    listed = file("relations.csv", "id,description,head_types", "cause,causes,Drug")
    assert len(tailrex.extract("general", text, relations=listed).supported) == 1


def test_a_model_of_bags_refuses_other_relations(saved):
    with pytest.raises(tailrex.InputError, match="only the relations that it was trained on"):
        tailrex.extract(saved, corpus("Text."), relations=file("relations.csv", "id", "P19"))


def test_other_languages_are_refused(saved):
    with pytest.raises(tailrex.InputError, match="all that general tags"):
        tailrex.load(saved).extract(GERMAN, ner="general")
    with pytest.raises(tailrex.InputError, match=r"not in English.*--preset fast"):
        tailrex.extract("general", corpus(GERMAN))
    with pytest.raises(tailrex.InputError, match="not in English"):
        tailrex.load("general").infer({"text": GERMAN, "head": "Frau", "tail": "Stadt"})


def test_a_folder_named_general_wins(saved):
    tailrex.load(saved).save("general")
    assert tailrex.load("general").relations == tailrex.load(saved).relations


def test_marked_pairs_score_by_their_best_sentence():
    model, pair = tailrex.load("general"), {"head": "Ada", "tail": "Bo"}
    rows = [pair | {"text": "Ada perhaps married Bo."}, pair | {"text": "Bo married Ada."}]
    assert model.infer(rows) == ("P26", pytest.approx(0.9))
    best = model.predict([*rows, {"text": "Cy was born in Oslo.", "head": "Cy", "tail": "Oslo"}], 1)
    assert triples(best) == [("Ada", "P26", "Bo"), ("Cy", "P19", "Oslo")] and best["score"] == best["text_score"]
    assert model.predict([], 2).schema == best.schema and len(model.predict(rows, 0, precision=0.8)) == 1
    assert model.evaluate([rows[1] | {"relation": "P26"}]).auc == 1


def test_a_submission_has_both_directions_and_its_sentences(cli):
    sentences = [["Ada", "married", "Bo", "."], ["Rain", "."], ["She", "was", "born", "in", "Oslo", "."]]
    places = [(2, 4, "LOC"), (0, 0, "PER"), (0, 2, "PER")]
    entities = [[{"sent_id": at, "pos": [token, token + 1], "type": kind}] for at, token, kind in places]
    given = file("in.json", json.dumps([{"title": "T", "sents": sentences, "vertexSet": entities}]))
    assert cli("predict", "general", given, "--format", "docred", "--out", "out.json").error is None
    rows = [tuple(row.values()) for row in json.loads(Path("out.json").read_bytes())]
    assert {("T", 1, 2, "P26"), ("T", 2, 1, "P26")} < {row[:4] for row in rows}
    assert ("T", 1, 0, "P19", [0, 1, 2]) in rows


def test_a_model_of_bags_writes_a_submission_too(demo, cli):
    fact = next(fact for fact in demo.result.facts.to_pylist() if fact["relation"].endswith("place_of_birth"))
    sentences = [["Rain", "."], [fact["head_name"], "was", "born", "in", fact["tail_name"], "."]]
    entities = [[{"sent_id": 1, "pos": [at, at + 1], "type": kind}] for at, kind in ((4, "town"), (0, "person"))]
    given = file("in.json", json.dumps([{"sents": sentences, "vertexSet": entities}, {"sents": [], "vertexSet": []}]))
    assert cli("predict", demo.folder / "model", given, "--format", "docred", "--out", "out.json").error is None
    expected = {"title": "1", "h_idx": 1, "t_idx": 0, "r": fact["relation"], "evidence": [1]}
    assert json.loads(Path("out.json").read_bytes()) == [expected]


def test_an_added_relation_is_saved_with_the_others():
    listed = file("relations.csv", "id,description,symmetric", "knows,met,yes")
    tailrex.add_relation("general", "knows", "wider", relations=listed)
    assert json.loads(Path("wider/config.json").read_bytes())["format_version"] == 3
    found = tailrex.load("wider").extract("Bo Berg met Ada Lund.\nAda Lund was born in Oslo.")
    assert triples(found) == [(ADA, "P19", OSLO), (ADA, "knows", BO)]
    with pytest.raises(tailrex.InputError, match="already has"):
        tailrex.add_relation("wider", "knows")
    Path("wider/reader.json").write_text("[]")
    with pytest.raises(tailrex.InputError, match=r"reader\.json: the model is damaged"):
        tailrex.load("wider")


def test_the_server_lists_only_what_is_stated():
    with TestClient(create_app("general", max_pairs=6), "http://localhost") as client:
        texts = ["Bo Berg perhaps was born in Oslo.", "Yes. Ada Lund was born in Oslo."]
        answer = client.post("/extract", json={"text": texts, "min_score": 0.1}).json()
        ((fact),) = answer["facts"]
        assert (fact["head"], fact["known"], fact["head_is_new"], answer["pairs"]) == (ADA, False, True, 4)
        assert (fact["evidence"][0]["document"], fact["evidence"][0]["start"]) == (1, 5)
        pair = {"text": "Ada married Bo.", "h": {"pos": [0, 3]}, "t": {"pos": [12, 14]}}
        assert client.post("/predict", json={"pairs": [pair], "top_k": 1}).json()["predictions"][0]["relation"] == "P26"
        assert client.post("/extract", json={"text": GERMAN}).status_code == 422
        assert client.post("/extract", json={"text": texts * 2}).status_code == 413


def test_the_server_inspects_a_text_for_its_page():
    with TestClient(create_app("general"), "http://localhost") as client:
        text = "Bo Berg perhaps was born in Oslo. Ada Lund admires Bo Berg."
        answer = client.post("/inspect", json={"text": text}).json()
        assert (answer["facts"], answer["nearest_miss"]["text_score"]) == ([], 0.3)
        assert [text[slice(*entity["spans"][0])] for entity in answer["entities"]] == ["Bo Berg", "Oslo", "Ada Lund"]
        own = {"name": "fan of", "description": "admires"}
        (fact,) = client.post("/inspect", json={"text": text, "relation": own}).json()["facts"]
        assert (fact["head"], fact["relation"], fact["tail"]) == (ADA, "fan of", BO)
        assert client.post("/inspect", json={"text": text, "relation": own | {"name": " "}}).status_code == 422
        assert client.get("/model").json()["relation_names"]["P19"] == "place of birth"


def test_spacy_gives_each_document_its_own_facts():
    nlp = spacy.blank("en")
    nlp.add_pipe("tailrex", config={"model": "general"})
    docs = nlp.pipe(["Yes. Ada Lund was born in Oslo.", "", "Ada Lund was born on 1 May 1900."])
    found = [[(head.text, relation, tail.text) for head, relation, tail in doc._.triples] for doc in docs]
    assert found == [[("Ada Lund", "P19", "Oslo")], [], [("Ada Lund", "P569", "1 May 1900")]]


def test_values_are_typed_literals_in_rdf():
    values = ["1 May 1900", "May 1900", "1900", "1920s", "12", "1.5", "3 km"]
    tailrex.export(tailrex.load("general").extract([f"Ada Lund was born on {value}." for value in values]), "facts.nt")
    found = rdflib.Graph().parse("facts.nt").objects(predicate=rdflib.URIRef("urn:tailrex:relation/P569"))
    assert {(each.datatype or rdflib.XSD.string).fragment for each in found} == {
        *("date", "gYearMonth", "gYear", "integer", "decimal", "string")
    }


@pytest.mark.parametrize("name", ["facts.csv", "facts.ttl"])
def test_exported_values_come_back_as_known_facts(name):
    values = ["1 May 1900", "1901", "1920s", "19,550", "3 km"]
    texts = [f"Ada Lund was born on {value}." for value in values]
    tailrex.export(tailrex.load("general").extract(texts), name)
    facts = tailrex.extract("general", corpus(*texts, "Bo Berg was born on 1 May 1900."), kg=name)
    assert triples(facts.supported) == [(BO, "P569", "1900-05-01")] and facts.known == len(values)
    assert facts.supported["tail_type"].to_pylist() == ["time"]


def test_wikidatas_rdf_makes_facts_and_dates_known(caplog):
    kg = file(
        "kg.ttl",
        "@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .",
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .",
        'wd:Q1 rdfs:label "Ada Lund" ; wdt:P19 wd:Q2 ; wdt:P569 "1900-05-01T00:00:00Z"^^xsd:dateTime .',
        'wd:Q2 rdfs:label "Oslo" .',
    )
    text = corpus("Ada Lund was born in Oslo.", "Ada Lund was born on 1 May 1900.", "Ada Lund married Bo Berg.")
    facts = tailrex.extract("general", text, kg=kg)
    assert facts.supported["relation"].to_pylist() == ["P26"] and facts.known == 2
    tailrex.extract("general", text, kg=file("kg.csv", "head,relation,tail", "Ada Lund,born_in,Oslo"))
    assert "none of the graph's relations, such as 'born_in'" in caplog.text


def test_a_list_is_measured_by_whole_values(caplog):
    facts = tailrex.load("general").extract(["Ada Lund was born on 1.5.", "Bo Berg was born on 1 May 1900."])
    rows = ["Ada Lund,P569,15", 'Bo Berg,P569,"May 1, 1900"', "Cy Dahl,P569,01/05/1900", "+++,P19,***"]
    result = tailrex.evaluate(facts, file("gold.csv", "head,relation,tail", *rows))
    assert (result.listed, result.right, result.gold) == (2, 1, 4) and "reads two ways" in caplog.text


def test_a_list_is_measured_and_its_misses_are_traced(cli):
    texts = [
        "Ada Lund married Bo Berg.\nAda Lund was born on 1 May 1900.\nCy Dahl perhaps was born in Oslo.",
        "Di Ek married Ed Falk.\nDi Ek was born in Rome.",
    ]
    tailrex.extract("general", corpus(*texts), "facts.jsonl")
    rows = ["Bo Berg,P26,ADA LUND", "Ada Lund,P569,1900-05-01", "Cy Dahl,P19,Oslo", "Di Ek,sibling,Ed Falk"]
    gold = file("gold.csv", "head,relation,tail", *rows, "Di Ek,P19,Oslo", "Nobody,P19,Oslo", "Di Ek,P19,Rome")
    known = file("kg.csv", "head,relation,tail", "Di Ek,P19,Rome")
    result = json.loads(cli("evaluate", "facts.jsonl", gold, "--kg", known, "--corpus", "corpus.jsonl", "--json").out)
    assert (result["precision"], result["recall"], result["listed"]) == (2 / 3, 2 / 6, 3)
    stages = ("name_not_found", "never_paired", "scored_too_low", "wrong_relation")
    assert result["misses"] == dict.fromkeys(stages, 1) | {"undetermined": 0}
    assert "Give --corpus" in cli("evaluate", "facts.jsonl", gold).out
