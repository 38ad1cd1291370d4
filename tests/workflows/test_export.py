import csv
import gzip
import json
import re
import shlex
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import rdflib
from rdflib.namespace import PROV, RDF, RDFS

import tailrex
from tailrex.formats import fact_tables
from tailrex.formats.feedback import read_feedback
from tailrex.formats.graph import read_graph
from tests.report.samples import FORMULA, MARKUP, fact, numbered, table

TEXT = f'-1 + "2";\n{MARKUP}'
FACTS = [
    fact(TEXT, head=FORMULA, head_name=MARKUP, tail="007", tail_name="@a\rb", relation="per:title", priority=None),
    fact(
        head="http://example.org/Kari B", relation="http://example.org/in", document="https://example.org/1", score=0.5
    ),
    fact(head_name=None, evidence=[], text_score=None, score=0.2, explanation={"text": 1}, head_is_new=True),
]


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(autouse=True)
def run_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    write_lines("out/facts.jsonl", FACTS)
    write_lines("out/suggested.jsonl", numbered(2))
    decided = [(FACTS[0], "reject"), (FACTS[1], "accept"), (numbered(2)[1], "accept"), (fact(head="gone"), "accept")]
    write_lines("decisions.jsonl", [row | {"decision": decision} for row, decision in decided])


