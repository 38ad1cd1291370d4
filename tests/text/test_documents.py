import re
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from tailrex.data.documents import Entity
from tailrex.formats.mentions import TAGGED_DOCUMENTS
from tailrex.text.documents import MentionFinder
from tests.corpus.tables import documents, entities, triples

KNOWN = entities(
    {"id": "oslo", "name": "Oslo", "types": ["location"]},
    {"id": "jordan", "name": "Jordan", "types": ["location"]},
    {"id": "ada", "name": "Ada Byron", "types": ["person"]},
    {"id": "games", "name": "1952 Winter Games"},
    {"id": "acme", "name": "Acme"},
)
KINDS = {"p": "person", "o": "organization", "l": "location", "t": "time", "x": "other"}
MARK = re.compile(r"\{(\w) (.*?)(?:=(\w+))?\}", re.DOTALL)


def unmarked(marked):
    """From "{p Ada} sang" or "{p Ada=id} sang", the text and its spans."""
    spans = []
    while mark := MARK.search(marked):
        spans.append((mark.start(), mark.start() + len(mark[2]), KINDS[mark[1]], mark[3] or ""))
        marked = marked[: mark.start()] + mark[2] + marked[mark.end() :]
    return marked, spans


def tagged(marked, known=KNOWN):
    text, spans = unmarked(marked)
    finder = MentionFinder(known, triples(), lambda texts: [[span[:3] for span in spans] for _ in texts])
    return finder(documents(text)[0])[0]


def mentions(document):
    return [(document.text[start:end], document.entities[entity].id) for entity, start, end in document.mentions]


def test_a_document_has_its_sentences_known_entities_and_values():
    text = " 🙂 Ada Byron saw the 1952 Winter Games.\n\nByron left Oslo on 3 May 1953. "
    finder = MentionFinder(KNOWN, triples())
    empty, document = finder(documents("", text)[0])
    assert (empty.sentences, empty.mentions, document.text) == ([], [], text)
    assert [text[start:end] for start, end in document.sentences] == [line.strip() for line in text.split("\n\n")]
    assert [written for written, _ in mentions(document)] == [
        *("Ada Byron", "1952 Winter Games", "Byron", "Oslo", "3 May 1953")
    ]
    assert document.entities == [
        Entity("ada", "Ada Byron", ("person",)),
        Entity("games", "1952 Winter Games"),
        Entity("oslo", "Oslo", ("location",)),
        Entity("1953-05-03", "3 May 1953", ("time",)),
    ]
    assert finder.counts == {"documents": 2, "sentences": 2, "mentions": 5, "values": 1}


@pytest.mark.parametrize(
    ("text", "added"),
    [
        ("Ada Byron wrote. Then Ada left.", [("Ada", "ada")]),
        ("The Fjord Rail Union met. She led the Union.", [("Union", "union")]),
        ("The Fjord Rail Union met. She read State of the Union.", []),
        ("Ada left. Ada Byron lived in Ada, near Ada Lake.", []),
        ("Ada Byron met Ada Lund. Ada left.", []),
        ("Ada Byron met Ada Dahl. Ada left.", []),
    ],
)
def test_a_short_name_goes_to_the_one_entity_that_it_fits(text, added):
    more = entities({"id": "union", "name": "Fjord Rail Union"}, {"id": "dahl", "name": "Ada Dahl", "types": ["PER"]})
    [document] = MentionFinder(pa.concat_tables([KNOWN, more]), triples())(documents(text)[0])
    assert [each for each in mentions(document) if " " not in each[0]] == added


def test_a_new_person_keeps_her_surname_past_a_relative():
    document = tagged("{p Eva Lund} is the child of {p Tor Lund}. Lund paints. {p Tor Lund} sings. Lund sleeps.")
    assert [entity for written, entity in mentions(document) if written == "Lund"] == [
        *("new:Eva Lund (person)", "new:Tor Lund (person)")
    ]


def test_what_is_left_out_is_counted(caplog):
    caplog.set_level("INFO")
    finder = MentionFinder(KNOWN, triples())
    finder(documents("They saw New Oslo.")[0])
    finder.log_counts()
    assert "part of a longer name: 1" in caplog.text


