import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tailrex.cli import build_app
from tailrex.corpus import text as text_module
from tailrex.corpus.discovery import Discoverer
from tailrex.errors import InputError
from tailrex.formats.documents import read_documents
from tests.corpus.tables import documents, entities, triples
from tests.marked import bags_of, row

KNOWN = entities(
    {"id": "oslo", "name": "Oslo", "types": ["location"]},
    {"id": "ada", "name": "Ada Byron", "types": ["person"]},
    {"id": "acme", "name": "Acme"},
    {"id": "bank", "name": "Bank of Quuxland"},
)


def record(text, *tags):
    """Each tag is a name, its type and perhaps an id. They are looked for in order."""
    spans, end = [], 0
    for name, *rest in tags:
        start = text.index(name, end)
        end = start + len(name)
        spans.append({"start": start, "end": end, "text": name, **dict(zip(("label", "id"), rest, strict=False))})
    return {"text": text, "ents": spans}


def mentions(found):
    """Each id that is in a pair, and what it marks."""
    rows = found.candidates.to_instances().to_pylist()
    return {(row["head"], row["text"][row["head_start"] : row["head_end"]]) for row in rows}


@pytest.fixture
def scan(tmp_path):
    def scan(*records, **options):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
        return Discoverer(KNOWN, triples())(read_documents(tmp_path / "in.jsonl", mentions=True), **options)

    return scan


def test_a_known_name_keeps_its_id_and_a_new_one_gets_an_id_and_types(scan):
    found = scan(record("Zed Quux met Ada Byron in Oslo.", ("Zed Quux", "PER"), ("Ada Byron", "ORG")))
    assert mentions(found) == {("new:Zed Quux", "Zed Quux"), ("ada", "Ada Byron"), ("oslo", "Oslo")}
    types = {row["head"]: row["head_types"] for row in found.candidates.pairs.to_pylist()}
    assert (types["new:Zed Quux"], types["ada"]) == (["PER", "person"], ["person"])
    assert found.new.to_pylist() == ["new:Zed Quux"]


@pytest.mark.parametrize("surname", [[], [("Quux", "PER")], [("Quux", "ORG")]])
def test_a_later_surname_is_the_new_person_within_its_document(scan, surname):
    found = scan(record("Zed Quux sang. Then Quux left Oslo.", ("Zed Quux", "PER"), *surname), record("Quux ran Acme."))
    assert mentions(found) == {("new:Zed Quux", "Quux"), ("oslo", "Oslo")}


@pytest.mark.parametrize(
    ("text", "tags", "expected"),
    [
        ("Byron saw Oslo.", [("Byron", "PER", "ada")], ("ada", "Byron")),
        ("Acme saw Oslo.", [("Acme", "ORG", 7)], ("7", "Acme")),
        ("Ada Byron sang. Byron saw Oslo.", [("Ada Byron", "PER"), ("Byron", "PER", "Q1")], ("Q1", "Byron")),
        ("Ada Byron sang. Byron saw Oslo.", [("Ada Byron", "PER"), ("Byron", "PER")], ("ada", "Byron")),
        ("Zed Quux sang. Oslo is in Quux.", [("Zed Quux", "PER"), ("Quux", "LOC")], ("new:Quux", "Quux")),
        ("Oslo has the Acme Inc.'s shop.", [("the Acme Inc.'s", "ORG")], ("acme", "Acme")),
        ("Oslo has the Acme Theatre.", [(" Acme Theatre", "FAC")], ("new:Acme Theatre", "Acme Theatre")),
        ("Oslo has the Acme Theatre.", [("Acme", "ORG")], ("acme", "Acme")),
        ("Oslo has the Bank of Quuxland.", [("Quuxland", "LOC")], ("bank", "Bank of Quuxland")),
        (" \n🙂 É.\r\n北京大学 is Oslo's.", [("北京大学", "ORG")], ("new:北京大学", "北京大学")),
        ("Oslo has Rene\u0301\nFoo.", [("Rene\u0301\nFoo", "PER")], ("new:René Foo", "Rene\u0301\nFoo")),
    ],
)
def test_which_entity_a_span_is(scan, monkeypatch, text, tags, expected):
    monkeypatch.setattr(text_module, "BATCH_BYTES", 30)
    assert mentions(scan(record("Å. " * 20), record("Ø."), record(text, *tags))) == {expected, ("oslo", "Oslo")}


