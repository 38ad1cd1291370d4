"""The document reader: a network, and a vector for each relation that it looks for."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from tailrex.data.documents import Document, Entity, Evidence, Relation, Span, Statement
from tailrex.data.ragged import Array
from tailrex.readers.document.augmentation import is_value
from tailrex.readers.document.batch import Batch
from tailrex.readers.document.catalogue import Catalogue, Known, wording
from tailrex.readers.document.encoders import Encoder, rebuild_encoder
from tailrex.readers.document.inference import map_passages
from tailrex.readers.document.network import Network
from tailrex.readers.document.passages import Passage, split_passages
from tailrex.readers.document.precision import for_reading
from tailrex.readers.document.relations import inverted, relation_logits
from tailrex.readers.document.statements import EvidenceFinder, score_batch
from tailrex.readers.document.tagging import Tagged, tag_documents
from tailrex.readers.protocol import STATED

SETTINGS, WEIGHTS = "reader.json", "reader.safetensors"
_CHARACTERS_AT_ONCE = 1 << 18
_EVIDENCE = 3
_NEW_BIAS = 1.5
"""Pretraining has seen its "new" relations before, so a really new one scores too low."""
_SAME_MEANING = 0.45
"""A relation with a known name is that relation, unless its description is less alike than this."""


@dataclass(frozen=True, repr=False, eq=False)
class DocumentReader:
    network: Network
    encoder: Encoder
    """As it was published. It embeds descriptions, and the network has a trained copy."""
    catalogue: Catalogue
    relations: Sequence[Relation]
    vectors: Tensor
    """[relations, features + 1]."""

    @property
    def device(self) -> torch.device:
        return self.vectors.device

    def read(self, documents: Iterable[Document], min_score: float = STATED) -> Iterator[list[Statement]]:
        work = partial(score_batch, for_reading(self.network), self.vectors, min_score)
        for chunk in _chunks(documents):
            split = split_passages(self.encoder, chunk)
            scored = iter(map_passages(work, [each for own in split for each in own], self.encoder.ends, self.device))
            for document, passages in zip(chunk, split, strict=True):
                found: dict[tuple[int, int, int], list[Evidence]] = defaultdict(list)
                for passage in passages:
                    cells, scores, sentences = next(scored)
                    evidence, entities = EvidenceFinder(document, passage), passage.entities.tolist()
                    for (head, tail, relation), score, row in zip(
                        cells.tolist(), scores.tolist(), sentences, strict=True
                    ):
                        ends = document.entities[entities[head]], document.entities[entities[tail]]
                        if fits(self.relations[relation], *ends):
                            found[entities[head], relation, entities[tail]].append(evidence(head, tail, row, score))
                yield [Statement(*fact, _best(evidence)) for fact, evidence in found.items()]

    def score_pairs(self, documents: Iterable[Document]) -> Array:
        """[documents, relations], from each document's first entity to its second."""
        parts = [np.zeros((0, len(self.relations)), np.float32)]
        for chunk in _chunks(documents):
            features = torch.from_numpy(self.embed_pairs(chunk))
            scores = (relation_logits(features, self.vectors.cpu()).sigmoid() * features.any(1)[:, None]).numpy()
            typed = [(row, each) for row, each in enumerate(self.relations) if each.head_types or each.tail_types]
            for row, relation in typed:
                scores[:, row] *= [fits(relation, *document.entities[:2]) for document in chunk]
            parts.append(scores)
        return np.concatenate(parts)

    def embed_pairs(self, documents: Iterable[Document]) -> Array:
        """[documents, features], as in `score_pairs`. Zeros where the two are too far apart to be read together."""

        def work(batch: Batch) -> list[Tensor]:
            return list(for_reading(self.network)(batch)[1].both_ways.float().cpu())

        parts = [np.zeros((0, self.vectors.shape[1] - 1), np.float32)]
        for chunk in _chunks(documents):
            passages = map(_with_first_pair, split_passages(self.encoder, chunk))
            chosen = {row: passage for row, passage in enumerate(passages) if passage}
            features = np.zeros((len(chunk), parts[0].shape[1]), np.float32)
            results = map_passages(work, list(chosen.values()), self.encoder.ends, self.device)
            for (row, passage), result in zip(chosen.items(), results, strict=True):
                features[row] = result[tuple(np.argsort(passage.entities)[:2].tolist())]
            parts.append(features)
        return np.concatenate(parts)

    def tag(self, texts: list[str]) -> list[list[Tagged]]:
        """The names and values in each text."""
        documents = (Document("", text, _sentences(text), [], []) for text in texts)
        return [
            spans
            for chunk in _chunks(documents)
            for spans in tag_documents(for_reading(self.network), self.encoder, chunk)
        ]

    @torch.no_grad()
    def with_relations(self, relations: Sequence[Relation]) -> "DocumentReader":
        """A reader of these relations. Those that it knows, by id or by name, keep what it has learned."""
        own = {relation.id: row for row, relation in enumerate(self.relations)}
        pretrained, matches = self.network.relations.known(), self.recognise(relations)
        vectors, completed = self.vectors.new_zeros(len(relations), self.vectors.shape[1]), list(relations)
        new = []
        for row, (relation, match) in enumerate(zip(relations, matches, strict=True)):
            if relation.id in own:
                vectors[row] = self.vectors[own[relation.id]]
                completed[row] = _completed(relation, self.relations[own[relation.id]])
            elif match:
                known = self.catalogue.relations[match.row]
                vectors[row] = inverted(pretrained[match.row]) if match.inverted else pretrained[match.row]
                by_id = self.catalogue.by_id(relation.id)
                completed[row] = _completed(relation, known if by_id else Relation("", symmetric=known.symmetric))
            else:
                new.append(row)
        if new:
            vectors[new] = self._composed([relations[row] for row in new], relations, matches)
        return replace(self, relations=completed, vectors=constrained(vectors, completed))

    def recognise(self, relations: Sequence[Relation]) -> list[Known | None]:
        """The pretrained relation that each one is, if any."""
        matches = [self.catalogue.by_id(each.id) for each in relations]
        for row, relation in enumerate(relations):
            if matches[row] is None and (match := self.catalogue.by_name(relation)):
                meaning = self.network.relations.meanings[match.row].cpu()
                if not relation.description or self.encoder.meanings([wording(relation)])[0] @ meaning > _SAME_MEANING:
                    matches[row] = match
        return matches

    def _composed(self, new: Sequence[Relation], listed: Sequence[Relation], matches: Sequence[Known | None]) -> Tensor:
        families = [{known.parent, known.id} for known in self.catalogue.relations]
        for relation, match in zip(listed, matches, strict=True):
            if match and not match.inverted:
                families[match.row] |= {relation.parent, relation.id}
        siblings = torch.tensor([[bool(each.parent) and each.parent in names for names in families] for each in new])
        examples = [torch.from_numpy(self.embed_pairs(each.examples)) for each in new]
        prototypes = torch.stack([each.sum(0) / max(len(each), 1) for each in examples])
        meanings = self.encoder.meanings(list(map(wording, new)))
        parts = meanings, siblings.reshape(len(new), -1), prototypes, torch.tensor(list(map(len, examples)))
        vectors = self.network.relations(*(part.to(self.device) for part in parts))
        vectors[:, -1] += _NEW_BIAS
        return vectors

    def save(self, folder: Path) -> None:
        network = {"size": self.network.size, "tagger_layers": self.network.tagger_layers}
        lists = {"known": self.catalogue.relations, "relations": self.relations}
        stored = {name: [each._replace(examples=())._asdict() for each in lists[name]] for name in lists}
        settings = {"network": network, **stored, "encoder": self.encoder.described()}
        (folder / SETTINGS).write_text(json.dumps(settings), "utf-8")
        published = {f"encoder.{name}": each for name, each in self.encoder.model.state_dict().items()}
        weights = {f"published.{name}": each for name, each in published.items()}
        for name, each in self.network.state_dict().items():
            if name not in published or not torch.equal(each.cpu(), published[name]):
                weights[name] = each
        halves = {name: each.cpu().half().contiguous() for name, each in weights.items()}
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(halves | {"vectors": self.vectors.cpu().contiguous()}))

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "DocumentReader":
        settings, weights = json.loads((folder / SETTINGS).read_bytes()), safetensors.torch.load_file(folder / WEIGHTS)
        vectors = weights.pop("vectors")
        published = {
            name.removeprefix("published."): weights.pop(name) for name in list(weights) if "published." in name
        }
        known, relations = ([relation_from(each) for each in settings[name]] for name in ("known", "relations"))
        with torch.random.fork_rng(devices=[]):
            encoder = rebuild_encoder(settings["encoder"])
            encoder.model.load_state_dict({name.removeprefix("encoder."): each for name, each in published.items()})
            network = Network(copy.deepcopy(encoder.model), len(known), **settings["network"])
        network.load_state_dict(published | weights)
        return cls(network.to(device).eval(), encoder, Catalogue(known), relations, vectors.to(device))


