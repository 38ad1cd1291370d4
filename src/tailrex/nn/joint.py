"""The readout of our own presets: one bag per pair, a sigmoid per relation, and weights that relations share."""

from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data.ragged import Array
from tailrex.embeddings.knowledge import Knowledge
from tailrex.nn.batch import Batch, Scores
from tailrex.nn.channels import combine
from tailrex.nn.clues import Clue, Clues
from tailrex.nn.dropout import Dropout
from tailrex.nn.linear import Linear, linear
from tailrex.nn.relations import RelationLayer, facts_per_relation

_SHARED_UNITS = 16
_FEW_FACTS = 5
_SHORTCUT = 0.3
"""Its many inputs would otherwise learn faster than the layers beside it."""


class Reading(NamedTuple):
    """What the sentences say. Logits have a column for each relation but NA."""

    masked: Tensor
    """[S, hidden], without the names."""
    sentence: Tensor
    """Logits of each sentence alone, from `masked`."""
    text: Tensor | None
    """Logits of each bag's sentences together, from `masked`."""
    written: Tensor
    """[S, n]: `masked` and the mentions' vectors."""


class JointReadout(nn.Module):
    """Two predictions. One reads the sentences alone, and is the evidence. The other also has the clues and `mentions`.

    `mentions` maps a batch to a vector [S, size] per sentence, from what the encoder is not shown, such as the names.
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
        self.read = Linear(size, hidden)
        self.text_relations = RelationLayer(knowledge, hidden, share)
        self.pooled_relations = RelationLayer(knowledge, hidden + 2, share) if pooled_text else None
        # With the names masked, no sentence is sure of a rare relation. So evidence is judged under a flatter prior, in
        # which a relation's frequency counts by its square root.
        facts = facts_per_relation(knowledge).clamp(min=_FEW_FACTS)
        self.register_buffer("rarity", (facts.max() / facts).log() / 2, persistent=False)
        self.register_buffer("shifts", torch.zeros_like(facts))
        written = hidden + sum(cast(int, part.size) for part in mentions.values())
        self.from_text = Linear(written, hidden)
        self.from_clues = Linear(2 + sum(clue.size for clue in clues.values()), hidden)
        self.top = Linear(hidden, hidden)
        self.relations = RelationLayer(knowledge, hidden, share)
        self.shortcut = nn.Parameter(torch.zeros(len(facts), written)) if shortcut else None
        channels = 2 + sum(clue.channels for clue in clues.values())
        self.weigh = nn.Linear(channels, _SHARED_UNITS)
        self.by_unit, self.by_channel = nn.Parameter(torch.zeros(_SHARED_UNITS)), nn.Parameter(torch.zeros(channels))

    def logits(self, vectors: Tensor, batch: Batch) -> tuple[Tensor, Reading, list[Tensor]]:
        """Of the pair [B, R - 1], what its sentences say, and features, each [B, n], that the logits are linear in."""
        reading = self._reading(vectors, [part(batch) for part in self.mentions.values()], batch)
        pair, features = self._pair(reading, [clue.once(batch) for clue in self._clues], batch)
        return pair, reading, features

    def forward(self, vectors: Tensor, batch: Batch, evidence: bool) -> Scores:
        logits, reading, features = self.logits(vectors, batch)
        pair = (logits + self.shifts).sigmoid_()
        if not evidence:
            return Scores(pair, None)
        text = None if reading.text is None else reading.text.sigmoid()
        return Scores(
            pair, (reading.sentence + self.rarity).sigmoid_(), text, torch.cat(features, dim=1), reading.masked
        )

    def influences(self, vectors: Tensor, batch: Batch) -> dict[str, Tensor]:
        """Text is hidden by zeros, and any other source by making the two entities strangers to it."""
        mentions, found = [part(batch) for part in self.mentions.values()], [clue.once(batch) for clue in self._clues]
        reading, blank = self._reading(vectors, mentions, batch), [0 * part for part in mentions]
        cases = {"text": (self._reading(0 * vectors, blank, batch), found)}
        for source in dict.fromkeys(clue.source for clue in self._clues):
            clues = zip(self._clues, found, strict=True)
            cases[source] = (
                reading,
                [clue.once(batch.strangers) if clue.source == source else was for clue, was in clues],
            )
        whole = self._pair(reading, found, batch)[0]
        return {source: whole - self._pair(*case, batch)[0] for source, case in cases.items()}

    @property
    def _clues(self) -> list[Clue]:
        return cast(list[Clue], list(self.clues.values()))

    def _sizes(self, batch: Batch) -> list[Array]:
        sizes = np.minimum(np.diff(batch.offsets), self.largest_bag).astype(np.float32)
        return [np.column_stack([np.log(sizes), sizes == 1])]

    def _reading(self, vectors: Tensor, mentions: list[Tensor], batch: Batch) -> Reading:
        masked = self.read(self.dropout(vectors)).relu_()
        dropped, text = self.dropout(masked), None
        if self.pooled_relations is not None:
            text = self.pooled_relations(torch.cat([batch.mean(dropped), *batch.by_bag(self._sizes)], dim=1))
        written = torch.cat([masked, *map(self.input_dropout, mentions)], dim=1)
        return Reading(masked, self.text_relations(dropped), text, written)

    def _pair(self, reading: Reading, found: list[Clues], batch: Batch) -> tuple[Tensor, list[Tensor]]:
        known = batch.by_bag(self._sizes) + [vector for clues in found for vector in clues.vectors]
        from_clues = self.from_clues.of_parts([self.input_dropout(vector) for vector in known])
        hidden = (batch.max(self.from_text(reading.written)) + from_clues).relu_()
        top = hidden + self.top(self.dropout(hidden)).relu_()
        own, features = self.relations(self.dropout(top)), [top]
        if self.shortcut is not None:
            features.append(batch.mean(reading.written))
            own = own.add(linear(features[-1], self.shortcut), alpha=_SHORTCUT)

        # Logits of unrelated pairs lie near -6. The text's are detached, so that the clues cannot bend the evidence.
        text = batch.max(reading.sentence.detach())
        channels = [(own + 6) / 4, (text + 6) / 4, *(channel for clues in found for channel in clues.channels)]
        return own + combine(channels, self.weigh, 2 * self.by_unit, self.by_channel), features
