"""Wikidata, OWL, OBO, DBpedia and GraphRAG, in small model-written files of each form."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rdflib

from tailrex import InputError
from tailrex.corpus.forms import PERSON_TYPE, has_type
from tailrex.formats.graph import read_entities, read_graph
from tests.formats.test_graph import rows

PREFIXES = {
    "": "http://example.org/",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "obo": "http://www.geneontology.org/formats/oboInOwl#",
    "schema": "http://schema.org/",
    "prov": "http://www.w3.org/ns/prov#",
    "wikibase": "http://wikiba.se/ontology#",
    "data": "https://www.wikidata.org/wiki/Special:EntityData/",
    **{
        name: f"http://www.wikidata.org/{path}/"
        for name, path in {
            "wd": "entity",
            "s": "entity/statement",
            "ref": "reference",
            "wdt": "prop/direct",
            "p": "prop",
            "ps": "prop/statement",
            "pq": "prop/qualifier",
            "pr": "prop/reference",
            "wdno": "prop/novalue",
        }.items()
    },
}
HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())
WIKIDATA = """
data:Q1 a schema:Dataset ; schema:about wd:Q1 .
wd:Q1 a wikibase:Item, wdno:P40 ; rdfs:label "Kari Berg"@en ; wdt:P31 wd:Q5 ; wdt:P19 wd:Q2 ;
    wdt:P18 <http://example.org/kari.jpg> ; p:P19 s:Q1-a, s:Q1-b ; p:P551 s:Q1-c .
s:Q1-a a wikibase:Statement ; wikibase:rank wikibase:NormalRank ; ps:P19 wd:Q2 ; pq:P17 wd:Q9 ;
    prov:wasDerivedFrom ref:f .
s:Q1-b wikibase:rank wikibase:DeprecatedRank ; ps:P19 wd:Q9 .
s:Q1-c wikibase:rank wikibase:NormalRank ; ps:P551 wd:Q2 .
ref:f pr:P248 wd:Q9 .
<https://en.wikipedia.org/wiki/Kari_Berg> a schema:Article ; schema:about wd:Q1 ; schema:name "Kari Berg"@en ;
    schema:isPartOf <https://en.wikipedia.org/> .
wd:P19 a wikibase:Property ; rdfs:label "place of birth"@en ; wikibase:directClaim wdt:P19 .
wd:Q2 rdfs:label "Lia"@en ; wdt:P31 wd:Q3 . wd:Q3 rdfs:label "human settlement"@en . wd:Q5 rdfs:label "human"@en .
"""
ONTOLOGY = """
: a owl:Ontology ; owl:imports :other . :part_of a owl:ObjectProperty ; rdfs:label "part of" ; rdfs:domain :cell .
:cell a owl:Class ; rdfs:label "cell" ; owl:disjointWith :nucleus .
:nucleus a owl:Class ; rdfs:label "nucleus" ; obo:hasExactSynonym "cell nucleus" ; obo:hasBroadSynonym "core" ;
    obo:hasOBONamespace "component" ; obo:inSubset :slim ;
    rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :part_of ; owl:someValuesFrom :cell ],
        [ a owl:Restriction ; owl:onProperty :near ; owl:allValuesFrom :cell ] .
:pore a owl:Class ; owl:equivalentClass
    [ owl:intersectionOf ( :hole [ owl:onProperty :part_of ; owl:someValuesFrom :nucleus ] ) ] .
:old a owl:Class ; rdfs:label "obsolete cell" ; owl:deprecated true .
"""
OBO = """format-version: 1.2

[Term]
id: X:1
name: nucleus
namespace: component
synonym: "the \\"kernel\\"" EXACT [PMID:1]
synonym: "core" BROAD []
is_a: X:2 ! organelle
relationship: part_of X:3 {source="x"} ! cell
[Term]
id: X:4
name: old
is_obsolete: true