def relation_from(fields: dict) -> Relation:
    return Relation._make(
        tuple(value) if isinstance(value, list) else value for value in map(fields.get, Relation._fields)
    )


def fits(relation: Relation, head: Entity, tail: Entity) -> bool:
    """An entity without a type may be anything, but a value is never a head."""
    ends = (relation.head_types, head.types), (relation.tail_types, tail.types)
    typed = all(not wanted or not types or not set(wanted).isdisjoint(types) for wanted, types in ends)
    return typed and not is_value(head.types)


def constrained(vectors: Tensor, relations: Sequence[Relation]) -> Tensor:
    """A symmetric relation scores both directions alike, and a relation agrees with its inverse."""
    rows = {relation.id: row for row, relation in enumerate(relations)}
    mirrors = {row: row for row, each in enumerate(relations) if each.symmetric}
    for row, relation in enumerate(relations):
        if relation.inverse in rows:
            mirrors |= {row: rows[relation.inverse], rows[relation.inverse]: row}
    result = vectors.clone()
    result[list(mirrors)] = (vectors[list(mirrors)] + inverted(vectors[list(mirrors.values())])) / 2
    return result


def _sentences(text: str) -> list[Span]:
    from sentencex import segment  # pretraining, which has its sentences, runs without it

    pieces = [piece for line in text.splitlines(keepends=True) for piece in segment("en", line)]
    starts = [0]
    for piece in pieces:
        starts.append(max(text.find(piece, starts[-1]), starts[-1]) + len(piece))
    return list(pairwise([*starts[:-1], len(text)]))


def _completed(relation: Relation, known: Relation) -> Relation:
    return relation._replace(**{name: getattr(relation, name) or getattr(known, name) for name in Relation._fields})


def _with_first_pair(passages: list[Passage]) -> Passage | None:
    return next((each for each in passages if {0, 1} <= set(each.entities.tolist())), None)


def _best(evidence: list[Evidence]) -> list[Evidence]:
    """Overlapping windows may give the same mentions twice."""
    distinct: dict[tuple[Span, Span], Evidence] = {}
    for each in sorted(evidence, key=lambda each: -each.score):
        distinct.setdefault((each.head_span, each.tail_span), each)
    first, *others = distinct.values()
    return [first, *(each for each in others if each.score >= STATED)][:_EVIDENCE]


def _chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        if (size := size + len(document.text)) >= _CHARACTERS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
