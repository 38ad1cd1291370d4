"""Everything that is fixed before training. With a preset, it determines the shape of the network."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.data.tables import TRIPLES, bytes_of, joined, positions
from tailrex.data.tree import RelationTree
from tailrex.embeddings.prototypes import prototypes
from tailrex.embeddings.vocabulary import Index, Vocabulary


@dataclass
class Knowledge:
    relations: list[str]
    """What the model predicts, NA first."""
    support: dict[str, int]
    """Training rows per relation."""
    descriptions: dict[str, str]
    tree: RelationTree
    vocabulary: Vocabulary
    entities: pa.Table
    """`ENTITIES`. Row n has the number n + 1, and 0 stands for any other entity."""
    types: list[str]
    """Numbered from 1 in the same way."""
    graph_relations: list[str]
    """`relations`, then those that only the graph has."""
    added: list[str] = field(default_factory=list)
    """Relations that were added after training, which the network itself does not know."""
    transformer: dict[str, Any] | None = None
    """The settings and tokenizer of a pretrained encoder."""
    arrays: dict[str, Array] = field(default_factory=dict)
    """Facts are [F, 3] numbers of head, relation and tail.

    - `facts`: those of the training bags.
    - `known`: every fact that the model was shown, held out or not. It keeps them from being proposed as new, and is
      never an input of the network.
    - `pairs`: [P, 2], the training pairs.
    - `reviewed`: [N, 4], the facts that training was given a decision on, and 1 for those accepted.
    - `entity_vectors`, `relation_vectors` and others, where the preset uses them.
    - What `facts.finishing` and `readers.bag.additions` fit once the network is trained.
    """

    @property
    def predicted(self) -> list[str]:
        """The columns of a matrix of scores."""
        return self.relations[1:] + self.added

    @property
    def fact_relations(self) -> list[str]:
        """What the relation of a numbered fact stands for."""
        return list(dict.fromkeys(self.graph_relations + self.added))

    @property
    def reviewed(self) -> Array:
        return self.arrays.get("reviewed", np.zeros((0, 4), np.int32))

    @cached_property
    def _index(self) -> Index:
        return Index(joined(self.entities["id"]))

    @cached_property
    def _known_keys(self) -> Array:
        return np.append(np.sort(self._keys(self.arrays["known"])), np.iinfo(np.int64).max)

    @cached_property
    def entity_types(self) -> tuple[Array, Array]:
        """`type_numbers` of every entity by its number."""
        return self.type_numbers(joined(pa.array([[]], self.entities["types"].type), self.entities["types"]))

    @cached_property
    def leaf_prototypes(self) -> Array | None:
        """[R - 1, size]: the mean offset of each relation's training pairs, if there are entity vectors."""
        if "entity_vectors" not in self.arrays:
            return None
        return prototypes(self.arrays["entity_vectors"], self.arrays["facts"], self.tree)[self.tree.ancestors[-1, 1:]]

    def type_numbers(self, lists: pa.Array) -> tuple[Array, Array]:
        """The distinct types of each list that the model knows, end to end, and the offsets."""
        names = lists.flatten().dictionary_encode()
        number = {name: index + 1 for index, name in enumerate(self.types)}
        ids = np.array([number.get(coarse_type(name), 0) for name in names.dictionary.to_pylist()], np.int64)
        ids, width = ids[names.indices.to_numpy()], len(self.types) + 1
        rows, ids = np.divmod(np.unique((lists.value_parent_indices().to_numpy() * width + ids)[ids > 0]), width)
        return ids, ragged.offsets_of(np.bincount(rows, minlength=len(lists)))

    def number_pairs(self, table: pa.Table) -> Array:
        """[P, 2]: the numbers of each row's `head` and `tail`."""
        return self.number_ends(*bytes_of(joined(table["head"], table["tail"])))

    def number_ends(self, data: Array, offsets: Array) -> Array:
        """The same from `bytes_of` every head and then every tail."""
        return np.ascontiguousarray(self._index.numbers(data, offsets).reshape(2, -1).T)

    def numbered(self, triples: pa.Table) -> Array:
        """[F, 3], row by row. A relation that the model does not know is -1."""
        head, tail = self.number_pairs(triples).T
        relation = positions(triples["relation"], pa.array(self.fact_relations))
        return np.stack([head, relation, tail], axis=1).astype(np.int32)

    def number_facts(self, *tables: pa.Table) -> Array:
        """[F, 3]: the distinct `TRIPLES` of the tables, in order."""
        keys = np.unique(np.concatenate([self._keys(self.numbered(table)) for table in tables]))
        return np.stack(np.unravel_index(keys, self._shape), axis=1).astype(np.int32)

    def is_known(self, triples: pa.Table) -> Array:
        keys = self._keys(self.numbered(triples))
        return self._known_keys[np.searchsorted(self._known_keys, keys)] == keys

    def decisions_on(self, triples: pa.Table) -> Array:
        """For each, 1 if training was told to accept it, -1 to reject it, and else 0."""
        keys, accepted = self._keys(self.numbered(triples)), self.reviewed[:, 3] > 0
        reviewed = self._keys(self.reviewed[:, :3])
        return np.isin(keys, reviewed[accepted]).astype(np.int8) - np.isin(keys, reviewed[~accepted])

    def known_triples(self) -> pa.Table:
        head, relation, tail = self.arrays["known"].T
        ids = self.entities["id"]
        return pa.table(
            [ids.take(head - 1), pa.array(self.fact_relations).take(relation), ids.take(tail - 1)], schema=TRIPLES
        )

    @property
    def _shape(self) -> tuple[int, int, int]:
        return len(self.entities) + 1, len(self.fact_relations), len(self.entities) + 1

    def _keys(self, facts: Array) -> Array:
        """A number for each fact, in their order. What the model does not know gets one that no fact of its has."""
        return np.ravel_multi_index(tuple(facts.T), self._shape, mode="clip")


def coarse_type(name: str) -> str:
    """A FIGER path such as `/person/artist` reduces to its first level. Any other name stands."""
    return "/" + name.split("/")[1] if name.startswith("/") else name
