"""What a model is trained from."""

from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from tailrex.checkpoints import fingerprint
from tailrex.data.bags import Bags
from tailrex.data.tables import ENTITIES, PAIRS, RELATIONS, TRIPLES, PathArg


@dataclass(frozen=True)
class Materials:
    train: Bags
    valid: Bags
    other_held_out: pa.Table = field(default_factory=PAIRS.empty_table)
    """Pairs besides the validation ones whose facts must not reach a side input."""
    triples: pa.Table = field(default_factory=TRIPLES.empty_table)
    entities: pa.Table = field(default_factory=ENTITIES.empty_table)
    relations: pa.Table = field(default_factory=RELATIONS.empty_table)
    corpus: pa.Array | None = None
    """Unlabelled sentences, for word vectors."""
    cooccurrence: pa.Table | None = None
    word_vectors: PathArg | None = None
    relation_vectors: PathArg | None = None
    cache: Path | None = None
    """Where word, entity and relation vectors are kept between trainings."""
    device: str = "cpu"
    """The type of device that may learn the vectors of a large graph."""
    negative_share: float = 1.0
    """The share of a corpus's unlinked pairs that were drawn as NA."""
    closed: bool = False
    """The user gave the entities as a table."""
    feedback: pa.Table | None = None
    """`TRIPLES` and `accepted`, once `with_feedback` has applied them. It also sets the fields below."""
    known: pa.Table | None = None
    """The facts that are not new, if those are not all of the graph's and the bags'."""
    labelled_pairs: int | None = None
    """Training pairs from this row on have no labels but the decisions."""

    def fingerprint(self) -> str:
        files = {name: Path(path) for name in ("word_vectors", "relation_vectors") if (path := getattr(self, name))}
        return fingerprint(vars(self) | files | {"cache": None, "device": None})
