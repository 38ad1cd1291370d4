import json
import random

import pytest

from tailrex.corpus import text as text_module
from tailrex.corpus.scan import scan_corpus
from tailrex.corpus.scanner import MAX_MENTIONS
from tailrex.corpus.sentences import MAX_SENTENCE
from tailrex.data.tables import PAIRS, SPAN_COLUMNS
from tests.corpus.tables import documents, entities


def instances(texts, *names):
    return scan_corpus(documents(*texts), entities(*names)).candidates().to_instances().to_pylist()


def spans(text, head, tail):
    rows = instances([text], head, tail)
    return [tuple(row[column] for column in SPAN_COLUMNS) for row in rows if row["head"] == head]


def test_one_name_inside_the_other():
    assert spans("Leeds United play in Leeds", "Leeds United", "Leeds") == [(0, 12, 21, 26)]
    assert spans("Leeds United won", "Leeds United", "Leeds") == []


def test_the_closest_mentions_are_marked():
    assert spans("Oslo grew fast, and years later Kari was born in Oslo", "Kari", "Oslo") == [(32, 36, 49, 53)]


def test_chinese_needs_no_spaces():
    assert spans("北京大学位于北京。", "北京大学", "北京") == [(0, 4, 6, 8)]


def test_pairs_do_not_cross_sentences_lines_or_documents():
    assert instances(["Kari left. Oslo slept.", "Kari\nOslo", "Kari", "Oslo"], "Kari", "Oslo") == []


@pytest.mark.parametrize("name", ["Panic! at the Disco", "Yahoo!", "Who? Me"])
def test_a_sentence_does_not_end_inside_a_name(name):
    text = f"They say {name} played in Oslo."
    assert {row["text"] for row in instances([text], name, "Oslo")} == {text}


def test_a_repeated_sentence_counts_once_and_keeps_its_first_document():
    corpus = documents("Nothing here.", "Kari saw Oslo. Kari saw Oslo.", "Kari saw Oslo. Oslo saw Kari.")
    scan = scan_corpus(corpus, entities({"id": "k", "name": "Kari", "types": ["person"]}, "Oslo"))
    rows = scan.candidates().to_instances().to_pylist()
    assert [(row["head"], row["head_types"], row["document"]) for row in rows] == [
        ("k", ["person"], "d1"),
        ("k", ["person"], "d2"),
        ("Oslo", [], "d1"),
        ("Oslo", [], "d2"),
    ]
    assert scan.cooccurrence().to_pylist() == [{"head": "k", "tail": "Oslo", "count": 2}]
    assert (len(scan.sentences), scan.summary["repeated_instances"]) == (5, 2)


@pytest.mark.parametrize("corpus", [[], documents(""), documents("Kari sat.")])
@pytest.mark.parametrize("rows", [(), ("Kari",), ({"id": "x", "name": None, "aliases": None, "types": None},)])
def test_nothing_to_pair_gives_empty_results(corpus, rows):
    scan = scan_corpus(corpus, entities(*rows))
    assert len(scan.candidates().to_instances()) == len(scan.cooccurrence()) == 0
    assert scan.candidates().pairs.schema == PAIRS
    assert json.loads(json.dumps(scan.summary))["pairs"] == 0


def test_a_long_sentence_is_cut_and_keeps_its_pair():
    scan = scan_corpus(documents("filler " * 600 + "Kari lives in Oslo"), entities("Kari", "Oslo"))
    assert max(map(len, scan.sentences.to_pylist())) <= MAX_SENTENCE
    assert (scan.summary["long_sentences_cut"], scan.summary["pairs"]) == (1, 1)


def test_a_crowded_sentence_is_dropped_and_counted():
    names = [f"N{number}x" for number in range(MAX_MENTIONS + 1)]
    summary = scan_corpus(documents(", ".join(names), ", ".join(names[1:])), entities(*names)).summary
    assert summary["crowded_sentences_dropped"] == 1
    assert summary["pairs"] == MAX_MENTIONS * (MAX_MENTIONS - 1) // 2


@pytest.mark.parametrize("seed", range(5))
def test_spans_point_into_the_unchanged_text_in_any_batching(seed, monkeypatch):
    rng = random.Random(seed)
    names = ["Kari", "İzmir", "Straße", "C++", "北京", "𠮷田", "Mamma Mia!", "A.B.", "e\u0301clair"]
    filler = [
        "and",
        "ß",
        "İ",
        "🙂",
        "。",
        ".",
        "!",
        "\n",
        "\r\n",
        "\t",
        "\u00a0",
        "\u2003",
        "\x1f",
        "\x85",
        '"',
        "(",
        "",
    ]
    texts = [" ".join(rng.choices(names + filler, k=rng.randrange(40))) for _ in range(60)]
    rows = instances(texts, *names)
    assert len(rows) > 100
    for row in rows:
        assert row["text"] in texts[int(row["document"][1:])]
        assert [row["text"][row[f"{side}_start"] : row[f"{side}_end"]] for side in ("head", "tail")] == [
            row["head"],
            row["tail"],
        ]
    monkeypatch.setattr(text_module, "BATCH_BYTES", 500)
    assert instances(texts, *names) == rows