def test_a_new_name_counts_only_where_it_is_tagged(scan):
    assert not mentions(scan(record("Apple grew.", ("Apple", "ORG")), record("Oslo likes Apple.")))


def test_dates_and_numbers_are_counted_and_taken_on_request(scan, caplog):
    caplog.set_level("INFO")
    given = record("Zed saw 300 in Oslo last May.", ("Zed", "PER"), ("300", "MISC"), ("last May", "DATE"))
    assert scan(given).new.to_pylist() == ["new:Zed"]
    assert "a date or a number: 2" in caplog.text
    assert scan(given, ner_types="date, org").new.to_pylist() == ["new:last May"]


@pytest.mark.parametrize(
    "spans",
    [
        {"spans": [[1, 4, "PER"]]},
        {"entities": [{"start_char": 1.0, "end_char": "4", "type": "PER", "kb_id": ""}]},
        {"mentions": [{"start": 1, "end": 4, "entity_group": "PER", "word": "zed", "id": None}]},
    ],
)
def test_the_usual_shapes(scan, spans):
    assert ("new:Zed", "Zed") in mentions(scan({"text": " Zed saw Oslo."} | spans))


def test_parquet(tmp_path):
    rows = [record("Zed saw Oslo.", ("Zed", "PER")), {"text": "Acme left Oslo.", "ents": None}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet")
    found = Discoverer(KNOWN, triples())(read_documents(tmp_path / "in.parquet", mentions=True))
    assert {entity for entity, _ in mentions(found)} == {"new:Zed", "oslo", "acme"}


def test_spans_that_cut_words_are_counted(scan, caplog):
    scan({"text": "Zed saw Oslo.", "spans": [[0, 2], [8, 12]]}, {"text": "北京大学位于北京", "spans": [[0, 4]]})
    assert "with the end excluded: 1 (first at line 1)" in caplog.text


def test_records_under_a_stray_line_are_not_taken_for_csv(tmp_path):
    (tmp_path / "in.jsonl").write_text("# export\n" + json.dumps({"id": "a"} | record("Zed saw Oslo.")))
    with pytest.raises(InputError, match="line 1: this is not JSON"):
        list(read_documents(tmp_path / "in.jsonl"))


def test_a_field_of_that_name_without_spans_is_counted(scan, caplog):
    found = scan({"text": "Acme left Oslo.", "entities": ["Acme"]}, {"text": "Hi.", "entities": {"urls": []}})
    assert found.new is None and len(mentions(found)) == 2
    assert "no list of spans: 2 (first at line 1)" in caplog.text


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ({"start": 0, "end": 2, "text": "Åda Byron"}, "fit as token indices"),
        ({"start": 0, "end": 8, "text": "Åda Byron"}, "fit as an included end"),
        ({"start": 18, "end": 22, "text": "Acme"}, "as UTF-8 bytes"),
        ({"start": 0, "end": 3, "text": "Zed"}, "of 'Zed' marks 'Åda'"),
        ([-1, 3], "outside"),
        ([5, 2], "reversed"),
        ({"start": 0.5, "end": 3}, "whole numbers"),
        ({"name": "Acme"}, "whole numbers"),
        (3, "whole numbers"),
    ],
)
def test_a_bad_span_stops_even_a_folder(tmp_path, span, message):
    (tmp_path / "a.txt").write_text("Fine.")
    (tmp_path / "b.jsonl").write_text("\n" + json.dumps({"text": "Åda Byron joined Acme", "spans": [span]}))
    with pytest.raises(InputError, match=f"b.jsonl, line 2: .*{message}"):
        list(read_documents(tmp_path, mentions=True))
    assert len(next(read_documents(tmp_path))) == 2


