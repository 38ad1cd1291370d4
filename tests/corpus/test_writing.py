"""Names and text as people write them. The scan and the mention finder must agree."""

import random

import pyarrow as pa
import pytest

from tailrex.corpus.scan import scan_corpus
from tailrex.formats.mentions import TAGGED_DOCUMENTS
from tailrex.text.documents import MentionFinder
from tests.corpus.tables import documents, entities, triples
from tests.formats.articles import unwrap

DRUG, ILLNESS = {"name": "Warfarin", "types": ["Drug"]}, {"name": "atrial flutter", "types": ["Disease"]}


def found(text, *rows):
    """The mentions in a text, each with its entity."""
    table = entities(*rows)
    [document] = MentionFinder(table, triples())(documents(text)[0])
    names = table["id"].to_pylist()
    named = [(text[start:end], document.entities[entity].id) for entity, start, end in document.mentions]
    named = [(written, entity) for written, entity in named if entity in names]
    counts = scan_corpus(documents("Å before.", text), table).mentions
    assert counts.tolist() == [sum(entity == name for _, entity in named) for name in names]
    return named


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("Tor Halden", "We met {Tor\u00a0Halden} there."),
        ("Tor Halden", "We met {Tor \t\u2009 Halden} there."),
        ("Griffith Field", "We saw {Griﬃth Field}."),
        ("Trondheim", "We saw {Trond\u00adhe\u200bim}."),
        ("Trondheim", "They sailed north to {Trond-\nheim} in spring."),
        ("Trondheim", "They sailed north to {Trond\u00ad\r\n  heim} in spring."),
        ("Anne-Lise Berg", "They sailed north with {Anne-\nLise Berg} in spring."),
        ("lithium", "It was a plain case of {lithium}-\ninduced tremor."),
        ("Tor Halden", "We met <a href='/x.y'>{Tor</a> <EM>Halden}</EM>."),
        ("Tor Halden", "We met **{Tor** **Halden}**[12, 14]."),
        ("Tor Halden", "We met {Tor&nbsp;Halden}."),
        ("Tromsø", "We saw {Tromso}."),
        ("Malmo", "We saw {Malmo\u0308}."),
        ("Orléans", "We saw {Orl&eacute;ans}."),
        ('Tor "Tiger" Halden', "We met {Tor “Tiger” Halden}."),
        ("Jean-Luc Aubry", "We met {Jean\u2011Luc Aubry}."),
        ("Jean-Luc Aubry", "We met {Jean Luc Aubry}."),
        ("Austria-Hungary", "We saw {Austria–Hungary}."),
        ("Tor Halden", "WE MET {TOR HALDEN} THERE."),
        ("Bergen", "THE OLD FERRY LEFT {BERGEN} HARBOUR."),
        ("Bergen", "{BERGEN} (wire) - A ferry sank."),
        ("Москва", "Да, это {МОСКВА}."),
        ("Tor Halden", "we met {tor halden} there."),
        ("Bergen", "we left {bergen} early."),
        ("TOR HALDEN", "We met {Tor Halden}."),
        ("UNESCO", "She left {Unesco}."),
        ("Bank of Norway", "She left the {Bank Of Norway}."),
        ("Brekke & Sons", "She left {Brekke and Sons}."),
        ("Brekke and Sons", "She left {Brekke &amp; Sons}."),
        ("Brekke Limited", "She left {Brekke Ltd} today."),
        ("Brekke Optics, Inc.", "She left {Brekke Optics} today."),
        ("Brekke Optics", "She left {Brekke Optics} GmbH today."),
        ("The Bergen Herald", "She left the {Bergen Herald}."),
        ("Saint Olaf", "She left {St. Olaf}."),
        ("Dr. Eva Lund", "We met Prof. {Eva Lund}."),
        ("E. M. Lund", "We met {E.M. Lund}."),
        ("E.M. Lund", "We met {EM Lund}."),
        ("Eva Marie Lund", "We met {E. M. Lund}."),
        ("Eva M. Lund", "We met {Eva Lund}."),
        ("Eva Lund", "We met {Eva M. K. Lund}."),
        ("Eva Lund", "We met {E. Lund}."),
        ("Eva Lund", "We met {Eva M Lund}."),
        ("Eva Lund", "We met {Eva Marie Lund} PhD."),
        ("Lund, Eva", "We met {Eva Lund}."),
        ("Eva Lund", "We met {Eva Lund}<sup>12</sup>."),
        ("Eva Lund", "{Eva Lund} Was Here"),
        ("Eva Lund", "yes I met {eva lund}."),
        ("Eva O'Dea", "We met {Eva OʼDea}."),
        ("Jörg Müller", "We met {Joerg Mueller}."),
        ("bergen", "We left {Bergen} early."),
        ("USA", "We left the {U.S.A.} early."),
        ("The Hague", "We left {the Hague} early."),
        ("Brekke Optics", "She left {Brekke Optics} S.A. today."),
        ("Brekke Optics", "She left {Brekke Optics} AB today."),
        ({"name": "Irish", "types": ["location"]}, "He is Polish-{Irish}."),
        ("mouse", "She has {mice}."),
        ("matrix", "She has {matrices}."),
        ("allergy", "She has {allergies}."),
        ("beta blockers", "She takes a {beta-blocker}."),
        ("head of state", "Two {heads of state} met."),
        (DRUG, "She takes {warfarin}."),
        (ILLNESS, "See New {Atrial Flutter} Guidance."),
    ],
)
def test_a_name_is_found_as_it_is_written(name, marked):
    written = marked[marked.index("{") + 1 : marked.index("}")]
    assert [each for each, _ in found(marked.replace("{", "").replace("}", ""), name)] == [written]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("US", "Tell us more."),
        ("US", "tell us more."),
        ("US", "PLEASE TELL US MORE."),
        ("It", "we like it."),
        ("May", "WE MAY GO NOW."),
        ("The Who", "those are the who and the why."),
        ("Reading", "we like reading."),
        ("Bergen", "We eat a bergen."),
        ("White House", "We own a white house."),
        ("York", "we love new york."),
        ("York", "WE LOVE NEW YORK."),
        ("cat", "She had a CAT scan."),
        ("Eva K. Lund", "We met Eva M. Lund."),
        ("Eva Lund", "We met K. Lund."),
        ("Eva Lund", "We met Tor Marie Lund."),
        ("The Queen", "We met the Queen."),
        ("Lithium", "She takes lithium."),
        ({"name": "Brekke", "aliases": ["the company", "5"], "types": ["organization"]}, "So the company won 5."),
        ("Tor Halden", "Guests\nTor\nHalden\nEva"),
        ({"name": "Na", "types": ["Chemical"]}, "It is na to us."),
        (ILLNESS | {"aliases": ["AF"]}, "The AF motor hums."),
    ],
)
def test_a_look_alike_is_not(name, text):
    assert found(text, name) == []


