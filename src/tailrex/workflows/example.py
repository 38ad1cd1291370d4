"""A text for the server's page to open with, in which the model has been seen to find facts."""

import numpy as np
import pyarrow as pa

from tailrex.data.tables import positions
from tailrex.workflows.apart import Apart
from tailrex.workflows.model import Model

_PARAGRAPH = (
    "Ingrid Solberg was born in Bergen on 4 May 1961. She studied at the University of Oslo. In 1994 Solberg founded "
    "Nordlys Marine, a shipping company based in Stavanger. She is married to Henrik Dahl."
)
_WORDINGS = (
    "{head} {relation} {tail}.",
    "The {relation} of {head} is {tail}.",
    "{head} was born in {tail}.",
    "{head} works for {tail}.",
    "{head} is in {tail}.",
)
_FACTS_TRIED, _FACTS_WANTED = 8, 3


def example_text(scorer: Apart, relation_names: dict[str, str]) -> str:
    """A stock paragraph, or else a few of the relations' examples, or of the known facts put into words."""
    model = scorer.model
    sentences = [example.text for relation in model.reader.relations for example in relation.examples][:_FACTS_TRIED]
    for head, relation, tail in some_facts(model, _FACTS_TRIED):
        said = {"head": head, "relation": relation_names.get(relation, relation), "tail": tail}
        sentences += [wording.format(**said) for wording in _WORDINGS]
    texts = [_PARAGRAPH, *sentences]
    found = scorer.candidates(texts)
    facts = scorer.facts([found], None)[0] if scorer.count_pairs(found)[0] else []
    working = [texts[int(fact["evidence"][0]["document"])] for fact in facts]
    if working.count(_PARAGRAPH) >= _FACTS_WANTED:
        return _PARAGRAPH
    return "\n".join(list(dict.fromkeys(working))[:_FACTS_WANTED])


def some_facts(model: Model, count: int) -> list[tuple[str, str, str]]:
    """Known facts from all over the graph, with their ends by name."""
    known = model.known_triples()
    some = known.take(np.arange(len(known))[:: max(len(known) // count, 1)][:count])
    rows = (positions(some[side], model.entities["id"]) for side in ("head", "tail"))
    heads, tails = (model.entities["name"].take(pa.array(each, mask=each < 0)).to_pylist() for each in rows)
    return [fact for fact in zip(heads, some["relation"].to_pylist(), tails, strict=True) if all(fact)]
