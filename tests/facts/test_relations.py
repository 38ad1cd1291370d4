import pyarrow as pa
import pytest

import tailrex
from tailrex.data.tables import ENTITIES, RELATIONS
from tailrex.facts.relations import relations_of
from tailrex.formats.relations import read_relations
from tests.corpus.tables import triples

TYPED = pa.Table.from_pylist(
    [{"id": f"{kind}{n}", "aliases": [], "types": [kind]} for kind in ("person", "town") for n in range(30)], ENTITIES
)


def graph(count=25):
    rows = []
    for n in range(count):
        one, other, town = f"person{n}", f"person{n + 1}", f"town{n}"
        rows += [
            (one, "wed", other),
            (other, "wed", one),
            (one, "born", town),
            (town, "bore", one),
            (one, "on", "1900"),
        ]
    return triples(*rows)


def test_the_graph_shows_types_symmetry_and_inverses():
    found = {each.id: each for each in relations_of(RELATIONS.empty_table(), graph(), TYPED)}
    assert [name for name in found if found[name].symmetric] == ["wed"]
    assert {name: each.inverse for name, each in found.items() if each.inverse} == {"born": "bore", "bore": "born"}
    assert "town" in found["born"].tail_types and not {"person", "time"} & set(found["born"].tail_types)
    assert not found["on"].tail_types


def test_a_few_facts_show_nothing():
    assert not any(each.symmetric or each.head_types for each in relations_of(RELATIONS.empty_table(), graph(3), TYPED))


def test_the_table_has_the_last_word(tmp_path, caplog):
    (file := tmp_path / "relations.tsv").write_text(
        "id\tparent\tTail types\tSymmetric\texamples\n"
        "family\t\t\t\t\n"
        "wed\tfamily\tperson; robot\tNo\t{Bø} wed [Ada].|Unmarked.|[Cy, Jr.] wed {Di}\n",
        "utf-8",
    )
    (wed,) = relations_of(read_relations(file), graph(), TYPED)
    assert (wed.symmetric, wed.tail_types, wed.parent) == (False, ("person", "robot"), "family")
    assert [(each.text, *(entity.name for entity in each.entities)) for each in wed.examples] == [
        ("Bø wed Ada.", "Ada", "Bø"),
        ("Cy, Jr. wed Di", "Cy, Jr.", "Di"),
    ]
    assert "not marked" in caplog.text
    file.write_text("id\tsymmetric\nwed\tmaybe\n")
    with pytest.raises(tailrex.InputError, match="line 2: symmetric is 'maybe'"):
        read_relations(file)
