"""The readout of our own presets: one bag per pair, a sigmoid per relation, and weights that relations share."""

from typing import Any, Generic, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data.ragged import Array
from tailrex.embeddings.knowledge import Knowledge
from tailrex.nn.batch import Batch, Scores
from tailrex.nn.clues import Clue, Clues
from tailrex.nn.dropout import Dropout
from tailrex.nn.on_host import operations_on
from tailrex.nn.operations import Frozen, Layer, Matrix, Operations, SharedNetwork
from tailrex.nn.relations import RelationLayer, facts_per_relation

_SHARED_UNITS = 16
FEW_FACTS = 5
"""A relation with fewer counts as no rarer."""
_SHORTCUT = 0.3
"""Its many inputs would otherwise learn faster than the layers beside it."""


class Reading(NamedTuple, Generic[Matrix]):
    """What the sentences say. Logits have a column for each relation but NA."""

    masked: Matrix
    """[S, hidden], without the names."""
    sentence: Matrix
    """Logits of each sentence alone, from `masked`."""
    text: Matrix | None
    """Logits of each bag's sentences together, from `masked`."""
    written: Matrix
    """[S, n]: `masked` and the mentions' vectors."""


class JointReadout(nn.Module):
    """Two predictions. One reads the sentences alone, and is the evidence. The other also has the clues and `mentions`.

    Each of `mentions` gives a vector [S, size] per sentence, from what the encoder is not shown, such as the names.
    """

    rarity: Tensor
    shifts: Tensor
    """Added to the logits of the pair, once training is over, to calibrate them."""

    def __init__(
        self,
        knowledge: Knowledge,
        size: int,
        hidden: int,
        dropout: float,
        clues: dict[str, Clue],
        mentions: dict[str, nn.Module],
        share: bool,
        shortcut: bool,
        pooled_text: bool,
    ) -> None:
        super().__init__()
        self.clues, self.mentions = nn.ModuleDict(clues), nn.ModuleDict(mentions)
        self.largest_bag = int(knowledge.arrays["largest_bag"][0])
        self.dropout, self.input_dropout = Dropout(dropout), Dropout(dropout / 2)
        self.read = nn.Linear(size, hidden)
        self.text_relations = RelationLayer(knowledge, hidden, share)
        self.pooled_relations = RelationLayer(knowledge, hidden + 2, share) if pooled_text else None
        # With the names masked, no sentence is sure of a rare relation. So evidence is judged under a flatter prior, in
        # which a relation's frequency counts by its square root.
        facts = facts_per_relation(knowledge).clamp(min=FEW_FACTS)
        self.register_buffer("rarity", (facts.max() / facts).log() / 2, persistent=False)
        self.register_buffer("shifts", torch.zeros_like(facts))
        written = hidden + sum(cast(int, part.size) for part in mentions.values())
        self.from_text = nn.Linear(written, hidden)
        self.from_clues = nn.Linear(2 + sum(clue.size for clue in clues.values()), hidden)
        self.top = nn.Linear(hidden, hidden)
        self.relations = RelationLayer(knowledge, hidden, share)
        self.shortcut = nn.Parameter(torch.zeros(len(facts), written)) if shortcut else None
        channels = 2 + sum(clue.channels for clue in clues.values())
        self.weigh = nn.Linear(channels, _SHARED_UNITS)
        self.by_unit, self.by_channel = nn.Parameter(torch.zeros(_SHARED_UNITS)), nn.Parameter(torch.zeros(channels))
        self._frozen: dict[torch.device, Frozen] = {}

    def train(self, mode: bool = True) -> "JointReadout":
        self._frozen = {}
        return super().train(mode)

    def operations(self, batch: Batch) -> Operations[Any]:
        """In scoring, what they derive from the weights holds until the mode is next set."""
        frozen = None if self.training or torch.is_grad_enabled() else self._frozen.setdefault(batch.device, {})
        return operations_on(batch, frozen)

    def logits(self, on: Operations[Matrix], vectors: Matrix) -> tuple[Matrix, Reading[Matrix], list[Matrix]]:
        """Of the pair [B, R - 1], what its sentences say, and features, each [B, n], that the logits are linear in."""
        reading = self._reading(on, vectors, *(part(on) for part in self.mentions.values()))
        pair, features = self._pair(on, reading, [clue(on) for clue in self._clues])
        return pair, reading, features

    def forward(self, vectors: Tensor, batch: Batch, evidence: bool) -> Scores:
        logits, reading, features = self.logits(on := self.operations(batch), on.given(vectors))
        if not evidence:
            return Scores((on.tensors(logits)[0] + self.shifts).sigmoid_(), None)
        pooled = [] if reading.text is None else [reading.text]
        pair, sentence, joined, masked, *text = on.tensors(
            logits, reading.sentence, on.joined(features), reading.masked, *pooled
        )
        scores = (pair + self.shifts).sigmoid_(), (sentence + self.rarity).sigmoid_()
        return Scores(*scores, text[0].sigmoid() if text else None, joined, masked)

    def influences(self, vectors: Tensor, batch: Batch) -> dict[str, Tensor]:
        """Text is hidden by zeros, and any other source by making the two entities strangers to it."""
        on = self.operations(batch)
        text, found = (
            [on.given(vectors), *(part(on) for part in self.mentions.values())],
            [clue(on) for clue in self._clues],
        )
        reading, strangers = self._reading(on, *text), on.beside(batch.strangers)
        cases = {"text": (self._reading(on, *(on.add(part, part, -1) for part in text)), found)}
        for source in dict.fromkeys(clue.source for clue in self._clues):
            clues = zip(self._clues, found, strict=True)
            cases[source] = reading, [clue(strangers) if clue.source == source else was for clue, was in clues]
        whole, *hidden = on.tensors(*(self._pair(on, *case)[0] for case in [(reading, found), *cases.values()]))
        return {source: whole - logits for source, logits in zip(cases, hidden, strict=True)}

    @property
    def _clues(self) -> list[Clue]:
        return cast(list[Clue], list(self.clues.values()))

    def _sizes(self, batch: Batch) -> list[Array]:
        sizes = np.minimum(batch.sizes, self.largest_bag, dtype=np.float32)[:, None]
        return [np.concatenate([np.log(sizes), sizes == 1], axis=1)]

    def _reading(self, on: Operations[Matrix], vectors: Matrix, *mentions: Matrix) -> Reading[Matrix]:
        masked = on.linear([on.dropped(vectors, self.dropout)], Layer.of(self.read), relu=True)
        dropped, text = on.dropped(masked, self.dropout), None
        if self.pooled_relations is not None:
            text = on.linear([on.mean(dropped), on.fixed(*on.by_bag(self._sizes))], self.pooled_relations.layer)
        written = on.joined([masked, *(on.dropped(part, self.input_dropout) for part in mentions)])
        return Reading(masked, on.linear([dropped], self.text_relations.layer), text, written)

    def _pair(
        self, on: Operations[Matrix], reading: Reading[Matrix], found: list[Clues[Matrix]]
    ) -> tuple[Matrix, list[Matrix]]:
        known = on.fixed(*on.by_bag(self._sizes)), *(vector for clues in found for vector in clues.vectors)
        from_clues = on.linear([on.dropped(vector, self.input_dropout) for vector in known], Layer.of(self.from_clues))
        from_text = on.linear([reading.written], Layer.of(self.from_text))
        hidden = on.add(on.max(from_text), from_clues, relu=True)
        top = on.add(hidden, on.linear([on.dropped(hidden, self.dropout)], Layer.of(self.top), relu=True))
        own, features = on.linear([on.dropped(top, self.dropout)], self.relations.layer), [top]
        if self.shortcut is not None:
            features.append(on.mean(reading.written))
            own = on.add(own, on.linear(features[-1:], Layer(self.shortcut)), _SHORTCUT)

        # The text's logits get no gradient from here, so that the clues cannot bend the evidence.
        channels = [channel for clues in found for channel in clues.channels]
        network = SharedNetwork(self.weigh.weight, self.weigh.bias, self.by_unit, self.by_channel)
        return on.refined(own, on.max(reading.sentence), channels, network), features
