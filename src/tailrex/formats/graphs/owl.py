"""An OWL ontology as plain statements between its classes and individuals."""

from collections import defaultdict
from collections.abc import Iterator

from tailrex.formats.graphs.statements import OWL, RDF, RDFS, TYPE, Statement, Statements, is_blank
from tailrex.formats.source import Source

OBO = "http://www.geneontology.org/formats/oboInOwl#"
DEPRECATED = f"{OWL}deprecated"
_SUBCLASS = f"{RDFS}subClassOf"
_BELONGS = {_SUBCLASS: _SUBCLASS, f"{OWL}equivalentClass": _SUBCLASS, TYPE: TYPE}
_ENTITIES = {f"{OWL}{name}" for name in ("Class", "NamedIndividual", "Thing")}
_NO_FACTS = (OBO, f"{OWL}disjointWith", f"{OWL}complementOf", f"{OWL}differentFrom", f"{RDFS}isDefinedBy")


def without_axioms(source: Source, given: Statements) -> Statements:
    """A restriction such as "part of some cell" becomes a fact. Properties and obsolete terms are no entities."""
    declared = [link for link in given.links if link.predicate == TYPE and link.value.startswith(OWL)]
    nodes: dict[str, dict[str, str]] = defaultdict(dict)
    for link in given.links:
        if is_blank(link.subject):
            nodes[link.subject][link.predicate] = link.value
    if not declared and not any(f"{OWL}onProperty" in node for node in nodes.values()):
        return given
    hidden = {link.subject for link in declared if link.value not in _ENTITIES}
    hidden |= {text.subject for text in given.texts if text.predicate == DEPRECATED and text.value in ("true", "1")}

    links = []
    for link in given.links:
        at, subject, predicate, value, _ = link
        if subject in hidden or predicate.startswith(_NO_FACTS) or (value == f"{OWL}Thing" and predicate != TYPE):
            source.note("skipped axioms that state no fact, and statements on obsolete terms", at)
        elif is_blank(value) and predicate in _BELONGS and (implied := list(_implied(value, nodes))):
            links += [Statement(at, subject, relation or _BELONGS[predicate], end) for relation, end in implied]
        else:
            links.append(link)
    return Statements(links, [text for text in given.texts if text.subject not in hidden])


def _implied(expression: str, nodes: dict[str, dict[str, str]]) -> Iterator[tuple[str | None, str]]:
    """What holds for each member of a class expression: a relation and its value, or None and a named class."""
    waiting, seen = [expression], set()
    while waiting:
        if (current := waiting.pop()) in seen or current == f"{RDF}nil":
            continue
        seen.add(current)
        if not is_blank(current):
            yield None, current
            continue
        node = nodes.get(current, {})
        value = node.get(f"{OWL}someValuesFrom") or node.get(f"{OWL}hasValue")
        if value and not is_blank(relation := node.get(f"{OWL}onProperty", "_:")):
            yield relation, value
        waiting += [node[part] for part in (f"{RDF}rest", f"{RDF}first", f"{OWL}intersectionOf") if part in node]
