import gzip
import json

import pytest

from tailrex.errors import InputError
from tests.formats.articles import articles, lines

TITLE, ABSTRACT = "Zorbin & β-blockers", "It caused renal and hepatic failure."
PUBTATOR = f"""7|t|{TITLE}
7|a|{ABSTRACT}
7\t0\t6\tZorbin\tChemical\tC1
7\t9\t19\tβ-blockers\tChemical\t-1
7\t30\t55\trenal and hepatic failure\tDisease\tD1|D2\trenal failure|hepatic failure
7\tCID\tC1\tD1

8|t|No abstract
8|a|
"""
MENTIONS = [
    ("Zorbin", "Chemical", "C1"),
    ("β-blockers", "Chemical", ""),
    ("renal", "Disease", "D1"),
    ("hepatic failure", "Disease", "D2"),
]


def mentions(article):
    return [(article.text[start:end], *rest) for start, end, *rest in article.mentions]


def annotation(text, kind, entity, *spans, **infons):
    locations = [{"offset": offset, "length": length} for offset, length in spans]
    return {"infons": {"type": kind, "identifier": entity, **infons}, "text": text, "locations": locations}


DOCUMENT = {
    "id": "7",
    "infons": {},
    "passages": [
        {
            "infons": {"type": "title", "year": "2020"},
            "offset": 0,
            "text": TITLE,
            "annotations": [annotation("Zorbin", "Chemical", "C1", (0, 6)), annotation("", "Chemical", "-", (9, 10))],
        },
        {
            "infons": {"type": "abstract"},
            "offset": 20,
            "sentences": [
                {
                    "offset": 20,
                    "text": ABSTRACT,
                    "annotations": [
                        annotation(ABSTRACT[10:-1], "Disease", "D1|D2", (30, 25), CompositeRole="CompositeMention"),
                        annotation("renal failure", "Disease", "D1", (30, 5), (48, 7)),
                        annotation("hepatic failure", "Disease", "D2", (40, 15)),
                    ],
                }
            ],
        },
    ],
}


def xml(tag, record):
    if tag == "location":
        return '<location offset="{offset}" length="{length}"/>'.format(**record)
    inner = "".join(f'<infon key="{key}">{value}</infon>' for key, value in record.get("infons", {}).items())
    for name, value in record.items():
        if isinstance(value, list):
            inner += "".join(xml(name[:-1], each) for each in value)
        elif name != "infons":
            inner += f"<{name}>{str(value).replace('&', '&amp;')}</{name}>"
    return f"<{tag}>{inner}</{tag}>"


XML = "<?xml version='1.0'?><!DOCTYPE collection SYSTEM 'BioC.dtd'>" + xml("collection", {"documents": [DOCUMENT]})


@pytest.mark.parametrize(
    "content",
    [
        PUBTATOR,
        gzip.compress(("\ufeff" + PUBTATOR.replace("\n\n", "\n").replace("\n", "\r\n")).encode()),
        XML,
        json.dumps({"source": "PubMed", "documents": [DOCUMENT]}, indent=1),
        json.dumps({"PubTator3": [DOCUMENT]}),
        json.dumps([{"documents": [DOCUMENT]}]),
        [DOCUMENT, DOCUMENT],
    ],
    ids=["pubtator", "saved on Windows", "xml", "collection", "service", "collections", "lines"],
)
def test_every_form_gives_the_same(write, content):
    article = articles(write(content))[0]
    assert (article.id, article.fields["title"]) == ("7", TITLE)
    assert lines(article) == [(TITLE, None, "title"), (ABSTRACT, None, "abstract")]
    assert mentions(article) == MENTIONS


def test_what_does_not_fit_is_mended_or_counted(write, caplog):
    marks = [
        "2\t8\tZorbin\tGene\t12;13",
        "0\t5\tOther\tGene\t1",
        "9\t19\tβ-blockers\tMutation\tc|SUB|G|94|C",
        "CID\tC1\tD1",
    ]
    [article] = articles(write(f"7|t|{TITLE}\n" + "".join(f"7\t{mark}\n" for mark in marks)))
    assert mentions(article) == [("Zorbin", "Gene", "12"), ("β-blockers", "Mutation", "c|SUB|G|94|C")]
    for said in ("moved mentions", "skipped mentions", "left out ids", "ignored relations"):
        assert said in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PUBTATOR.replace("7\t9", "9\t9"), "line 4: this is neither"),
        (PUBTATOR.replace("\t", " "), "line 3: .*tabs"),
        (XML[:-30], "XML is damaged"),
        (XML.replace('length="6"', 'length="six"'), "document 1: this is not BioC"),
    ],
    ids=["another id", "spaces", "cut", "length"],
)
def test_faults(write, content, message):
    with pytest.raises(InputError, match=message):
        articles(write(content))
