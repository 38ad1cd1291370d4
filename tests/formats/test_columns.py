"""Which columns are taken, and lists and objects in their cells."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from tailrex import InputError
from tailrex.formats.documents import read_documents
from tailrex.formats.graph import read_entities, read_graph
from tailrex.formats.labelled import read_instances
from tests.formats.test_graph import rows

SENTENCE = "Kari was born in Oslo."


@pytest.fixture(params=["csv", "jsonl"])
def table(request, write):
    """The same table, from CSV text, as cells and as records."""
    return lambda text: write(
        text if request.param == "csv" else list(csv.DictReader(io.StringIO(text))), f"table.{request.param}"
    )


def texts(path):
    return [row for batch in read_documents(path) for row in rows(batch)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"document,sentence\nreport 7.pdf,{SENTENCE}\n", "report 7.pdf"),
        (f"article,paragraph\nThe life of a Norwegian painter,{SENTENCE}\n", "The life of a Norwegian painter"),
        (f"document,sentence\nThe annual report of 2020,{SENTENCE}\n", "The annual report of 2020"),
        (f"id,document,sentence\na,{SENTENCE},3\n", "a"),
        (f"id,content,body\na,text/html,{SENTENCE}\n", "a"),
        (f"document,snippet\nd1,{SENTENCE}\n", "d1"),
        (f"id,abstract,text\na,She paints a lot in the north.,{SENTENCE}\n", "a"),
    ],
)
def test_the_text_is_the_column_that_holds_prose(table, content, expected):
    assert texts(table(content)) == [(expected, SENTENCE)]


@pytest.mark.parametrize(
    "content",
    [
        "entity1,relation,entity2,source\na,r,b,news\n",
        "entity_a,relation,entity_b,source\na,r,b,news\n",
        "id,relation,target,source\n1,r,b,a\n",
        "source,subj,rel,obj\nnews,a,r,b\n",
        "source_id,head,relation,tail\n7,a,r,b\n",
        "subject,predicate,object,from,to\na,r,b,1990,1995\n",
        "Source,Target,Type,Label\na,b,Directed,r\n",
        "source,target,label,type\na,b,1,r\n",
        "head_id,tail_id,head,relation,tail\n,,a,r,b\n",
    ],
)
def test_the_ends_of_a_fact_belong_together(table, content):
    assert rows(read_graph(table(content), None)[0]) == [("a", "r", "b")]


def test_a_graph_loses_its_rejected_rows_however_they_are_typed(table, caplog):
    path = table("head,relation,tail,decision\na,r,b,Reject.\nc,r,d,unsure\ne,r,f,\n")
    assert rows(read_graph(path, None)[0]) == [("c", "r", "d"), ("e", "r", "f")]
    assert "neither accept nor reject: 1" in caplog.text


def test_a_graph_with_ids_and_names_names_its_entities(table):
    triples, entities = read_graph(table("head,head_id,relation,tail,tail_id\nKari,1,r,Oslo,2\n,3,r,Oslo,2\n"), None)
    assert rows(triples) == [("1", "r", "2"), ("3", "r", "2")]
    assert [row[:2] for row in rows(entities)] == [("1", "Kari"), ("2", "Oslo"), ("3", "3")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("entity,label\nAda Byron,PERSON\nOslo,GPE\n", ("Ada Byron", "Ada Byron", [], ["PERSON"])),
        ("entity,label\nOslo,harbour\nKiel,harbour\n", ("Oslo", "Oslo", [], ["harbour"])),
        ("entity,label\nQ585,Oslo\nQ20,Norway\n", ("Q585", "Oslo", [], [])),
        ("entity,label\nAda Byron,Lady Byron\n", ("Ada Byron", "Lady Byron", [], [])),
        ("id,entity,label\n1,Oslo,LOC\n", ("1", "Oslo", [], ["LOC"])),
        ("text,label\nOslo,GPE\n", ("Oslo", "Oslo", [], ["GPE"])),
        ("item,itemLabel\nQ585,Oslo\n", ("Q585", "Oslo", [], [])),
        ("id,label\n1,Paris\n2,Paris\n", ("1", "Paris", [], [])),
        ("id:ID,name,:LABEL\ne1,Oslo,Entity\n", ("e1", "Oslo", [], [])),
        ("cityId:ID(City),name:string,:LABEL\ne1,Oslo,City;Port\n", ("e1", "Oslo", [], ["City", "Port"])),
    ],
)
def test_a_label_is_a_name_or_a_type(table, content, expected):
    assert rows(read_entities(table(content)))[0] == expected


def facts(path):
    return rows(read_graph(path, None)[0])


def entities(path):
    return rows(read_entities(path))


@pytest.mark.parametrize(
    ("read", "content", "choice", "expected"),
    [
        (texts, f"id,text (en),text (no)\na,{SENTENCE},Kari bor i Oslo.\n", "text=text (en)", ("a", SENTENCE)),
        (texts, f"id,abstract,passage\na,{SENTENCE},She paints a lot.\n", "text=abstract", ("a", SENTENCE)),
        (texts, "id,document\na,b.pdf\n", "text=document", ("a", "b.pdf")),
        (facts, "relation,entity2,source\nr,b,a\n", "head=source", ("a", "r", "b")),
        (facts, "drug,relation,target,source\na,r,b,DrugBank\n", "head=drug", ("a", "r", "b")),
        (entities, "town,label\nOslo,GPE\n", "id=town", ("Oslo", "Oslo", [], ["GPE"])),
        (facts, "from,to,subject,type\na,b,Lunch,r\n", "head=from", ("a", "r", "b")),
        (facts, "source,target,label,type\na,b,since May,r\n", "relation=type", ("a", "r", "b")),
        (facts, "who,whom,relation\na,b,r\n", "head=who,tail=whom", ("a", "r", "b")),
        (entities, "entity,label\nOslo,harbour\n", "types=label", ("Oslo", "Oslo", [], ["harbour"])),
        (entities, "entity,label\nOslo,Kristiania\n", "name=label", ("Oslo", "Kristiania", [], [])),
    ],
)
def test_a_doubt_is_refused_until_the_user_chooses(table, read, content, choice, expected):
    path = table(content)
    with pytest.raises(InputError, match=rf'as in --\w+ "{path.name}@\w+='):
        read(path)
    assert read(f"{path}@{choice}") == [expected]


def test_a_header_that_names_only_the_relation_is_no_fact(write):
    assert facts(write("who,relation,whom\na,r,b\n")) == [("a", "r", "b")]


def test_a_wrong_choice_is_named(table):
    path = table("head,relation,tail\na,r,b\n")
    with pytest.raises(InputError, match="no column 'text' to choose"):
        facts(f"{path}@text=head")
    with pytest.raises(InputError, match="no column for head"):
        facts(f"{path}@head=typo")


def test_the_columns_are_said_once_for_a_folder(write, caplog):
    first, _ = (write(f"document,one,two\nd,{SENTENCE},Not this one.\n", f"texts/{name}.csv") for name in "ab")
    with caplog.at_level("INFO", "tailrex"):
        assert [text for _, text in texts(f"{first.parent}@text=one")] == [SENTENCE] * 2
        facts(write("entity1,relation,entity2\na,r,b\n"))
    assert [message.partition(": ")[2] for message in caplog.messages] == [
        "took the columns text='one'",
        "took the columns head='entity1', relation, tail='entity2'",
    ]


def test_records_may_name_a_field_in_several_ways(write):
    records = [{"id": "a", "text": SENTENCE}, {"url": "b", "content": SENTENCE}]
    assert texts(write(records, "a.jsonl")) == [("a", SENTENCE), ("b", SENTENCE)]


NAMES = ["Paris, Texas", "O'Hare|x"]


@pytest.mark.parametrize(
    "cell",
    [
        NAMES,
        tuple(NAMES),
        np.array(NAMES),
        repr(np.array(NAMES)),
        [np.str_(name) for name in NAMES],
        [*NAMES, float("nan")],
        json.dumps(NAMES),
        [{"language": "en", "value": name} for name in NAMES],
        json.dumps({"de": NAMES[1], "en": NAMES[0]}),
    ],
)
def test_lists_as_pandas_writes_them(tmp_path, cell):
    frame = pd.DataFrame({"id": ["a", "b"], "name": ["A", ["B", "Bee"]], "aliases": [cell, []], "types": [["x"], None]})
    frame.to_csv(tmp_path / "entities.csv")
    assert entities(tmp_path / "entities.csv") == [("a", "A", NAMES, ["x"]), ("b", "B", ["Bee"], [])]


def test_lists_and_objects_in_a_graph(write, caplog):
    records = [
        {"head": {"id": "Q1", "name": "Kari"}, "relation": {"label": "in"}, "tail": ["Oslo", "Norway"]},
        {"head": {"type": "uri", "value": "x"}, "relation": ["in"], "tail": "Oslo"},
        {"head": {"first": "a", "last": "b"}, "relation": "in", "tail": []},
    ]
    pd.DataFrame(records).to_csv(path := write("", "kg.tsv"), sep="\t", index=False)
    for given in (write(records), path):
        triples, named = read_graph(given, None)
        assert rows(triples) == [("Q1", "in", "Oslo"), ("Q1", "in", "Norway"), ("x", "in", "Oslo")]
        assert rows(named)[0] == ("Q1", "Kari", [], [])
    assert caplog.text.count("left out as head, objects with no name, text or id: 1") == 2
    with pytest.raises(InputError, match="line 2: several cells"):
        facts(write("head\trelation\ttail\n['a', 'b']\tr\t['c', 'd']\n"))
    with pytest.raises(InputError, match="line 2: the id is a list of 2"):
        entities(write("id\tname\n['a', 'b']\tA\n"))


@pytest.mark.parametrize("name", ["[REC]", "[18F]FDG", "(500) Days", "{x}", "['s", "('Til) Dawn", "[3H] and [14C]"])
def test_a_name_in_brackets_is_no_list(write, name):
    assert facts(write(f"head\trelation\ttail\n{name}\tr\tb\n")) == [(name, "r", "b")]
    assert entities(write(f"id\tname\taliases\na\tA\t{name}\n")) == [("a", "A", [name], [])]


def test_a_text_that_comes_in_pieces(write, table):
    pieces = [SENTENCE, "She paints."]
    assert texts(table(f'id,text\na,"{pieces}"\n')) == [("a", "\n".join(pieces))]
    assert texts(write([{"id": {"$oid": "a"}, "text": SENTENCE.split()}], "a.jsonl")) == [("a", SENTENCE)]


def test_labelled_rows_follow_the_same_rules(table):
    path = table(f"sentence,text,head,tail,relation,head_types\n1,{SENTENCE},Kari,Oslo,r,\"['a', 'b']\"\n")
    (row,) = read_instances(path).to_pylist()
    assert (row["text"], row["head_types"]) == (SENTENCE, ["a", "b"])
