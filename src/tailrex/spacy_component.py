"""The spaCy component `tailrex`. Every spaCy program imports this module, so the model's code is imported on use."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch


@Language.factory(
    "tailrex",
    default_config={"min_score": None, "ner_types": [], "device": "auto"},
    assigns=["doc._.facts", "doc._.triples"],
)
class FactFinder:
    """Finds the model's entities by name, and takes `doc.ents` as well. Each document is judged alone."""

    def __init__(
        self, nlp: Language, name: str, model: str, min_score: float | None, ner_types: Sequence[str], device: str
    ) -> None:
        from tailrex.workflows.apart import apart
        from tailrex.workflows.load import load

        self._scorer, self._min_score = apart(load(model, device), ner_types=ner_types), min_score
        Doc.set_extension("facts", default=[], force=True)
        Doc.set_extension("triples", getter=_triples, force=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        from tailrex.formats.mentions import Mention

        for batch in minibatch(docs, batch_size):
            inputs = []
            for doc in batch:
                # spaCy's linker writes NIL where it finds no entity.
                spans = [Mention(e.start_char, e.end_char, e.label_, e.kb_id_ * (e.kb_id_ != "NIL")) for e in doc.ents]
                inputs.append(self._scorer.candidates([doc.text], [spans]))
            for doc, facts in zip(batch, self._scorer.facts(inputs, self._min_score), strict=True):
                for sentence in (sentence for fact in facts for sentence in fact["evidence"]):
                    del sentence["document"]
                doc._.facts = facts
                yield doc


def _triples(doc: Doc) -> list[tuple[Span | None, str, Span | None]]:
    """Spans cannot be saved with a document, so they are made when asked for."""

    def span(fact: dict[str, Any], side: str) -> Span | None:
        best = fact["evidence"][0]
        start, end = (best["start"] + at for at in best[f"{side}_span"])
        return doc.char_span(start, end, kb_id=fact[side], alignment_mode="expand")

    return [(span(fact, "head"), fact["relation"], span(fact, "tail")) for fact in doc._.facts]
