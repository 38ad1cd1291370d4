"""Wikidata's RDF, and that of any other Wikibase, as plain statements between items."""

import re

from tailrex.formats.graphs.statements import OWL, TYPE, Statement, Statements
from tailrex.formats.source import Source

_ONTOLOGY = "http://wikiba.se/ontology"
_PROPERTY = re.compile(r"(?P<site>.+)/prop/(?P<kind>([a-z-]+/)*)(?P<number>P\d+)")
_ITEM = re.compile(r"/entity/Q\d+$")
_INSTANCE_OF = "www.wikidata.org/prop/direct/P31"


def without_scaffolding(source: Source, given: Statements) -> Statements:
    """A statement node that is not deprecated becomes a direct claim. Sitelinks, references and qualifiers go."""
    predicates = {link.predicate for link in given.links}
    properties = {predicate: parts for predicate in predicates if (parts := _PROPERTY.fullmatch(predicate))}
    if not properties and not any(link.value.startswith(_ONTOLOGY) for link in given.links):
        return given
    sites = {"http://www.wikidata.org", *(parts["site"] for parts in properties.values())}
    paths = ("entity/statement/", "entity/P", "reference/", "value/", "prop/", "wiki/Special:EntityData/")
    internal = (_ONTOLOGY, *(f"{site}/{path}" for site in sites for path in paths))

    def subjects(predicate: str, value: str = "") -> set[str]:
        return {link.subject for link in given.links if link.predicate == predicate and link.value.endswith(value)}

    pages = subjects("http://schema.org/about") & subjects("http://schema.org/isPartOf")
    pages |= subjects(TYPE, "//schema.org/Dataset")
    deprecated = subjects(f"{_ONTOLOGY}#rank", "#DeprecatedRank")
    kinds = {predicate: parts["kind"] for predicate, parts in properties.items()}
    owners = {link.value: link.subject for link in given.links if kinds.get(link.predicate) == ""}
    texts = [text for text in given.texts if text.subject not in pages and not text.subject.startswith(internal)]
    named = {text.subject for text in texts}

    def plain(link: Statement) -> Statement | None:
        _, subject, predicate, value, _ = link
        kind = kinds.get(predicate)
        if kind == "statement/" and subject in owners and subject not in deprecated:
            subject, predicate, kind = (
                owners[subject],
                predicate.replace("/prop/statement/", "/prop/direct/"),
                "direct/",
            )
        if subject in pages or subject.startswith(internal) or value.startswith(internal):
            return None
        if kind not in (None, "direct/") or predicate.startswith(_ONTOLOGY):
            return None
        if _ITEM.search(subject):
            # Of an image or a website. A date has no colon.
            is_address = kind and ":" in value and not _ITEM.search(value) and value not in named
            if is_address or (predicate == f"{OWL}sameAs" and _ITEM.search(value)):
                return None
        return Statement(link.at, subject, predicate, value)

    links: dict[tuple[str, ...], Statement] = {}
    for link in given.links:
        if (kept := plain(link)) is None:
            source.note("skipped Wikibase's statement nodes, references, sitelinks and addresses", link.at)
            continue
        links.setdefault(kept[1:], kept)
        if kept.predicate.endswith(_INSTANCE_OF):
            links.setdefault((kept.subject, TYPE, kept.value), kept._replace(predicate=TYPE))
    return Statements(list(links.values()), texts)
