import json
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tailrex.data.tables import COOCCURRENCE, ENTITIES, TRIPLES
from tailrex.errors import InputError
from tailrex.formats.cooccurrence import read_cooccurrence, write_cooccurrence
from tailrex.formats.graph import read_entities, read_graph
from tailrex.formats.relations import read_relations

FACTS = [("007", "NA", "nan"), ("Paris, Texas", "位于", "null")]
TURTLE = """@prefix e: <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
e:m skos:altLabel "Minga"@de ; rdfs:label "Munich"@en-GB, "München"@de ; a e:City ; e:in e:Upper_Bavaria ; e:size 310 .
"""


def rows(table):
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize(
    "content",
    [
        "head\trelation\ttail\n007\tNA\tnan\nParis, Texas\t位于\tnull\n007\tNA\tnan\n",
        "007\tNA\tnan\nParis,\xa0Texas\t位于\tnull",
        '\ufeffObject,Subject,Note,Predicate\r\nnan,007,,NA\r\n,,,\r\nnull,"Paris, Texas",x,位于\r\n',
        "sep=;\nOur facts;;\n\nSource;Relation;Target\n 007 ; NA ;nan\n# a remark\nParis, Texas;位于;null\nTotal;;\n",
        [dict(zip(["subject", "predicate", "object"], fact, strict=True)) for fact in FACTS],
    ],
)
def test_tables_as_people_save_them(write, content):
    triples, entities = read_graph(write(content), None)
    assert (triples.schema, entities.schema, rows(triples)) == (TRIPLES, ENTITIES, FACTS)
    assert entities["name"].to_pylist() == ["007", "Paris, Texas", "nan", "null"]


def test_spreadsheets_and_parquet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["Facts"], [], ["Head", "Relation", "Tail"], *FACTS, [1984, "by", "Orwell"], [None, "in", "UK"]]:
        sheet.append(row)
    sheet.merge_cells("A6:A7")
    book.save(tmp_path / "kg.xlsx")
    triples, _ = read_graph(tmp_path / "kg.xlsx", None)
    assert rows(triples) == [*FACTS, ("1984", "by", "Orwell"), ("1984", "in", "UK")]
    pq.write_table(triples, tmp_path / "kg.parquet")
    assert read_graph(tmp_path / "kg.parquet", None)[0].equals(triples)


def test_quotes_in_a_tsv_file(write):
    unquoted = 'head\trelation\ttail\n"Weird Al" Y\tr\tb\n"Open\tr\tb\nc\tr\t12"\n'
    assert read_graph(write(unquoted), None)[0]["head"].to_pylist() == ['"Weird Al" Y', '"Open', "c"]
    assert rows(read_graph(write('head\trelation\ttail\n"""Al"" Y"\tr\tb\n'), None)[0]) == [('"Al" Y', "r", "b")]


def test_what_was_assumed_or_left_out_is_said(write, caplog):
    _, entities = read_graph(write("a\tr\tb\nc\t\td\n"), write("id,name\na,Ada\n", "entities.csv"))
    assert rows(entities) == [("a", "Ada", [], [])]
    for said in ("taken as head, relation, tail", "empty relation: 1 (first at line 2)", "lacks 1 of the graph's 2"):
        assert said in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("head,relation,tail\na,r,b\nParis, Texas,r,b\n", "line 3: this row has 4 cells"),
        ("head\trelation\ttail\na\tr\n", "line 2: this row has 2 cells"),
        ('head,relation,tail\n"a,r,b\nc,r,d\n', "line 2: the quotes"),
        ("head_type,tail_type,relation,index\nperson,city,born,1\n", "no column for head and tail"),
        ("head,relation,answer\na,r,b\n", "no column for tail"),
        ("head,relation,tail\n,r,b\n", "empty head"),
        ("".join(f"a{n},b{n},r\n" for n in range(9)), "third column looks like the relation"),
        ("head,relation,tail\n北京,位于,中国\n".encode("gbk"), "line 2: this is not UTF-8"),
        ("@prefix e: <http://example.org/> .\ne:a e:b .\n", "line 2: this is not Turtle"),
    ],
)
def test_ambiguous_or_broken_graphs_name_the_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        read_graph(write(content), None)


@pytest.mark.parametrize("header", ["ID,Name,Types", "qid,label,description", "name,types,description"])
def test_a_table_of_entities_is_not_taken_for_a_graph(write, header):
    with pytest.raises(InputError, match="Give it as --entities"):
        read_graph(write(f"{header}\nQ1,Oslo,city\nQ2,Norway,country\n"), None)
    assert len(read_graph(write("key,type,tool\nQ1,in,Q2\n"), None)[0]) == 2


