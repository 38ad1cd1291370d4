import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tailrex import InputError
from tailrex.facts import provenance
from tailrex.facts.provenance import Provenance
from tailrex.facts.ranking import Facts
from tailrex.formats import source
from tailrex.workflows.export import export

SENTENCE = "Kari lives in Oslo."


def cited(corpus, folder=None):
    """A fact for each place where the corpus has `SENTENCE`."""
    origins, rows = Provenance(folder), []
    for document in pa.concat_tables(origins.read(corpus)).to_pylist():
        start = -1
        while (start := document["text"].find(SENTENCE, start + 1)) >= 0:
            spans = {"head_span": [0, 4], "tail_span": [14, 18], "score": 0.9}
            evidence = [{"document": document["id"], "text": SENTENCE, **spans, "start": start}]
            rows.append({"head": "Kari", "relation": "lives_in", "tail": "Oslo", "score": 0.9, "evidence": evidence})
    table = pa.Table.from_pylist(rows)
    facts = origins.cite(Facts(table, table[:0], 0))
    assert facts.suggested.schema == facts.supported.schema
    return facts.supported


def origins(facts, *names):
    return [tuple(each[name] for name in names) for evidence in facts["evidence"].to_pylist() for each in evidence]


def records(path, *rows):
    path.write_text("".join(json.dumps({"text": SENTENCE} | row) + "\n" for row in rows))
    return path


def test_records_that_share_an_id_keep_their_own_fields(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "tailrex")
    monkeypatch.setattr(provenance, "_ROWS_AT_ONCE", 2)
    rows = [
        {"id": "a", "url": "https://a.example/1", "html": "x" * 2000, "vector": [0.5] * 384},
        {"id": "a", "text": f" 🙂 {SENTENCE}", "meta": {"year": 2020, "tags": ["x", "y"]}},
        {"id": "b\x1f0:1"},
    ]
    facts = cited(records(tmp_path / "a.jsonl", *rows), tmp_path)
    nothing = dict.fromkeys(("url", "meta.year", "meta.tags"))
    assert origins(facts, "document", "start", "fields") == [
        ("a", 0, nothing | {"url": "https://a.example/1"}),
        ("a", 3, nothing | {"meta.year": "2020", "meta.tags": "x|y"}),
        ("b\x1f0:1", 0, nothing),
    ]
    assert "2, such as 'html'" in caplog.text


def test_the_number_of_fields_is_limited(tmp_path):
    facts = cited(records(tmp_path / "a.jsonl", *({f"key{number}": 1} for number in range(60))))
    assert len(origins(facts, "fields")[0][0]) == provenance.MAX_FIELDS


def test_a_corpus_that_tells_nothing_adds_nothing(tmp_path):
    [[evidence]] = cited(records(tmp_path / "a.jsonl", {"id": 1}))["evidence"].to_pylist()
    assert (evidence["document"], evidence.keys() & {"page", "section", "fields"}) == ("1", set())


def test_offsets_count_in_the_whole_of_a_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 200)
    text = f"\n  Åse sails. {SENTENCE}  \n\nShe likes it\n  there.\n" * 30
    (tmp_path / "a.txt").write_text(text, "utf-8")
    expected = [("a.txt", start) for start in range(len(text)) if text.startswith(SENTENCE, start)]
    assert origins(cited(tmp_path / "a.txt"), "document", "start") == expected


@pytest.fixture
def mixed(tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    (corpus / "a.md").write_text(f"{SENTENCE}\n\n# One\n\nNothing.\n\n# Two\n\n{SENTENCE}")
    (corpus / "b.csv").write_text(f"title,text,date\n=Lives,{SENTENCE},May 2020\n")
    return cited(corpus)


def test_sections_and_columns(mixed):
    nothing = {"title": None, "date": None}
    assert origins(mixed, "document", "section", "fields") == [
        ("a.md", None, nothing),
        ("a.md", "Two", nothing),
        ("=Lives", None, {"title": "=Lives", "date": "May 2020"}),
    ]


def test_every_export_has_them(mixed, tmp_path):
    for name in ("facts.csv", "facts.parquet", "facts.jsonl", "facts.nt"):
        export(mixed, tmp_path / name)
    export(mixed, tmp_path / "neo4j", format="neo4j")
    assert pq.read_table(tmp_path / "facts.parquet")["evidence"].to_pylist() == mixed["evidence"].to_pylist()
    rows = csv.DictReader((tmp_path / "facts.csv").read_text("utf-8-sig").splitlines())
    cells = [(row["starts"], row["sections"], row["fields.title"]) for row in rows]
    assert cells == [("0", "", ""), ("37", "Two", ""), ("0", "", "'=Lives")]
    for name in ("facts.jsonl", "facts.nt", "neo4j/relationships.csv"):
        assert all(word in (tmp_path / name).read_text("utf-8") for word in ("May 2020", "Two", "37"))


def test_fields_that_are_no_object_are_refused(mixed, tmp_path):
    fact = mixed.to_pylist()[0]
    fact["evidence"][0]["fields"] = "url"
    with pytest.raises(InputError, match=r"line 1: .*fields must be an object"):
        export(records(tmp_path / "facts.jsonl", fact), tmp_path / "facts.csv")
