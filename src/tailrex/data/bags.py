"""Bags: every sentence that mentions an ordered pair of entities, with the pair's relations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data import ragged
from tailrex.data.parallel import in_parallel
from tailrex.data.ragged import Array
from tailrex.data.tables import INSTANCES, NA, PAIRS, SPAN_COLUMNS, TRIPLES, bytes_of, codes, joined, positions

FACTS = pa.schema([("pair", pa.int64()), ("relation", pa.string()), ("rows", pa.int64())])
NO_FACTS = FACTS.empty_table()
_FEW_ROWS = 2**12


@dataclass(frozen=True)
class Bags:
    """P pairs and their N instances. An instance is one sentence with the pair's two mentions marked.

    A bag holds each sentence once, however often the input repeated it.
    """

    pairs: pa.Table
    """P rows of `PAIRS`."""
    offsets: Array
    """[P + 1]: pair p owns instances `offsets[p]` up to `offsets[p + 1]`."""
    sentence: Array
    """[N]: each instance's row in `texts`."""
    spans: Array
    """[N, 4], int32: `SPAN_COLUMNS`."""
    texts: pa.LargeStringArray
    """Distinct sentences. Selections share them, so some may belong to no instance."""
    documents: pa.StringArray
    """For each text, a document that holds it, or null."""
    facts: pa.Table
    """`FACTS`, sorted by pair and without NA. `rows` counts input rows, repeats included, as the papers do."""
    syntax: pa.StringArray | None = None
    """[N]: dependency paths, where the input had a parse."""
    starts: Array | None = None
    """For each text, its offset in its document, where it came from a corpus."""

    @classmethod
    def from_instances(cls, table: pa.Table, keep_repeats: bool = False) -> "Bags":
        """Group a table of `INSTANCES`. Pairs keep the order of their first rows.

        `keep_repeats` is for comparing with published figures, whose bags hold every row.
        """
        coded = (in_parallel if len(table) > _FEW_ROWS else map)(codes, table.select(["text", "head", "tail"]).columns)
        (sentence, texts), (head, _), (tail, tails) = coded
        pair, distinct = codes(pa.chunked_array([head * len(tails) + tail]))
        spans = np.stack([table[name].to_numpy() for name in SPAN_COLUMNS], axis=1)

        # Of several markings of one sentence the closest stands, whatever the order of the rows.
        keys = pair * len(texts) + sentence
        order = np.argsort(keys, kind="stable")
        firsts = _run_starts(keys[order])
        sizes = np.diff(firsts, append=len(order))
        rivals = order[repeated := (sizes > 1).repeat(sizes)]
        starts = spans[rivals]
        order[repeated] = rivals[np.lexsort((starts[:, 0], np.abs(starts[:, 0] - starts[:, 2]), keys[rivals]))]
        kept = order if keep_repeats else order[firsts]

        has_parse = table["syntax"].null_count < len(table)
        return cls(
            pairs=_pairs(table, pair),
            offsets=ragged.offsets_of(np.bincount(pair[kept], minlength=len(distinct))),
            sentence=sentence[kept],
            spans=spans[kept],
            texts=texts,
            documents=table["document"].take(_first_rows(sentence)).combine_chunks(),
            facts=_facts(pair, table["relation"]),
            syntax=table["syntax"].take(kept).combine_chunks() if has_parse else None,
        )

    @classmethod
    def end_to_end(cls, parts: Sequence["Bags"]) -> "Bags":
        """Nothing is merged: a pair or a text that several parts have stands once for each."""
        first_pairs, first_texts = np.cumsum([(0, 0), *((len(part), len(part.texts)) for part in parts[:-1])], axis=0).T
        facts = [
            part.facts.set_column(0, "pair", pc.add(part.facts["pair"], first))
            for part, first in zip(parts, first_pairs, strict=True)
            if len(part.facts)
        ]
        paths = (pa.nulls(len(part.sentence), pa.string()) if part.syntax is None else part.syntax for part in parts)
        starts = [part.starts for part in parts if part.starts is not None]
        return cls(
            pairs=pa.concat_tables(part.pairs for part in parts).combine_chunks(),
            offsets=ragged.offsets_of(np.concatenate([part.sizes for part in parts])),
            sentence=np.concatenate([part.sentence + first for part, first in zip(parts, first_texts, strict=True)]),
            spans=np.concatenate([part.spans for part in parts]),
            texts=joined(*(part.texts for part in parts)),
            documents=joined(*(part.documents.cast(parts[0].documents.type) for part in parts)),
            facts=pa.concat_tables(facts or [NO_FACTS]),
            syntax=None if all(part.syntax is None for part in parts) else joined(*paths),
            starts=np.concatenate(starts) if len(starts) == len(parts) else None,
        )

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    @property
    def support(self) -> dict[str, int]:
        """Input rows per relation, by name. It decides which relations form the tail."""
        rows: Counter[str] = Counter()
        for relation, count in zip(self.facts["relation"].to_pylist(), self.facts["rows"].to_pylist(), strict=True):
            rows[relation] += count
        return dict(sorted(rows.items()))

    def text_bytes(self) -> tuple[Array, Array]:
        return bytes_of(self.texts)

    def id_bytes(self) -> tuple[Array, Array]:
        """`bytes_of` every head and then every tail."""
        return bytes_of(joined(self.pairs["head"], self.pairs["tail"]))

    def given_types(self) -> pa.ListArray | None:
        """Of every head and then every tail. None if no row gave any."""
        types = joined(self.pairs["head_types"], self.pairs["tail_types"])
        return types if len(types.values) else None

    def ids_and_names(self, pairs: Array) -> list[pa.Array]:
        """The first four columns of `PAIRS`, for the given pairs."""
        return self.pairs.select(PAIRS.names[:4]).take(pairs).columns

    def triples(self) -> pa.Table:
        """The facts as `TRIPLES`."""
        pairs = self.pairs.select(["head", "tail"]).take(self.facts["pair"])
        return pa.table([pairs["head"], self.facts["relation"], pairs["tail"]], schema=TRIPLES)

    def select(self, pairs: Array) -> "Bags":
        """The given pairs, each at most once, in the given order."""
        new_index = np.full(len(self), -1)
        new_index[pairs] = np.arange(len(pairs))
        fact_pairs = new_index[self.facts["pair"].to_numpy()]
        facts = self.facts.set_column(0, "pair", pa.array(fact_pairs)).filter(fact_pairs >= 0).sort_by("pair")
        instances, offsets = ragged.select(self.offsets, pairs)
        return replace(self._with_instances(instances, offsets), pairs=self.pairs.take(pairs), facts=facts)

    def at_most(self, sentences: int, rng: np.random.Generator) -> "Bags":
        """The same pairs, with larger bags sampled down."""
        return self._with_instances(*ragged.sample_rows(self.offsets, sentences, rng))

    def compact(self) -> "Bags":
        """The same bags without the texts that no instance uses."""
        if np.bincount(self.sentence, minlength=len(self.texts)).all():
            return self
        used, sentence = np.unique(self.sentence, return_inverse=True)
        texts, documents = self.texts.take(used), self.documents.take(used)
        starts = None if self.starts is None else self.starts[used]
        return replace(self, sentence=sentence, texts=texts, documents=documents, starts=starts)

    def both_ways(self) -> "Bags":
        """The same P pairs and N instances, and then each of them reversed and unlabelled. Parses are dropped."""
        names, other = self.pairs.column_names, {"head": "tail", "tail": "head"}
        reverses = self.pairs.select([other[name[:4]] + name[4:] for name in names]).rename_columns(names)
        return replace(
            self,
            pairs=pa.concat_tables([self.pairs, reverses]).combine_chunks(),
            offsets=ragged.offsets_of(np.tile(self.sizes, 2)),
            sentence=np.tile(self.sentence, 2),
            spans=np.concatenate([self.spans, np.roll(self.spans, 2, axis=1)]),
            syntax=None,
        )

    def to_instances(self) -> pa.Table:
        """`INSTANCES`: a row for each sentence and relation, with NA for a pair that has none."""
        fact_pairs = self.facts["pair"].to_numpy()
        negative = np.setdiff1d(np.arange(len(self)), fact_pairs)
        label_pairs = np.concatenate([fact_pairs, negative])
        labels = pa.concat_arrays([self.facts["relation"].combine_chunks(), pa.repeat(NA, len(negative))])
        order = np.argsort(label_pairs, kind="stable")
        instances, offsets = ragged.select(self.offsets, label_pairs[order])
        label = order[ragged.owners(offsets)]
        sentence = self.sentence[instances]
        syntax = pa.nulls(len(instances), pa.string()) if self.syntax is None else self.syntax.take(instances)
        columns = [self.texts.take(sentence), *self.spans[instances].T, labels.take(label)]
        pairs = self.pairs.take(label_pairs[label]).columns
        return pa.table([*pairs, *columns, self.documents.take(sentence), syntax], schema=INSTANCES)

    def gold(self, relations: list[str]) -> tuple[Array, Array]:
        """Each fact's pair and its index in `relations`, or -1 for a relation that is not listed."""
        return self.facts["pair"].to_numpy(), positions(self.facts["relation"], pa.array(relations, pa.string()))

    def _with_instances(self, instances: Array, offsets: Array) -> "Bags":
        syntax = None if self.syntax is None else self.syntax.take(instances)
        return replace(
            self, offsets=offsets, sentence=self.sentence[instances], spans=self.spans[instances], syntax=syntax
        )


