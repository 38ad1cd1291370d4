"""The statements of an RDF file, in any of its common syntaxes."""

import re
from collections.abc import Collection, Iterator
from sys import intern
from typing import Any, NamedTuple

from tailrex.formats.source import Source

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
TYPE = f"{RDF}type"
BASE = "urn:tailrex:"

Entity = tuple[str, list[str], list[str]]
"""An id, its names with the main one first, and its types."""
Fact = tuple[str, str, str]

_SYNTAXES = {".nt": "TURTLE", ".ttl": "TURTLE", ".nq": "N_QUADS", ".trig": "TRIG", ".jsonld": "JSON_LD"}
_CALLED = {"TURTLE": "Turtle or N-Triples", "N_QUADS": "N-Quads", "TRIG": "TriG", "JSON_LD": "JSON-LD"}
_TURTLE = re.compile(rb"(#.*\n\s*)*+(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|<\S+>\s+<\S+>\s.*\.\s*?(\n|$))")
_XML = re.compile(rb"<(\?xml\s|!DOCTYPE\s|!--|[\w:]+\s+xmlns)")
_OTHER_OWL = re.compile(rb"^(Prefix|Ontology) ?[(:]|<Ontology\s[^>]*\bontologyIRI=|<Declaration>", re.MULTILINE)
_NESTED_ENTITY = re.compile(rb"<!ENTITY\s[^>]*&[^>]*&")
_DATE_TYPE = re.compile(r"http://www\.w3\.org/2001/XMLSchema#(date|dateTime|gYear|gYearMonth|gMonthDay)")
_DATE = re.compile(r"(-?\d{4}(?:-\d\d){0,2}|--\d\d-\d\d)(?:T00:00:00)?(?:Z|[+-]\d\d:\d\d)?")
"""Wikidata gives a date as its midnight. Any other time is a timestamp, which no text states."""


class Statement(NamedTuple):
    """A blank node starts with `_:`."""

    at: int
    subject: str
    predicate: str
    value: str
    language: str = ""


class Statements(NamedTuple):
    links: list[Statement]
    """Those whose value is a resource or, where values are asked for, one of those."""
    texts: list[Statement]


def is_rdf(source: Source) -> bool:
    start = source.start
    return source.suffix in (*_SYNTAXES, ".rdf", ".owl", ".owx", ".ofn") or bool(
        _TURTLE.match(start) or _XML.match(start)
    )


def is_blank(node: str) -> bool:
    return node.startswith("_:")


def read_statements(source: Source, text_predicates: Collection[str], values: bool) -> Statements:
    """Literals are counted and left out, but for those of `text_predicates` and, with `values`, those of `_value`."""
    oxigraph = source.library("pyoxigraph", "rdf")
    found = Statements([], [])

    def name(node: Any) -> str:
        return intern(node.value) if isinstance(node, oxigraph.NamedNode) else f"_:{node}"

    source.unit = "statement"
    for at, (subject, predicate, value, _) in enumerate(_parsed(source, oxigraph), 1):
        if not isinstance(value, oxigraph.Literal):
            found.links.append(Statement(at, name(subject), name(predicate), name(value)))
        elif predicate.value in text_predicates:
            found.texts.append(Statement(at, name(subject), name(predicate), value.value, intern(value.language or "")))
        elif values and (plain := _value(predicate.value, value)):
            found.links.append(Statement(at, name(subject), name(predicate), plain))
        else:
            source.note("skipped statements whose value is a literal" + ", such as a date" * (not values), at)
    return found


def _value(predicate: str, literal: Any) -> str | None:
    """A date, or any value that `export` wrote. The numbers of other graphs are mostly ids and statistics."""
    if _DATE_TYPE.fullmatch(literal.datatype.value):
        return (date := _DATE.fullmatch(literal.value)) and date[1]
    return literal.value if predicate.startswith(f"{BASE}relation/") else None


def _parsed(source: Source, oxigraph: Any) -> Iterator[Any]:
    # N-Triples is a subset of Turtle.
    syntax = "RDF_XML" if _XML.match(source.start) else _SYNTAXES.get(source.suffix, "TURTLE")
    if _OTHER_OWL.search(source.start):
        raise source.error("this ontology is in one of OWL's own syntaxes", "Save it as RDF/XML or Turtle.")
    data = source.read()
    if syntax == "RDF_XML" and RDF.encode() not in data:
        raise source.error("this XML is not RDF", "Give RDF/XML, or a table such as CSV.")
    if syntax == "RDF_XML" and _NESTED_ENTITY.search(data):  # a few lines of those fill any memory
        raise source.error("an XML entity here is made of several others", "Write it out, or save the file as Turtle.")
    try:
        # Real dumps hold IRIs that only the lenient parser takes.
        yield from oxigraph.parse(source.decode(data), getattr(oxigraph.RdfFormat, syntax), lenient=True)
    except (SyntaxError, MemoryError) as error:
        source.unit = "line"
        cause = f"this is not {_CALLED.get(syntax, 'RDF/XML')} ({getattr(error, 'msg', error)})"
        raise source.error(cause, "Mend the statement.", getattr(error, "lineno", None)) from None
