"""Which entity each match stands for, judged within its document."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from tailrex.corpus.mentions import AMBIGUOUS, KEPT, ORDINARY_WORD, SOMEONE_ELSE, Matches
from tailrex.corpus.names import NOBODY, SHARED, Names
from tailrex.corpus.text import Text
from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.data.tables import joined, positions

_STRANGER = -3

Links = tuple[Array, Array]
"""Offsets by entity, and the entities that the graph joins it to."""


def links_of(names: Names, entities: pa.Table, triples: pa.Table) -> Links:
    """Only of the entities that share a name."""
    sharing = entities["id"].take(names.bearers[names.entity[ragged.owners(names.bearer_offsets)] == SHARED])
    keys = np.zeros(0, np.int64)
    if len(sharing):
        rows = triples.filter(pc.or_(pc.is_in(triples["head"], sharing), pc.is_in(triples["tail"], sharing)))
        ends = positions(joined(rows["head"], rows["tail"]), entities["id"]).reshape(2, -1)
        ends = ends[:, (ends >= 0).all(axis=0)]
        keys = np.unique(ends << 32 | ends[::-1])
    source, target = np.divmod(keys, 1 << 32)
    return ragged.offsets_of(np.bincount(source, minlength=len(entities))), target


def resolve(matches: Matches, text: Text, sentence: Array, names: Names, links: Links) -> Array:
    """Each match's entity, or a negative number. The reasons for those that get none go into `matches.verdict`."""
    form, verdict = matches.form, matches.verdict
    document = np.searchsorted(text.document_starts, matches.start, side="right")
    line = np.searchsorted(text.line_starts, matches.start, side="right")
    entity = np.where(matches.entity >= 0, matches.entity, names.entity[form])
    entity = np.where(verdict == KEPT, entity, np.where(matches.ends_full_name, _STRANGER, NOBODY))

    surname = np.full(len(form), -1)
    surname[entity >= 0] = names.surname[entity[entity >= 0]]
    # Numbered afresh, so that a short text costs nothing per form.
    present, numbers = np.unique(np.append(form, np.where(surname >= 0, surname, form)), return_inverse=True)
    open_to_surname = (verdict == KEPT) & ~matches.locative & ~matches.linked
    _resolve_surnames(entity, numbers.reshape(2, -1), open_to_surname, document, line, len(present))
    verdict[(verdict == KEPT) & (entity == _STRANGER)] = SOMEONE_ELSE

    # A shared name has no entity yet, so it is confirmed by its own form.
    key = document * (len(names.surname) + len(names.forms)) + np.where(entity >= 0, entity + len(names.forms), form)
    doubtful = np.flatnonzero((verdict == KEPT) & matches.doubtful)
    verdict[doubtful[~np.isin(key[doubtful], key[(verdict == KEPT) & ~matches.doubtful])]] = ORDINARY_WORD
    entity[verdict != KEPT] = NOBODY

    if (entity == SHARED).any():
        entity = _resolve_shared(entity, form, document, sentence, names.bearer_offsets, names.bearers, *links)
        verdict[entity == SHARED] = AMBIGUOUS
    return entity


@njit(cache=True, nogil=True)
def _resolve_surnames(entity: Array, numbers: Array, is_open: Array, document: Array, line: Array, forms: int) -> None:
    """A surname is the person last named in full in its paragraph, or else whatever it first meant in the document."""
    first, latest = np.zeros(forms, np.int64), np.zeros(forms, np.int64)
    first_document, latest_line = np.full(forms, -1), np.full(forms, -1)
    for row in range(len(entity)):
        own, short = numbers[0, row], numbers[1, row]
        if is_open[row] and latest_line[own] == line[row]:
            entity[row] = latest[own]
        elif is_open[row] and first_document[own] == document[row]:
            entity[row] = first[own]
        elif entity[row] != NOBODY:
            if short != own or entity[row] == _STRANGER:
                latest[short], latest_line[short] = entity[row], line[row]
            if first_document[short] != document[row]:
                first[short], first_document[short] = entity[row], document[row]


@njit(cache=True, nogil=True)
def _resolve_shared(
    entity: Array,
    form: Array,
    document: Array,
    sentence: Array,
    bearer_offsets: Array,
    bearers: Array,
    link_offsets: Array,
    linked: Array,
) -> Array:
    """A shared name is the bearer that the document also names in another way, or else the best linked to it.

    Links to anything in the mention's own sentence do not count. If they did, a pair would appear because its fact
    is in the graph, and a held-out pair would give its label away.
    """
    resolved = entity.copy()
    in_document, in_sentence = np.full((2, len(link_offsets)), -1, np.int32)
    document_end = sentence_end = 0
    for row in range(len(entity)):
        while document_end < len(entity) and document[document_end] == document[row]:
            if entity[document_end] >= 0:
                in_document[entity[document_end]] = document[row]
            document_end += 1
        while sentence_end < len(entity) and sentence[sentence_end] == sentence[row]:
            if entity[sentence_end] >= 0:
                in_sentence[entity[sentence_end]] = sentence[row]
            elif entity[sentence_end] == SHARED:
                other = form[sentence_end]
                in_sentence[bearers[bearer_offsets[other] : bearer_offsets[other + 1]]] = sentence[row]
            sentence_end += 1
        if entity[row] != SHARED:
            continue
        best = 0
        for bearer in bearers[bearer_offsets[form[row]] : bearer_offsets[form[row] + 1]]:
            score = len(link_offsets) * (in_document[bearer] == document[row])
            for other in linked[link_offsets[bearer] : link_offsets[bearer + 1]]:
                score += in_document[other] == document[row] and in_sentence[other] != sentence[row]
            if score >= best:
                resolved[row] = bearer if score > best else SHARED
                best = score
    return resolved
