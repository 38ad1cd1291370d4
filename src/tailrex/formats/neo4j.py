"""Facts as the two files of `neo4j-admin database import`."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from tailrex.formats.facts import Fact, new_entities
from tailrex.formats.output import new_stream

FILES = ("nodes.csv", "relationships.csv")
_NODE = ("id:ID", "name", ":LABEL")
# Neo4j cannot escape the separator of an array, so all the evidence goes into one JSON text.
_RELATIONSHIP = (
    *(":START_ID", ":END_ID", ":TYPE", "score:double", "text_score:double"),
    *("decision", "sentence", "document", "evidence"),
)


def write_neo4j(facts: Iterator[Fact], folder: Path) -> None:
    seen: set[str] = set()
    with new_stream(folder / FILES[0]) as first, new_stream(folder / FILES[1]) as second:
        nodes, relationships = csv.writer(first), csv.writer(second)
        nodes.writerow(_NODE)
        relationships.writerow(_RELATIONSHIP)
        for fact in facts:
            nodes.writerows((entity, name or entity, "Entity") for entity, name in new_entities(fact, seen))
            best = (fact["evidence"] or [{}])[0]
            figures = map(fact.get, ("head", "tail", "relation", "score", "text_score", "decision"))
            evidence = json.dumps(fact["evidence"], ensure_ascii=False)
            relationships.writerow([*figures, best.get("text"), best.get("document"), evidence])
