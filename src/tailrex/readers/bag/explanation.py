"""What each source adds to a fact's score, and the relations whose prototypes lie nearest to its pair."""

import numpy as np
import pyarrow as pa
import torch
from torch import nn

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.embeddings.prototypes import mutual_relations
from tailrex.formats.facts import FACTS, SOURCES
from tailrex.kernels.threads import own_turn
from tailrex.training.dataset import Dataset

_NEAREST = 3


def explanations(network: nn.Module, data: Dataset, pairs: Array, relations: Array) -> pa.Array:
    """For each fact of a pair and a column of the scores. A source that the model lacks is null."""
    falls = {source: np.full(len(pairs), np.nan) for source in SOURCES}
    trained = np.flatnonzero(relations < len(data.relations) - 1)
    row = np.full(len(data), -1)
    for batch in data.scoring_batches(np.unique(pairs[trained])) if data.preset.aggregator == "joint" else ():
        row[batch.pairs] = np.arange(len(batch))
        facts = trained[row[pairs[trained]] >= 0]
        with torch.no_grad(), own_turn():
            for source, values in network.influences(batch).items():  # type: ignore[operator]
                falls[source][facts] = values.cpu().numpy()[row[pairs[facts]], relations[facts]]
        row[batch.pairs] = -1
    columns = [pa.array(values.round(2), from_pandas=True) for values in falls.values()]
    return pa.StructArray.from_arrays([*columns, _nearest(data, pairs)], fields=FACTS.field("explanation").type.fields)


def _nearest(data: Dataset, pairs: Array) -> pa.Array:
    knowledge, kept = data.knowledge, min(_NEAREST, len(data.relations) - 1)
    similarity, nearest = np.zeros((2, len(pairs), kept))
    if (prototypes := knowledge.leaf_prototypes) is not None:
        for rows in np.array_split(np.arange(len(pairs)), len(pairs) // 4096 + 1):
            offsets = mutual_relations(knowledge.arrays["entity_vectors"], data.entities[pairs[rows]])
            similarity[rows], nearest[rows] = torch.from_numpy(offsets @ prototypes.T).topk(kept)
    near = similarity > 0
    fields = pa.array(data.relations[1:]).take(nearest[near].astype(int)), similarity[near].round(2)
    offsets = ragged.offsets_of(near.sum(axis=1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, ["relation", "similarity"]))