def test_csv_holds_no_formula_and_comes_back_as_decisions():
    assert tailrex.export("out", "facts.csv") == 3
    rows = read_csv("facts.csv")
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert (rows[0]["sentences"], rows[0]["tail"], rows[0]["score"]) == (f"'{TEXT}", "'007", "0.9")
    with Path("filled.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([rows[0], (rows[0] | {"decision": "no"}).values(), rows[1].values()])
    (row,) = read_feedback("filled.csv").to_pylist()
    assert (row["head"], row["tail"], row["head_name"], row["accepted"]) == (FORMULA, "007", MARKUP, False)


def test_jsonl_and_parquet_keep_every_field(monkeypatch):
    tailrex.export("out/facts.jsonl", "facts.jsonl.gz")
    assert [json.loads(line) for line in gzip.decompress(Path("facts.jsonl.gz").read_bytes()).splitlines()] == FACTS
    tailrex.export("facts.jsonl.gz", "facts.parquet")
    written = pq.read_table("facts.parquet")
    assert written.drop_columns("head_is_new").to_pylist() == table(FACTS).to_pylist()
    assert written["head_is_new"].to_pylist() == [None, None, True]
    monkeypatch.setattr(fact_tables, "ROW_GROUP", 2)
    tailrex.export(table(FACTS), "again.parquet")
    assert pq.read_table("again.parquet") == written.drop_columns("head_is_new")
    for given, message in (("out", "only later facts have the field 'head_is_new'"), ("facts.parquet", "no one type")):
        with pytest.raises(tailrex.InputError, match=message):
            tailrex.export(given, "late.parquet")


@pytest.mark.parametrize("name", ["facts.ttl", "facts.nt"])
def test_rdf_has_confidence_and_provenance(name):
    tailrex.export("out", name, base="https://example.org/kg")
    graph, own = rdflib.Graph().parse(name), rdflib.Namespace("urn:tailrex:vocabulary#")
    by_score = {score.value: statement for statement, score in graph.subject_objects(own.confidence)}
    triples = {
        score: tuple(graph.value(node, part) for part in (RDF.subject, RDF.predicate, RDF.object))
        for score, node in by_score.items()
    }
    assert all(triple in graph for triple in triples.values())
    assert [str(term) for term in triples[0.5]] == [
        "http://example.org/Kari%20B",
        "http://example.org/in",
        "https://example.org/kg/entity/e2",
    ]
    assert str(triples[0.9][1]) == "https://example.org/kg/relation/per%3Atitle"
    assert str(graph.value(triples[0.9][0], RDFS.label)) == MARKUP
    first, second = (graph.value(by_score[score], PROV.wasDerivedFrom) for score in (0.9, 0.5))
    assert (str(graph.value(first, PROV.value)), graph.value(first, own.tailEnd).value) == (TEXT, 18)
    assert str(graph.value(second, PROV.wasQuotedFrom)) == "https://example.org/1"
    assert len(read_graph(name, None)[0]) == 3


@pytest.mark.parametrize("options", ["a.csv", "a.jsonl", "a.parquet", "a.nt", "a.ttl --base https://example.org/kg"])
def test_an_export_comes_back_as_the_facts_that_were_not_rejected(cli, options):
    odd = [fact(head=f"http://example.org/{name}", tail="-1") for name in ("a[1]", "a#b#c")]
    write_lines("out/facts.jsonl", [*odd, *FACTS, FACTS[0] | {"relation": "=r"}])
    assert not cli("export", "out", "--feedback", "decisions.jsonl", "--keep-rejected", "--out", *options.split()).error
    expected = [*odd, *FACTS[1:], FACTS[0] | {"relation": "=r"}, numbered(2)[1], fact(head="gone")]
    triples = read_graph(name := options.split()[0], None)[0]
    assert triples.to_pylist() == [{key: row[key] for key in triples.column_names} for row in expected]
    assert name != "a.nt" or "<http://example.org/a%5B1%5D>" in Path(name).read_text()


def test_a_review_moves_on_to_a_spreadsheet_and_loses_nothing(cli, caplog):
    write_lines("more.jsonl", [FACTS[1] | {"decision": "reject"}, fact(head="unlisted", decision="reject")])
    both = "--feedback", "decisions.jsonl", "--feedback", "more.jsonl"
    cli("export", "out", "--out", "a.csv", "--keep-rejected", "--min-score", "0.6", *both)
    decided = read_feedback("a.csv")
    assert dict(zip(decided["head"].to_pylist(), decided["accepted"].to_pylist(), strict=True)) == {
        FORMULA: False,
        FACTS[1]["head"]: False,
        numbered(2)[1]["head"]: True,
        "gone": True,
        "unlisted": False,
    }
    cli("export", "out", "--out", "b.csv", *both)
    assert "decisions that match none of the facts: 1" in caplog.text


def test_neo4j_gets_each_node_once_and_exact_values():
    tailrex.export("out", "neo4j", format="neo4j")
    nodes, edges = read_csv("neo4j/nodes.csv"), read_csv("neo4j/relationships.csv")
    assert sorted(node["id:ID"] for node in nodes) == sorted({row[end] for row in FACTS for end in ("head", "tail")})
    assert nodes[:2] == [
        {"id:ID": FORMULA, "name": MARKUP, ":LABEL": "Entity"},
        {"id:ID": "007", "name": "@a\rb", ":LABEL": "Entity"},
    ]
    assert [(edge[":START_ID"], edge[":TYPE"], edge[":END_ID"], float(edge["score:double"])) for edge in edges] == [
        (row["head"], row["relation"], row["tail"], row["score"]) for row in FACTS
    ]
    triples, entities = read_graph("neo4j/relationships.csv", "neo4j/nodes.csv")
    assert triples["head"].to_pylist() == [row["head"] for row in FACTS]
    assert entities.to_pylist()[0] == {"id": FORMULA, "name": MARKUP, "aliases": [], "types": []}
    assert json.loads(edges[0]["evidence"]) == FACTS[0]["evidence"]


@pytest.mark.parametrize(
    ("options", "scores", "logged"),
    [
        ("--min-score 0.5", [0.9, 0.5], "under 0.5: 1"),
        ("--feedback decisions.jsonl", [0.5, 0.2, 0.75, 1], "taken from the decisions: 1"),
        ("--feedback decisions.jsonl --accepted-only", [0.5, 0.75, 1], "undecided: 1"),
    ],
)
def test_what_is_left_out_is_counted(cli, caplog, options, scores, logged):
    assert cli("export", "out", "--out", "a.jsonl", *options.split()).out == f"{len(scores)} facts: a.jsonl\n"
    assert [row["score"] for row in read_lines("a.jsonl")] == scores
    assert logged in caplog.text


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.ttl"])
def test_no_facts_make_a_file_and_a_bad_line_leaves_it_alone(name):
    assert tailrex.export(table([]), name) == 0
    before = Path(name).read_bytes()
    write_lines("bad.jsonl", [fact(), fact(score="high")])
    with pytest.raises(tailrex.InputError, match=r"bad\.jsonl, line 2: score"):
        tailrex.export("bad.jsonl", name)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("out --out out/facts.jsonl", "would replace this input"),
        ("out --out decisions.jsonl --feedback decisions.jsonl", "would replace this input"),
        ("out --out a.xlsx", "gives no format"),
        ("out --out a --format xml", "not a format"),
        ("out --out a.parquet.gz", "its own compression"),
        ("out --out a.csv --accepted-only", "needs decisions"),
        ("out --out a.ttl --base mine", "not an IRI"),
        (". --out a.csv", "facts.jsonl: there is no such file"),
    ],
)
def test_a_mistake_gets_a_message(cli, arguments, message):
    assert message in cli("export", *arguments.split()).error


def test_the_manuals_examples_run(cli):
    manual = (Path(__file__).parents[2] / "docs/exports.md").read_text("utf-8")
    commands = re.findall("^tailrex (.*)", manual, re.MULTILINE)
    assert {cli(*shlex.split(command, comments=True)).error for command in commands} == {None}
    exec(re.search("```python\n(.*?)```", manual, re.DOTALL)[1], {})
