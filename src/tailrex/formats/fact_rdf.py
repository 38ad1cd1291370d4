"""Facts as RDF, each with a statement about it that holds its confidence and provenance."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tailrex.data.documents import VALUE_KINDS
from tailrex.errors import InputError
from tailrex.extras import library
from tailrex.formats.facts import Fact, new_entities
from tailrex.formats.graphs.rdf import BASE, VOCABULARY, plain_id
from tailrex.formats.output import new_stream

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "prov": "http://www.w3.org/ns/prov#",
    "tailrex": VOCABULARY,
}
# A name such as per:title has the form of an IRI too, but is not meant as one.
_IRI = re.compile(r"[a-z][a-z\d+.-]*://|(urn|tag|mailto|did|info):", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[\0- <>"{}|\\^`]|%(?![\dA-Fa-f]{2})')
_MISPLACED = re.compile(r"[\[\]]|#(?=.*#)")
"""Brackets belong only around the address of a host, and there is one fragment."""
_YEAR = r"-?\d{4}"
_DATATYPES = {
    "time": {
        "date": rf"{_YEAR}-\d\d-\d\d",
        "gYearMonth": rf"{_YEAR}-\d\d",
        "gYear": _YEAR,
        "gMonthDay": r"--\d\d-\d\d",
    },
    "number": {"integer": r"-?\d+", "decimal": r"-?\d+\.\d+"},
}


def write_rdf(facts: Iterator[Fact], path: Path, base: str = BASE) -> None:
    """N-Triples if the name says .nt, and otherwise Turtle. An id that is no IRI gets one under `base`."""
    oxigraph = library("pyoxigraph", "rdf", "writing RDF")
    terms = _Terms(oxigraph, base)
    syntax = oxigraph.RdfFormat.N_TRIPLES if ".nt" in map(str.lower, path.suffixes[-2:]) else oxigraph.RdfFormat.TURTLE
    with new_stream(path) as stream:
        oxigraph.serialize(terms.triples(facts), stream.buffer, syntax, prefixes=PREFIXES)


def _is_value(fact: Fact) -> bool:
    return fact.get("tail_type") in VALUE_KINDS


class _Terms:
    def __init__(self, oxigraph: Any, base: str) -> None:
        self._rdf, self._base = oxigraph, base if base.endswith(("/", "#", ":")) else f"{base}/"
        self._resource, self._word = lru_cache(1 << 16)(self._new_resource), lru_cache(self._new_word)
        try:
            oxigraph.NamedNode(f"{self._base}entity/")
        except ValueError as error:
            raise InputError(f"{base!r} is not an IRI ({error})", "Give --base as https://example.org/kg/.") from None

    def triples(self, facts: Iterator[Fact]) -> Iterator[Any]:
        rdf, word = self._rdf, self._word
        seen: set[str] = set()
        relations: set[str] = set()
        for number, fact in enumerate(facts, 1):
            for entity, name in new_entities(fact, seen):
                if not (entity == fact["tail"] and _is_value(fact)):
                    yield from self._introduced("entity", entity, name)
            if fact["relation"] not in relations:
                relations.add(fact["relation"])
                yield from self._introduced("relation", fact["relation"], None)
            head, tail = (self._resource("entity", fact[side]) for side in ("head", "tail"))
            tail = self._literal(fact) if _is_value(fact) else tail
            relation = self._resource("relation", fact["relation"])
            if fact.get("decision") != "reject":
                yield rdf.Triple(head, relation, tail)
            # With blank nodes, the file can come back as a graph: its reader takes only the facts and the names.
            statement = rdf.BlankNode(f"f{number}")
            quotations = [rdf.BlankNode(f"f{number}s{index}") for index in range(len(fact["evidence"]))]
            values = {
                "rdf:type": word("rdf:Statement"),
                "rdf:subject": head,
                "rdf:predicate": relation,
                "rdf:object": tail,
                "tailrex:confidence": fact["score"],
                "tailrex:textScore": fact["text_score"],
                "tailrex:decision": fact.get("decision"),
            }
            yield from self._about(statement, values)
            yield from (rdf.Triple(statement, word("prov:wasDerivedFrom"), node) for node in quotations)
            for node, sentence in zip(quotations, fact["evidence"], strict=True):
                yield from self._about(node, self._quotation(sentence))
                for name, value in (sentence.get("fields") or {}).items():
                    if value is not None:
                        yield rdf.Triple(node, self._resource("field", name), rdf.Literal(str(value)))

    def _literal(self, fact: Fact) -> Any:
        """Plain text where XML Schema has no type for it, as for a decade or a number with a unit."""
        forms = _DATATYPES[fact["tail_type"]].items()
        name = next((name for name, pattern in forms if re.fullmatch(pattern, fact["tail"], re.ASCII)), "string")
        return self._rdf.Literal(fact["tail"], datatype=self._word(f"xsd:{name}"))

    def _introduced(self, kind: str, given: str, label: str | None) -> Iterator[Any]:
        """With its id where the IRI does not show it, so that the file can come back as a graph."""
        node = self._resource(kind, given)
        return self._about(node, {"rdfs:label": label, "tailrex:id": None if plain_id(node.value) == given else given})

    def _quotation(self, sentence: dict[str, Any]) -> dict[str, Any]:
        names = ("tailrex:headStart", "tailrex:headEnd", "tailrex:tailStart", "tailrex:tailEnd")
        return {
            "prov:value": sentence["text"],
            "prov:wasQuotedFrom": self._resource("document", sentence["document"]) if sentence["document"] else None,
            "tailrex:textScore": sentence["score"],
            **dict(zip(names, (*sentence["head_span"], *sentence["tail_span"]), strict=True)),
            **{f"tailrex:{name}": sentence.get(name) for name in ("start", "page", "section")},
        }

    def _about(self, subject: Any, values: dict[str, Any]) -> Iterator[Any]:
        for name, value in values.items():
            if value is not None:
                term = self._rdf.Literal(value) if isinstance(value, str | float | int) else value
                yield self._rdf.Triple(subject, self._word(name), term)

    def _new_word(self, name: str) -> Any:
        prefix, _, local = name.partition(":")
        return self._rdf.NamedNode(PREFIXES[prefix] + local)

    def _new_resource(self, kind: str, name: str) -> Any:
        if _IRI.match(iri := name):
            for pattern in (_FORBIDDEN, _MISPLACED):
                iri = pattern.sub(lambda match: quote(match[0]), iri)
                with suppress(ValueError):
                    return self._rdf.NamedNode(iri)
        return self._rdf.NamedNode(f"{self._base}{kind}/{quote(name, safe='')}")
