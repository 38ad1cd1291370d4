"""An ontology in OBO's flat format."""

import re

from tailrex.formats.graphs.statements import Entity, Fact
from tailrex.formats.source import Source

_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')


def is_obo(source: Source) -> bool:
    return source.suffix == ".obo" or source.start.startswith((b"format-version:", b"[Term]"))


def read_obo(source: Source) -> tuple[list[Fact], list[Entity]]:
    """Ids stay as written, such as GO:0005634. A term's namespace is its type."""
    obonet = source.library("obonet", "rdf")
    # The parser needs a header, and a blank line before each stanza.
    lines = ["format-version: 1.2"]
    for line in map(str.strip, source.lines()):
        lines += ["", line] if line.startswith("[") else [line] if line else []
    try:
        _, terms, instances, header = obonet.read.get_sections(iter(lines))
    except ValueError as error:
        raise source.error(f"this is not OBO ({' '.join(str(error).split())[:120]})", "Mend the line.") from None
    source.unit = "term"
    facts: list[Fact] = []
    entities: list[Entity] = []
    for at, term in enumerate([*terms, *instances], 1):
        if not (entity := term.get("id")):
            raise source.error("it has no id", "Give it one.", at)
        if term.get("is_obsolete") == "true":
            source.note("skipped obsolete terms", at)
            continue
        facts += [(entity, "is_a", parent) for parent in term.get("is_a", ())]
        for clause in (*term.get("relationship", ()), *term.get("intersection_of", ())):
            if not 1 <= len(words := clause.split()) <= 2:
                raise source.error(f"{clause[:60]!r} is not a relation and a term", "Mend the line.", at)
            facts.append((entity, words[0] if len(words) == 2 else "is_a", words[-1]))
        names = [term.get("name", "")]
        for synonym in filter(None, map(_SYNONYM.match, [*term.get("exact_synonym", ()), *term.get("synonym", ())])):
            if synonym[2] in ("BROAD", "NARROW"):
                source.note("skipped broader and narrower synonyms", at)
            else:
                names.append(synonym[1])
        kinds = [term["namespace"]] if "namespace" in term else header.get("default-namespace", [])
        entities.append((entity, [re.sub(r"\\(.)", r"\1", name) for name in names], kinds))
    return list(dict.fromkeys(facts)), entities
