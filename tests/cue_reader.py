"""A reader that goes by cue words, to test all that surrounds the pretrained one quickly and whatever its weights."""

import json
import re
from dataclasses import dataclass
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import torch

from tailrex.data.documents import Evidence, Relation, Statement
from tailrex.readers.document.catalogue import Catalogue
from tailrex.readers.document.reader import fits, relation_from

DEFAULTS = [
    Relation("P19", "place of birth", "was born in"),
    Relation("P569", "date of birth", "was born on"),
    Relation("P26", "spouse", "married", symmetric=True),
]
_SCORES = {"surely ": 0.99, "": 0.9, "probably ": 0.6, "perhaps ": 0.3}


@dataclass
class CueReader:
    """A relation holds where its description stands between two mentions, after an adverb that sets the score."""

    relations: list[Relation]
    device = torch.device("cpu")
    catalogue = Catalogue(DEFAULTS)
    calls = None

    def read(self, documents, min_score=0.5):
        for document in documents:
            self.calls.read.append(document.text)
            yield [fact for fact in self._statements(document) if fact.score >= min_score]

    def _statements(self, document):
        for head, tail in permutations(document.mentions, 2):
            between = re.sub(r"^.*\. (He|She)\b", "", document.text[head.end : tail.start]).strip()
            for row, relation in enumerate(self.relations):
                score = {adverb + relation.description: score for adverb, score in _SCORES.items()}.get(between)
                if between and score and fits(relation, document.entities[head.entity], document.entities[tail.entity]):
                    sentences = [at for at, (a, b) in enumerate(document.sentences) if a < tail.end and b > head.start]
                    passage = document.sentences[sentences[0]][0], document.sentences[sentences[-1]][1]
                    for one, other in [(head, tail), (tail, head)][: 1 + relation.symmetric]:
                        evidence = Evidence(passage, one[1:], other[1:], tuple(sentences), score)
                        yield Statement(one.entity, row, other.entity, [evidence])

    def score_pairs(self, documents):
        scores = np.full((len(documents), len(self.relations)), 0.01, np.float32)
        for row, document in enumerate(documents):
            for fact in self._statements(document):
                scores[row, fact.relation] = fact.score if fact.head == 0 else scores[row, fact.relation]
        return scores

    def tag(self, texts):
        self.calls.tagged.extend(texts)
        found = (re.finditer(r"[A-Z]\w+ [A-Z]\w+|(?<=in )[A-Z]\w+", text) for text in texts)
        return [[(*name.span(), "person" if " " in name[0] else "location") for name in names] for names in found]

    def with_relations(self, relations):
        own = {each.id: each for each in [*DEFAULTS, *self.relations]}
        return CueReader([own.get(each.id, each) if not each.description else each for each in relations])

    def recognise(self, relations):
        return [each.id in {known.id for known in DEFAULTS} or None for each in relations]

    def save(self, folder):
        (folder / "reader.json").write_text(
            json.dumps([each._replace(examples=())._asdict() for each in self.relations])
        )

    @classmethod
    def load(cls, folder, device):
        return cls(list(map(relation_from, json.loads((folder / "reader.json").read_text()))))


def stand_in(monkeypatch):
    """Put it in the place of `general`. The result lists what was tagged, read and adapted to."""
    calls = SimpleNamespace(tagged=[], read=[], adapted=[])

    def adapt(reader, documents, facts, **options):
        calls.adapted.append(SimpleNamespace(documents=list(documents), facts=facts.to_pylist(), **options))
        return reader, {"facts": len(facts)}

    monkeypatch.setattr(CueReader, "calls", calls)
    monkeypatch.setattr("tailrex.workflows.adapting.adapt", adapt)
    for module in ("adapting", "reader_model", "taggers"):
        monkeypatch.setattr(f"tailrex.workflows.{module}.load_general", lambda *_: CueReader(DEFAULTS))
    for module in ("adapting", "reader_model"):
        monkeypatch.setattr(f"tailrex.workflows.{module}.DocumentReader", CueReader)
    return calls
