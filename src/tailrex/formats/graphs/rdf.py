"""RDF: facts between resources, and their labels and types."""

import re
from collections import Counter, defaultdict
from urllib.parse import unquote

from tailrex.formats.graphs import owl, wikibase
from tailrex.formats.graphs.statements import BASE, OWL, RDFS, TYPE, Entity, Fact, is_blank, read_statements
from tailrex.formats.source import Source
from tailrex.progress import log

VOCABULARY = f"{BASE}vocabulary#"
_ID = f"{VOCABULARY}id"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_NAMES = (  # best first
    f"{_SKOS}prefLabel",
    f"{RDFS}label",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://xmlns.com/foaf/0.1/name",
    f"{_SKOS}altLabel",
    "http://schema.org/alternateName",
    "https://schema.org/alternateName",
    f"{owl.OBO}hasExactSynonym",
    "http://purl.obolibrary.org/obo/IAO_0000118",  # alternative label
    f"{owl.OBO}hasSynonym",
    f"{owl.OBO}hasRelatedSynonym",
)
_NAMESPACE = f"{owl.OBO}hasOBONamespace"
_QUALIFIED = re.compile(r"(.*\S) \([^()]+\)")


def read_rdf(source: Source, language: str | None, values: bool = False) -> tuple[list[Fact], list[Entity]]:
    """The facts and every resource. Ids are whole IRIs, or in an export those that its facts had."""
    given = read_statements(source, {*_NAMES, _NAMESPACE, _ID, owl.DEPRECATED}, values)
    links, texts = owl.without_axioms(source, wikibase.without_scaffolding(source, given))
    facts: list[Fact] = []
    classes: dict[str, list[str]] = defaultdict(list)
    for at, subject, predicate, value, _ in links:
        if is_blank(subject) or is_blank(value):
            source.note("skipped statements with a blank node", at)
        elif predicate == TYPE:
            classes[subject] += [] if value.startswith(OWL) else [value]
        else:
            facts.append((subject, predicate, value))

    texts = [text for text in texts if not is_blank(text.subject)]
    labels = [text for text in texts if text.predicate in _NAMES]
    kept = _kept_languages(source, Counter(label.language for label in labels), language)
    names: dict[str, list[str]] = {label.subject: [] for label in labels}
    for label in sorted(labels, key=lambda label: _NAMES.index(label.predicate)):
        names[label.subject] += [label.value.strip()] if label.language in kept else []
    ids, namespaces = (
        {each.subject: each.value for each in texts if each.predicate == wanted} for wanted in (_ID, _NAMESPACE)
    )

    def id_of(iri: str) -> str:
        return ids.get(iri) or plain_id(iri)

    relations = {relation for _, relation, _ in facts}
    entities = []
    for iri in dict.fromkeys([*(end for fact in facts for end in fact[::2]), *names, *classes]):
        if iri not in relations:
            types = [kind for each in classes[iri] for kind in _type_names(each, names.get(each, []))]
            called = _with_short_forms(names.get(iri) or [_local_name(iri).replace("_", " ")])
            entities.append((id_of(iri), called, [*types, namespaces.get(iri, "")]))
    return [(id_of(head), id_of(relation), id_of(tail)) for head, relation, tail in facts], entities


def plain_id(iri: str) -> str:
    """The id that an export under the default base made it from."""
    return unquote(iri.partition("/")[2]) if iri.startswith((f"{BASE}entity/", f"{BASE}relation/")) else iri


def _type_names(iri: str, labels: list[str]) -> list[str]:
    """A code such as Q5 is followed by its label. That is one word, so that a "human settlement" is no "human"."""
    name = _local_name(iri)
    return [name, *(label.replace(" ", "_") for label in labels[:1] if name[-1:].isdecimal())]


def _with_short_forms(names: list[str]) -> list[str]:
    """Text says "Alabama" where DBpedia says "Alabama (band)"."""
    return [*names, *(parts[1] for name in names[:1] if (parts := _QUALIFIED.fullmatch(name)))]


def _kept_languages(source: Source, tags: Counter[str], language: str | None) -> set[str]:
    """The tags of one language, by default English or else the commonest, and those of no language."""
    neutral = {"", "mul"}
    given = [tag for tag, _ in tags.most_common() if tag not in neutral]
    main = [tag.partition("-")[0] for tag in given]
    chosen = (language or ("en" if "en" in main or not main else main[0])).lower()
    kept = neutral | {tag for tag in given if f"{tag}-".startswith(f"{chosen}-") or chosen.startswith(f"{tag}-")}
    if given and not kept & tags.keys():
        raise source.error(f"no label is in the language {chosen!r}", f"Choose one of: {', '.join(given[:20])}.")
    if others := sum(count for tag, count in tags.items() if tag not in kept):
        log.warning("%s: took the labels in %r and skipped %d in other languages", source.path, chosen, others)
    return kept


def _local_name(iri: str) -> str:
    title = iri.partition("dbpedia.org/resource/")[2]  # which may hold a slash, as AC/DC does
    return unquote(title or re.split("[/#]", iri.rstrip("/#"))[-1])