def test_rdf_labels_types_and_language(write, caplog):
    triples, entities = read_graph(write(TURTLE), None)
    assert rows(triples) == [tuple(f"http://example.org/{name}" for name in ("m", "in", "Upper_Bavaria"))]
    assert [row[1:] for row in rows(entities)] == [("Munich", [], ["City"]), ("Upper Bavaria", [], [])]
    assert "literal, such as a date: 1" in caplog.text
    assert rows(read_graph(f"{write(TURTLE)}@de", None)[1])[0][1:3] == ("München", ["Minga"])
    with pytest.raises(InputError, match="Choose one of: de, en-gb"):
        read_graph(f"{write(TURTLE)}@fr", None)
    assert rows(read_graph(write("<a:x> <a:r> <a:y> .\n"), None)[0]) == [("a:x", "a:r", "a:y")]


def test_a_language_follows_the_path_of_an_rdf_file(write):
    labels, table = write(TURTLE, "labels.ttl"), write("a\tr\tb\n", "kg.tsv")
    for kg, entities in ((table, f"{labels}@de-AT"), (f"{labels}@de", labels), (f"{labels}@en", f"{labels}@de")):
        assert read_graph(kg, entities)[1]["name"][0].as_py() == "München"
    assert read_graph(write(TURTLE, "dump@de"), None)[1]["name"][0].as_py() == "Munich"
    with pytest.raises(InputError, match="Leave out @de"):
        read_graph(f"{table}@de", None)


def test_a_missing_extra_is_named(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoxigraph", None)
    with pytest.raises(InputError, match=r"tailrex\[rdf\]"):
        read_graph(write(TURTLE), None)


def test_entities(write):
    table = 'Name,ID,Type,Aliases\nOslo,1,"city, place","Kristiania|Oslo, Norway"\nOSL,1,city,\nAda,2,,\n'
    expected = [("1", "Oslo", ["Kristiania", "Oslo, Norway", "OSL"], ["city", "place"]), ("2", "Ada", [], [])]
    assert rows(read_entities(write(table))) == expected
    assert read_entities(write("1\tOslo\n2\tKey\n3\tAda\n"))["name"].to_pylist() == ["Oslo", "Key", "Ada"]
    types = write(json.dumps({"a": ["/person", "/person/artist"]}, indent=1), "types.json")
    assert rows(read_entities(types)) == [("a", None, [], ["/person", "/person/artist"])]
    assert read_graph(write("a\tr\tb\n"), types)[1]["name"].to_pylist() == ["a"]


@pytest.mark.parametrize(
    "content",
    [
        '{"born_in": 0, "NA": 1, "lives in": 2}',
        '{"no_relation": 1,\n"born_in": 2,\n"lives in": 7}',
        '{"0": "born_in", "1": "lives in"}',
        '{"born_in": ["born in", "where"], "lives in": ["home", "where"]}',
        "3\nNA 0\nborn_in 1\nlives in 2\n",
        '"born_in";"1"\n"lives in";"2"\n',
        "born_in\nlives in\n",
        "head_type,tail_type,relation,index\nNone,None,None,0\na,b,born_in,1\na,c,born_in,2\na,b,lives in,3\n",
        "Description,ID\nwhere,born_in\n,lives in\n",
    ],
)
def test_lists_of_relations(write, content):
    assert read_relations(write(content))["id"].to_pylist() == ["born_in", "lives in"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1, "b": 1}', "share the number 1"),
        ('{"a": 1, "a": 2}', "under both 1 and 2"),
        ("a 0\nb 1\nc x\n", "line 3"),
        ("id,parent\na,x\na,y\n", "listed twice"),
        ('{"NA": 0}', "no relation"),
    ],
)
def test_faulty_lists_of_relations(write, content, message):
    with pytest.raises(InputError, match=message):
        read_relations(write(content))


def test_cooccurrence_spells_ids_as_the_graph_does(write):
    assert rows(read_cooccurrence(write("head,tail,count\nAda\xa0Byron,Oslo,3\n"))) == [("Ada Byron", "Oslo", 3)]


def test_cooccurrence_sums_reversed_pairs_and_round_trips(write, tmp_path):
    assert rows(read_cooccurrence(write("head,tail,count\na,b,2\nb,a,3.0\na,c,1.2E+03\n"))) == [
        ("a", "b", 5),
        ("a", "c", 1200),
    ]
    with pytest.raises(InputError, match=r"line 2: the count '1\.200'"):
        read_cooccurrence(write("head,tail,count\na,b,1.200\n"))
    table = pa.table([['"Al" Y', "007"], ["a\tb", "NA"], [1, 2]], schema=COOCCURRENCE)
    write_cooccurrence(table, tmp_path / "counts.tsv.gz")
    assert read_cooccurrence(tmp_path / "counts.tsv.gz").equals(table)
