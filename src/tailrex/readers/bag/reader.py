"""A trained bag model as a `Reader`, and its files."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import safetensors.numpy
import safetensors.torch
import torch

from tailrex.data.documents import Document, Evidence, Relation, Statement
from tailrex.data.tables import ENTITIES
from tailrex.data.tree import RelationTree
from tailrex.embeddings.knowledge import Knowledge
from tailrex.embeddings.vocabulary import Vocabulary
from tailrex.errors import InputError
from tailrex.readers.bag.scoring import score_with_evidence
from tailrex.readers.marked import sentence_bags
from tailrex.readers.protocol import STATED
from tailrex.storage import write_json
from tailrex.systems.assembly import EncoderFactory, build_network
from tailrex.systems.settings import Preset
from tailrex.training.dataset import Dataset

FILES = (
    "labels.json",
    "vocabulary.json",
    "entities.json",
    "transformer.json",
    "knowledge.safetensors",
    "weights.safetensors",
)
MIN_SCORE = 0.1
"""The score that a supported fact needs to be listed, unless the user says otherwise."""
_LABELS = ("relations", "support", "descriptions", "tree", "types", "graph_relations", "added")


@dataclass(frozen=True)
class BagReader:
    preset: Preset
    knowledge: Knowledge
    network: torch.nn.Module

    @property
    def relations(self) -> list[Relation]:
        return [Relation(name, description=self.knowledge.descriptions[name]) for name in self.knowledge.predicted]

    def read(self, documents: Iterable[Document], min_score: float = STATED) -> Iterator[list[Statement]]:
        """It finds only what a single sentence states."""
        return (list(self._statements(document, min_score)) for document in documents)

    def _statements(self, document: Document, min_score: float) -> Iterator[Statement]:
        bags, ends, instances = sentence_bags(document)
        data = Dataset(bags, self.knowledge, self.preset, next(self.network.parameters()).device)
        for batch, scores, by_sentence, text_scores, _ in score_with_evidence(self.network, data):
            for bag, relation in np.argwhere((text_scores >= min_score) & (scores >= MIN_SCORE)).tolist():
                best = batch.offsets[bag] + by_sentence[batch.offsets[bag] : batch.offsets[bag + 1], relation].argmax()
                sentence, *spans = instances[batch.instances[best]].tolist()
                marks = (spans[0], spans[1]), (spans[2], spans[3])
                evidence = Evidence(document.sentences[sentence], *marks, (sentence,), text_scores.item(bag, relation))
                head, tail = ends[batch.pairs[bag]]
                yield Statement(head, relation, tail, [evidence])

    def save(self, folder: Path) -> None:
        knowledge = self.knowledge
        labels = {name: getattr(knowledge, name) for name in _LABELS} | {"tree": knowledge.tree.paths}
        write_json(folder / "labels.json", labels)
        write_json(folder / "vocabulary.json", knowledge.vocabulary.words, indent=None)
        write_json(folder / "entities.json", knowledge.entities.to_pydict(), indent=None)
        if knowledge.transformer:
            write_json(folder / "transformer.json", knowledge.transformer, indent=None)
        (folder / "knowledge.safetensors").write_bytes(safetensors.numpy.save(knowledge.arrays))
        tensors = {name: value.cpu().contiguous() for name, value in self.network.state_dict().items()}
        (folder / "weights.safetensors").write_bytes(safetensors.torch.save(tensors))

    @classmethod
    def load(
        cls, folder: Path, preset: Preset, device: torch.device, encoder: EncoderFactory | None = None
    ) -> "BagReader":
        def content(name: str) -> bytes:
            return (folder / name).read_bytes()

        labels = json.loads(content("labels.json"))
        knowledge = Knowledge(
            **labels | {"tree": RelationTree(labels["tree"])},
            vocabulary=Vocabulary(json.loads(content("vocabulary.json"))),
            entities=pa.table(json.loads(content("entities.json")), schema=ENTITIES),
            transformer=json.loads(content("transformer.json")) if preset.transformer else None,
            arrays=safetensors.numpy.load(content("knowledge.safetensors")),
        )
        with torch.random.fork_rng(devices=[]):
            network = build_network(preset, knowledge, encoder)
        try:
            network.load_state_dict(safetensors.torch.load(content("weights.safetensors")))
        except RuntimeError:
            remedy = "Undo any edit of config.json, and pass the encoder that it was trained with."
            raise InputError("the weights do not fit the model's settings", remedy, file=folder) from None
        return cls(preset, knowledge, network.to(device).eval())