[Typedef]
id: part_of
"""


def short(table):
    return sorted(tuple(iri.replace("#", "/").rpartition("/")[2] for iri in row) for row in rows(table))


def test_wikidatas_full_form_gives_its_claims_and_types(write, caplog):
    triples, entities = read_graph(write(HEADER + WIKIDATA), None)
    assert short(triples) == [("Q1", "P19", "Q2"), ("Q1", "P31", "Q5"), ("Q1", "P551", "Q2"), ("Q2", "P31", "Q3")]
    assert all("/prop/direct/" in relation for relation in triples["relation"].to_pylist())
    assert {row[1]: row[3] for row in rows(entities)} == {
        "Kari Berg": ["Q5", "human"],
        "Lia": ["Q3", "human_settlement"],
        "human": [],
        "human settlement": [],
    }
    assert entities.filter(has_type(entities, PERSON_TYPE))["name"].to_pylist() == ["Kari Berg"]
    assert "skipped Wikibase's statement nodes" in caplog.text


@pytest.mark.parametrize(
    ("syntax", "name"), [("turtle", "a.owl"), ("xml", "a.owl"), ("xml", "a"), ("json-ld", "a.jsonld")]
)
def test_an_ontology_gives_its_synonyms_and_restrictions(write, syntax, name):
    triples, entities = read_graph(
        write(rdflib.Graph().parse(data=HEADER + ONTOLOGY).serialize(format=syntax), name), None
    )
    assert short(triples) == [
        ("nucleus", "part_of", "cell"),
        ("pore", "part_of", "nucleus"),
        ("pore", "subClassOf", "hole"),
    ]
    assert sorted(row[1:] for row in rows(entities)) == [
        ("cell", [], []),
        ("hole", [], []),
        ("nucleus", ["cell nucleus"], ["component"]),
        ("pore", [], []),
    ]


def test_obo(write):
    triples, entities = read_graph(write(OBO), None)
    assert rows(triples) == [("X:1", "is_a", "X:2"), ("X:1", "part_of", "X:3")]
    assert (
        rows(read_entities(write(OBO))) == rows(entities)[:1] == [("X:1", "nucleus", ['the "kernel"'], ["component"])]
    )


RDF_XML = '<?xml version="1.0"?>{}<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{}</rdf:RDF>'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<?xml version="1.0"?><Ontology xmlns="x" ontologyIRI="y"/>', "Save it as RDF/XML or Turtle"),
        ('<?xml version="1.0"?><graphml/>', "this XML is not RDF"),
        (RDF_XML.format("", "<rdf:Description>"), "this is not RDF/XML"),
        (RDF_XML.format('<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>', ""), "made of several others"),
        ("format-version: 1.2\n\n[Term]\nid: X:1\nbroken\n", "this is not OBO"),
    ],
)
def test_what_cannot_be_read_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        read_graph(write(content), None)


def test_dbpedias_titles_get_their_short_form(write):
    band, other = "<http://dbpedia.org/resource/Alabama_(band)>", "<http://dbpedia.org/resource/AC/DC>"
    _, entities = read_graph(write(f"{band} <http://example.org/knows[1]> {other} .\n"), None)
    assert [row[1:3] for row in rows(entities)] == [("Alabama (band)", ["Alabama"]), ("AC/DC", [])]


def test_graphrags_tables(tmp_path, caplog):
    shared = {"id": "a-uuid", "human_readable_id": 0, "text_unit_ids": ["t"]}
    edge = {"source": "ANN MCKAY", "target": "BANK OF LIA", "description": "She leads the bank.", "weight": 2.0}
    nodes = [
        {"title": "ANN MCKAY", "type": "PERSON", "description": "Ann McKay is a banker."},
        {"title": "NATO", "type": "ORGANIZATION", "description": "NATO is an alliance."},
    ]
    for name, records in {"relationships": [edge], "entities": nodes}.items():
        pq.write_table(pa.Table.from_pylist([shared | each for each in records]), tmp_path / f"{name}.parquet")
    triples, entities = read_graph(tmp_path, None)
    assert rows(triples) == [("ANN MCKAY", "related_to", "BANK OF LIA")] and "became related_to: 1" in caplog.text
    assert [(row[0], row[1], row[3]) for row in rows(entities)] == [
        ("ANN MCKAY", "Ann McKay", ["person"]),
        ("NATO", "NATO", ["organization"]),
        ("BANK OF LIA", "Bank of Lia", []),
    ]
    apart = read_graph(tmp_path / "relationships.parquet", tmp_path / "entities.parquet")
    assert apart[0] == triples and apart[1]["id"] == entities["id"][:2]
    with pytest.raises(InputError, match="table of entities"):
        read_graph(tmp_path / "entities.parquet", None)