def test_a_name_as_the_table_has_it_wins_over_a_variant():
    rows = ["León", "Leon", "Apple", "apple", "Apple Inc."]
    named = found("We saw León, Leon, Apple, an apple and Apple Inc. too.", *rows)
    assert named == [(row, row) for row in rows]


def test_an_abbreviation_holds_in_the_document_that_defines_it():
    rows = ["Fjord Rail Union", {"name": "Free Radio Umeå", "aliases": ["FRU"]}]
    text = "FRU strikes. The Fjord Rail Union (FRU) met in Oslo (NOK). Then FRU won."
    assert [entity for _, entity in found(text, *rows)] == ["Fjord Rail Union"] * 4
    scan = scan_corpus(documents(text, "Then FRU won."), entities(*rows))
    assert scan.mentions.tolist() == [4, 1]


@pytest.mark.parametrize(
    ("definition", "short"),
    [
        ("FRU (the Fjord Rail Union) met.", "FRU"),
        ("The Fjord Rail Union, or FRU, met.", "FRU"),
        ("The Fjord Rail Union, known as the FRU, met.", "FRU"),
        ("The Fjord Rail Union [hereafter FRU] met.", "FRU"),
        ("The Fjord Rail Union (F.R.U.) met.", "F.R.U."),
        ("The Fjord Rail Union (“Fjord”) met.", "Fjord"),
    ],
)
def test_other_ways_to_define_a_short_form(definition, short):
    named = found(f"{definition} Then {short} won.", "Fjord Rail Union")
    assert sorted(written for written, _ in named) == sorted([short, short, "Fjord Rail Union"])


def test_a_table_in_sentence_case_holds_common_nouns():
    named = found("We will see that lithium harms.", "Lithium", "Will", "Kidney failure")
    assert named == [("lithium", "Lithium")]


def test_an_everyday_alias_counts_beside_the_name():
    firm = {"name": "Brekke", "aliases": ["the company"], "types": ["organization"]}
    assert [written for written, _ in found("Brekke grew, and the company won.", firm)] == ["Brekke", "the company"]