def test_neighbours_and_threads_change_nothing():
    texts = ["Acme grew. Byron sat.", "The acme of it, the acme of all, the acme of art.", "Ada Byron left Oslo."]
    finder = MentionFinder(KNOWN, triples())
    batch = documents(*texts)[0]
    with ThreadPoolExecutor(3) as pool:
        alone = [document for [document] in pool.map(finder, (batch[row : row + 1] for row in range(3)))]
    assert finder(batch) == alone


def test_given_spans_keep_their_ids_and_are_not_tagged_again():
    text, spans = unmarked("{p Byron=ada} met {p Zed Quux=Q1} of {o Acme=Q2} in Oslo. Quux left {l Bergen}.")
    spans = [dict(zip(("start", "end", "type", "id"), span, strict=True)) for span in spans]
    batch = pa.Table.from_pylist([{"id": "a", "text": text, "mentions": spans}], TAGGED_DOCUMENTS)
    [document] = MentionFinder(KNOWN, triples(), lambda texts: [[(0, 9, "other")] for _ in texts])(batch)
    assert [entity for _, entity in mentions(document)] == ["ada", "Q1", "Q2", "oslo", "Q1", "new:Bergen (location)"]
    assert document.entities[1] == Entity("Q1", "Zed Quux", ("person",), is_new=True)


@pytest.mark.parametrize(
    "marked",
    [
        "{p Marit Solheim} sang. {p Solheim} left, and {p Marit} wept. Later Solheim sat.",
        "{p Solheim} sings. {p Dr. Marit Solheim} is {p M. Solheim}, born {p Marit Eva Solheim}.",
        "{o Fjord Rail Union} (FRU) struck. The {x FRU} won, so FRU grew.",
        "The {o Bank of Upper Quuxland} fell, and {o BUQ} shut.",
        "{o Brekke & Sons Ltd} is {o BREKKE AND SONS} or {o Brekke and Sons Limited}.",
        "{o Halden Optics} grew, as {o Halden} said.",
        "{p Ada Byron} is {p Dr. Ada Byron} and {p Ada}.",
    ],
)
def test_the_names_of_one_entity_are_joined(marked):
    document = tagged(marked)
    assert len(document.entities) == 1
    assert len(document.mentions) >= marked.count("{") + ("Later" in marked) + 2 * ("(FRU)" in marked)


@pytest.mark.parametrize(
    "marked",
    [
        "{p Tor Halden} founded {o Halden} in {l Halden}.",
        "{p Tor Halden} wed {p Eva Halden} before {p Tor Berg}.",
        "{p Jordan} flew to {l Jordan} from {l Oslo}.",
        "{o Halden Optics} and {o Halden Rail} are not {o Halden}.",
    ],
)
def test_namesakes_stay_apart(marked):
    assert len(tagged(marked).entities) == 3


def test_a_surname_is_the_new_person_and_not_the_known_one_before():
    found = mentions(tagged("{p Ada Byron} left. {p Noel Byron} came. {p Byron} sat."))
    assert found[2] == ("Byron", "new:Noel Byron (person)")


def test_documents_agree_on_a_new_id():
    spellings = ["{p J. R. Sæther-Lé}", "{p J.R. SÆTHER-LE}", "{p Dr JR Sæther Lé}"]
    assert {tagged(each).entities[0].id for each in spellings} == {"new:JR Sæther Le (person)"}
    assert tagged("{o the Nordvik Corp.'s}").entities == [
        Entity("new:Nordvik (organization)", "Nordvik", ("organization",), is_new=True)
    ]


def test_a_tagged_value_is_parsed_or_stays_as_written():
    found = mentions(tagged("In {t early May 1990} and {t last spring} came {x Apollo 11}."))
    assert found == [("May 1990", "1990-05"), ("last spring", "last spring"), ("Apollo 11", "new:Apollo 11 (other)")]


def test_a_name_may_begin_with_of():
    assert [name for name, _ in mentions(tagged("She sang {x Of Kings of Old} twice."))] == ["Of Kings of Old"]
