"""Take a corpus through the pretrained reader: its mentions first, then what it states, and then the list of facts."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tailrex.corpus.scan import Scan, scan_corpus
from tailrex.corpus.tags import tag_set
from tailrex.data import ragged
from tailrex.data.bags import Bags
from tailrex.data.documents import Document
from tailrex.data.tables import TRIPLES
from tailrex.facts.known import mark_known
from tailrex.facts.prior import NEUTRAL
from tailrex.facts.ranking import Facts
from tailrex.facts.relations import require_types, types_in
from tailrex.facts.statements import CLAIMS, MERGED, lists_of, merge_claims, prior_claims, read_claims
from tailrex.progress import Stopwatch, log, track
from tailrex.readers.protocol import STATED
from tailrex.shards.engines import Stage
from tailrex.shards.spools import Shards
from tailrex.shards.workspace import Workspace
from tailrex.text.stored import documents_of, table_of
from tailrex.workflows.hub import is_general
from tailrex.workflows.model import Search
from tailrex.workflows.partitions import best_first, find_facts
from tailrex.workflows.shipping import ModelStage

if TYPE_CHECKING:
    from tailrex.workflows.reader_model import ReaderModel

PIECE_BYTES = 1 << 18
"""Of text, which takes the reader some seconds."""
PASSAGE = 2000
"""The characters that the reader takes in at once, roughly."""
FAINTEST = 0.05
"""The lowest `text_score` that is worked out."""
_SAMPLED_PIECES = 8
_COUNTS = b"counts"
_BY_FACT = """
    SELECT * FROM (
        SELECT * FROM claims
        WHERE score >= (SELECT lowest FROM limits)
            OR (head, relation, tail) IN (SELECT head, relation, tail FROM guesses)
        UNION ALL BY NAME SELECT * FROM guesses
    )
    ORDER BY head, relation, tail, score DESC, number, start, document, head_span, tail_span
"""
"""Most claims are faint, and only those that the prior suggests are of any use."""
_NUMBERED = CLAIMS.append(pa.field("number", pa.int64()))
"""With the document's place in the corpus."""


class Texts(NamedTuple):
    """A few, which pool their evidence."""

    documents: list[Document]
    candidates: Bags | None
    """For the prior."""


def store_pieces(documents: Iterable[pa.Table], space: Workspace) -> Shards:
    pieces = space.shards()
    with Stopwatch().stage("reading the corpus"):
        for table in documents:
            sizes = ragged.offsets_of(pc.binary_length(table["text"]).to_numpy())
            for part in ragged.cut(sizes, PIECE_BYTES, len(table)):
                pieces.add(table[part])
    return pieces