def _facts(pair: Array, labels: pa.ChunkedArray) -> pa.Table:
    if labels.null_count == len(labels):
        return NO_FACTS
    names = pa.array(sorted(set(labels.unique().to_pylist()) - {NA, None}), pa.string())
    relation = positions(labels, names)
    keys, rows = np.unique((pair * len(names) + relation)[relation >= 0], return_counts=True)
    return pa.table([keys // len(names), names.take(keys % len(names)), rows], schema=FACTS)


def _pairs(table: pa.Table, pair: Array) -> pa.Table:
    """Each pair's first row, with the types of all its rows."""
    first = _first_rows(pair)
    pairs = table.select(PAIRS.names).take(first).combine_chunks()
    for column in ("head_types", "tail_types") if len(first) < len(pair) else ():
        if not any(len(chunk.values) for chunk in table[column].chunks):
            continue
        kind, _ = codes(pc.binary_join(table[column], "\n"))
        if len(odd := np.flatnonzero(kind != kind[first][pair])):
            types = pairs[column].to_pylist()
            for index, more in zip(pair[odd], table[column].take(odd).to_pylist(), strict=True):
                types[index] = sorted({*types[index], *more})
            pairs = pairs.set_column(PAIRS.get_field_index(column), column, pa.array(types, PAIRS.field(column).type))
    return pairs


def _first_rows(numbers: Array) -> Array:
    return _run_starts(np.maximum.accumulate(numbers))


def _run_starts(ordered: Array) -> Array:
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts.nonzero()[0]