def test_a_word_that_describes_the_next_name_is_no_part_of_the_last():
    places = [{"name": name, "types": ["location"]} for name in ("Greek", "Greek island", "Crete")]
    named = found("A Greek island sank near the Greek island of Crete.", *places)
    assert [entity for _, entity in named] == ["Greek island", "Greek", "Crete"]


def test_a_relative_named_in_passing_does_not_take_the_surname():
    named = found("Eva Lund is the child of Tor Lund. Lund paints.", "Eva Lund", "Tor Lund")
    assert named[-1] == ("Lund", "Eva Lund")


def test_a_shared_term_goes_to_the_entity_with_the_most_facts():
    table = entities(*({"name": name, "aliases": ["fits", "FT"], "types": ["disease"]} for name in "ab"), "x")
    finder = MentionFinder(table, triples(("x", "causes", "b")))
    found = [[each.id for each in document.entities] for document in finder(documents("He had fits.", "He had FT.")[0])]
    assert found == [["b"], []]


def test_a_shared_name_goes_to_the_entity_that_is_called_so():
    assert found("We saw Bergen.", {"name": "Bjørgvin", "aliases": ["Bergen"]}, "Bergen") == [("Bergen", "Bergen")]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Eva left Oslo.[3][4]", " ", "Tor stayed."],
        ["It held at p < 0.05 in Oslo.", " ", "Then age > 60 mattered."],
        ["<b>Eva</b> left.", "<br>", "<i>Tor stayed.</i>"],
        ["The ferry that we had all waited for was built in\nOslo by Tor\nHalden.", " ", "It sank."],
        ["Early life", "\n", "Eva was born in Oslo.", "\r\n", "Tor was not."],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    text = "".join(sentences)
    [document] = MentionFinder(entities(), triples())(documents(text)[0])
    assert [text[start:end] for start, end in document.sentences] == sentences[::2]


def test_evidence_is_the_text_as_it_is_written():
    text = "<b>Éva\u00a0 Lund</b>[1] was born in\nSheﬃeld."
    bags = scan_corpus(documents("Ås.", text), entities("Eva Lund", "Sheffield")).candidates()
    row = bags.to_instances().to_pylist()[0]
    assert row["text"] == text
    assert [text[row[f"{end}_start"] : row[f"{end}_end"]] for end in ("head", "tail")] == ["Éva\u00a0 Lund", "Sheﬃeld"]


def test_a_plain_file_loses_the_hyphens_of_broken_words_alone():
    text = "They sailed to Trond-\nheim in the pre-\nand post-war Oslo-\nbased fleet."
    assert unwrap(text) == "They sailed to Trondheim in the pre- and post-war Oslo-based fleet."


PIECES = [
    *[
        "Eva",
        "Lund",
        "Eva Lund",
        "EVA",
        "oslo",
        "Oslo",
        "E.",
        "(EL)",
        "EL",
        "1990",
        "3 May",
        "é",
        "ﬃ",
        "北京",
        "。",
        "🙂",
        "in",
        "ß",
        "<b>",
        "</b>",
        "<p>",
        "[1]",
        "&",
        "&amp;",
        "&#769;",
        "**",
    ],
    *[" "] * 12,
    *"\n\n\r\t..-<(\u0301\u00ad\ufeff\u00a0\u2029’\0",
]


@pytest.mark.parametrize("seed", range(2))
def test_any_text_gives_orderly_documents_that_do_not_depend_on_their_batch(seed):
    rng = random.Random(seed)
    rows = []
    for number in range(400):
        text = "".join(rng.choices(PIECES, k=rng.randrange(40)))
        spans = [sorted(rng.sample(range(len(text) + 1), 2)) for _ in range(number % 3 if text else 0)]
        marks = [{"start": start, "end": end, "type": rng.choice(["PER", "ORG", "DATE"])} for start, end in spans]
        rows.append({"id": str(number), "text": text, "mentions": marks})
    batch = pa.Table.from_pylist(rows, TAGGED_DOCUMENTS)
    table = entities("Eva Lund", "Oslo", "北京", "ffi", "<b>", "a<p>b", "é")
    finder = MentionFinder(table, triples())
    together = finder(batch)
    for document in together:
        for spans in (document.sentences, [mention[1:] for mention in document.mentions]):
            edges = [edge for span in spans for edge in span]
            assert edges == sorted(edges) and all(start < end <= len(document.text) for start, end in spans)
        for _, start, end in document.mentions:
            assert any(first <= start and end <= last for first, last in document.sentences), document
    assert together[:100] == [finder(batch[row : row + 1])[0] for row in range(100)]
    scan_corpus([batch], table).texts.validate(full=True)