def test_a_spacy_pipeline_tags_a_text_beyond_its_own_limit(ruler, scan, monkeypatch):
    import spacy

    pipeline = spacy.load(ruler)
    pipeline.max_length = 5000
    monkeypatch.setattr(spacy, "load", {"mine": pipeline}.get)
    own = record("Zed Quux saw Acme and Yan.", ("Yan", "PER"))
    found = scan(record("Ås grew. " * 2000 + "Zed Quux left Oslo in 1990."), own, ner="spacy:mine")
    heads = {(row["head"], row["tail"]) for row in found.candidates.pairs.to_pylist() if row["head"].startswith("new")}
    assert heads == {("new:Zed Quux", "oslo"), ("new:Yan", "acme")}


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    """A BERT without layers, whose word vectors are its tags, and which reads 16 tokens at a time."""
    import torch
    from transformers import BertConfig, BertForTokenClassification, BertTokenizerFast

    folder = tmp_path_factory.mktemp("classifier")
    words = {"[PAD]": 0, "[UNK]": 0, "[CLS]": 0, "[SEP]": 0, "[MASK]": 0, "Zed": 1, "Qu": 2, "##ux": 0}
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast.from_pretrained(folder, do_lower_case=False).save_pretrained(folder)
    sizes = {"hidden_size": 3, "num_hidden_layers": 0, "num_attention_heads": 1, "max_position_embeddings": 18}
    model = BertForTokenClassification(BertConfig(vocab_size=8, id2label={0: "O", 1: "B-PER", 2: "I-PER"}, **sizes))
    model.bert.embeddings.word_embeddings.weight.data = torch.eye(3)[list(words.values())]
    model.classifier.weight.data = torch.eye(3)
    model.save_pretrained(folder)
    return folder


def test_a_hugging_face_model_tags_whole_words_beyond_its_window(classifier):
    found = Discoverer(KNOWN, triples())(documents("Ås grew. " * 250 + "Zed Quux left Oslo.", " "), classifier)
    assert mentions(found) == {("new:Zed Quux", "Zed Quux"), ("oslo", "Oslo")}


def test_a_tagger_that_cannot_be_used_is_named(transformer, tmp_path, monkeypatch):
    for name, cause in (("spacy:absent", "spacy download"), (tmp_path, "spacy:NAME"), (transformer, "not trained")):
        with pytest.raises(InputError, match=cause):
            Discoverer(KNOWN, triples())([], name)
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(InputError, match=r"tailrex\[spacy\]"):
        Discoverer(KNOWN, triples())([], "spacy:x")


def test_no_tagger_library_is_imported_unasked():
    script = "import sys, tailrex.corpus.discovery; print({'torch', 'spacy', 'transformers'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.fixture(scope="module")
def ruler(tmp_path_factory):
    import spacy

    pipeline, folder = spacy.blank("en"), tmp_path_factory.mktemp("ruler")
    tags = {"Zed Quux": "PERSON", "1990": "DATE"}
    pipeline.add_pipe("entity_ruler").add_patterns([{"pattern": name, "label": tag} for name, tag in tags.items()])
    pipeline.to_disk(folder)
    return folder


def test_extract_marks_the_new_entities_of_its_facts(ruler, fit, materials, tmp_path, monkeypatch):
    towns = [f"Town{letter}" for letter in "abcdefgh"]
    rows = [row(f"[Kari {town}son] was born in {{{town}}}.", "born_in") for town in towns]
    bags = bags_of([*rows, *(f"{{Kari {town}son}} was born in [{town}]." for town in towns)])
    model = fit("pcnn-att", 40, type(materials)(bags, bags.select(np.arange(0)), entities=entities(*towns)))
    text = "Zed Quux was born in Towna."
    assert not len(model.extract(text))
    [fact] = model.extract(text, ner=f"spacy:{ruler}").to_pylist()
    assert [fact[key] for key in ("head", "tail", "head_is_new", "tail_is_new")] == [
        "new:Zed Quux",
        "Towna",
        True,
        False,
    ]

    monkeypatch.chdir(tmp_path)
    model.save("model")
    (tmp_path / "plain.txt").write_text(text)
    (tmp_path / "tagged.jsonl").write_text(json.dumps(record(text, ("Zed Quux", "PERSON"))))
    for corpus in (["plain.txt", "--ner", str(ruler), "--ner-types", "PERSON"], ["tagged.jsonl"]):
        build_app()(["extract", "model", "--out", "out.jsonl", "--corpus", *corpus], standalone_mode=False)
        assert json.loads((tmp_path / "out.jsonl").read_bytes()) | {"evidence": 0} == fact | {"evidence": 0}