def sample_texts(pieces: Shards) -> list[str]:
    chosen = range(0, len(pieces), len(pieces) // _SAMPLED_PIECES + 1)
    return [text for at in chosen for text in pieces[at]["text"].to_pylist()]


def find_mentions(
    model: "ReaderModel", pieces: Shards, search: Search, space: Workspace, kept: Path | None = None
) -> Shards:
    """Stored documents, piece for piece. What is in the folder `kept` is not done again."""
    model.require_english(sample_texts(pieces))
    own_tags = search.ner is None or is_general(search.ner)
    may_add_types = len(model.listed) and (not own_tags or any(len(pc.list_flatten(t["mentions"])) for t in pieces))
    if not may_add_types:
        require_types(model.listed, model.types)
    stage = _FindStage(replace(model, prior=None), search.device, search.ner, frozenset(tag_set(search.ner_types)))
    found = _mapped(stage, pieces, space, kept, "finding mentions")
    counts = counts_of(found)
    log.info("%(sentences)d sentences, %(mentions)d mentions, of which %(values)d are values", counts)
    for what in counts.keys() - {"documents", "sentences", "mentions", "values"}:
        log.info("%s: %d", what, counts[what])
    if may_add_types:
        tagged = (pc.struct_field(pc.list_flatten(table["entities"]), "types") for table in found)
        require_types(model.listed, model.types | types_in(tagged))
    return found


def counts_of(found: Shards) -> Counter[str]:
    """Of the documents, sentences, mentions and values, and of what was left out."""
    counts = Counter(dict.fromkeys(("documents", "sentences", "mentions", "values"), 0))
    for part in found.parts:
        counts.update(json.loads(pq.read_schema(part).metadata[_COUNTS]))
    return counts


def read_documents(
    model: "ReaderModel", found: Shards, search: Search, space: Workspace, kept: Path | None = None
) -> Shards:
    """`CLAIMS` of the stored documents, each with its document's `number`."""
    stage = _ReadStage(replace(model, prior=None), search.device, _floor(model, search.min_score))
    return _mapped(stage, found, space, kept, "reading")


def scan_for_prior(model: "ReaderModel", pieces: Shards, space: Workspace) -> Scan | None:
    if model.prior is None:
        return None
    texts = (piece.select(["id", "text"]) for piece in pieces)
    return scan_corpus(
        texts, model.entities, model.known_triples(), space=space, sample_bytes=0, words=model.prior.words
    )


def merged_facts(
    model: "ReaderModel", claims: Shards, space: Workspace, guesses: Shards | None = None, lowest: float = STATED
) -> Iterator[pa.Table]:
    """`MERGED`, a part at a time: the facts that are guessed, or have at least the `lowest` `text_score`."""
    given = {"claims": claims or _NUMBERED.empty_table(), "guesses": guesses or CLAIMS.empty_table()}
    given["limits"] = pa.table({"lowest": [lowest]})
    return merge_claims(space.query(_BY_FACT, **given), model.preset.prior_weight)


def list_facts(model: "ReaderModel", claims: Shards, scan: Scan | None, search: Search, space: Workspace) -> Facts:
    """Memory-mapped. The prior judges the pairs of the `scan`."""
    guesses = space.shards()
    if model.prior is not None and scan is not None:
        likely = find_facts(model.prior, scan, TRIPLES.empty_table(), space, NEUTRAL, search.device, suggested=0)
        for batch in (batch for table in likely[:2] for batch in table.to_batches(2**13)):
            guesses.add(prior_claims(pa.table(batch), model.reader.relations))
    stated, suggested, left_out = space.shards(), space.shards(), 0
    for part in merged_facts(model, claims, space, guesses, _lowest(search.min_score)):
        facts = _new(model, part, search.min_score, search.include_known)
        stated.add(facts.supported)
        suggested.add(facts.suggested)
        left_out += facts.known
    schema = _new(model, MERGED.empty_table(), None, search.include_known).supported.schema
    return Facts(best_first(stated, schema, space), best_first(suggested, schema, space), left_out)


def facts_in_memory(
    model: "ReaderModel", inputs: Sequence[Texts], min_score: float | None, include_known: bool = False
) -> list[pa.Table]:
    """For each input, the facts that it states, best first. They are read in one pass, and do not sway each other."""
    relations, by_fact = model.reader.relations, [(name, "ascending") for name in TRIPLES.names]
    read = model.reader.read([each for texts in inputs for each in texts.documents], _floor(model, min_score))
    found = []
    for documents, candidates in inputs:
        claims = _claims(documents, islice(read, len(documents)), model).select(CLAIMS.names)
        if model.prior is not None and candidates:
            likely = model.prior.new_facts(candidates, TRIPLES.empty_table(), NEUTRAL, suggested=0)
            claims = pa.concat_tables([claims, *(prior_claims(table, relations) for table in likely[:2])])
        parts = merge_claims([claims.sort_by([*by_fact, ("score", "descending")])], model.preset.prior_weight)
        stated = _new(model, pa.concat_tables([MERGED.empty_table(), *parts]), min_score, include_known).supported
        found.append(stated.sort_by([("score", "descending"), *by_fact]))
    return found


def _floor(model: "ReaderModel", min_score: float | None) -> float:
    """A suggestion has a `text_score` too."""
    return FAINTEST if model.prior else _lowest(min_score)


def _lowest(min_score: float | None) -> float:
    """The `text_score` that a listed fact needs."""
    return STATED if min_score is None else min(STATED, max(min_score, FAINTEST))


def _new(model: "ReaderModel", facts: pa.Table, min_score: float | None, include_known: bool) -> Facts:
    lists = lists_of(facts, model.support, _lowest(min_score), min_score or 0)
    kept = [table.filter(~model.is_rejected(table)) for table in lists]
    kept = [
        mark_known(each, model.is_known(each)) if include_known else each.filter(~model.is_known(each)) for each in kept
    ]
    return Facts(kept[0], kept[1], sum(map(len, lists)) - sum(map(len, kept)))


def _claims(documents: Sequence[Document], statements: Iterable[list], model: "ReaderModel") -> pa.Table:
    relations = model.reader.relations
    rows = [
        row | {"number": number}
        for number, (document, found) in enumerate(zip(documents, statements, strict=True))
        for row in read_claims(document, found, relations)
    ]
    return pa.Table.from_pylist(rows, _NUMBERED)


def _mapped(stage: Stage, inputs: Shards, space: Workspace, kept: Path | None, what: str) -> Shards:
    """A stage gives a table and counts, which are stored together. A column `number` runs through all pieces."""
    results = space.shards() if kept is None else Shards.resumed(kept)
    done = len(results)
    first = sum(pq.read_metadata(part).num_rows for part in inputs.parts[:done])
    rest = Shards(inputs.folder, inputs.parts[done:])
    for table, counts in track(space.map(stage, rest), what, len(rest)):
        if (column := table.schema.get_field_index("number")) >= 0:
            table = table.set_column(column, "number", pc.add(table["number"], np.int64(first)))
        results.add(table.replace_schema_metadata({_COUNTS: json.dumps(counts)}))
        first += counts["documents"]
    return results


@dataclass(frozen=True)
class _FindStage(ModelStage["ReaderModel"]):
    ner: str | None
    ner_types: frozenset[str]

    records = ()

    def start(self) -> Callable[[pa.Table], tuple]:
        finder = self.model.finder(self.ner, self.ner_types)

        def find(piece: pa.Table) -> tuple:
            before = finder.counts + finder.left_out
            return table_of(finder(piece)), dict(finder.counts + finder.left_out - before)

        return find


@dataclass(frozen=True)
class _ReadStage(ModelStage["ReaderModel"]):
    min_score: float

    records = ()

    def start(self) -> Callable[[pa.Table], tuple]:
        return self._read

    def _read(self, stored: pa.Table) -> tuple:
        documents = documents_of(stored)
        claims = _claims(documents, self.model.reader.read(documents, self.min_score), self.model)
        return claims, {"documents": len(documents)}
