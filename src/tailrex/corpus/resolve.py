"""Which entity each match stands for, judged within its document."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from tailrex.corpus.mentions import Matches
from tailrex.corpus.names import NOBODY, SHARED, SYMBOL, Names
from tailrex.corpus.verdicts import AMBIGUOUS, KEPT, ORDINARY_WORD, SOMEONE_ELSE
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


def resolve(matches: Matches, document: Array, line: Array, sentence: Array, names: Names, links: Links) -> Array:
    """Each match's entity, or a negative number. The reasons for those that get none go into `matches.verdict`.

    Documents and lines count from 1. So the notes on each form can start as zeros, which cost a short text nothing.
    """
    form, verdict, forms = matches.form, matches.verdict, len(names.forms)
    entity = np.where(matches.entity >= 0, matches.entity, names.entity[form])
    entity = np.where(verdict == KEPT, entity, np.where(matches.ends_full_name, _STRANGER, NOBODY))

    is_open = (verdict == KEPT) & ~matches.locative & ~matches.linked
    _resolve_surnames(
        entity, form, names.surname, is_open, matches.leads, document, line, np.zeros((forms, 4), np.int32)
    )
    verdict[(verdict == KEPT) & (entity == _STRANGER)] = SOMEONE_ELSE

    # A shared name has no entity yet, so it is confirmed by its own form.
    meaning = np.where(entity >= 0, entity + forms, form)
    _confirm(verdict, matches.doubtful, meaning, document, np.zeros(forms + len(names.surname), np.int32))
    entity[verdict != KEPT] = NOBODY

    if (entity == SHARED).any():
        is_term = names.is_noun[form] & (matches.end - matches.start > SYMBOL)
        bearers = names.bearer_offsets, names.bearers, names.is_main_name
        entity = _resolve_shared(entity, form, document, sentence, is_term, *bearers, *links)
        verdict[entity == SHARED] = AMBIGUOUS
    return entity


@njit(cache=True, nogil=True)
def _resolve_surnames(
    entity: Array, form: Array, surname: Array, is_open: Array, leads: Array, document: Array, line: Array, notes: Array
) -> None:
    """A surname is the person last named in full in its paragraph, or else whatever it first meant in the document.

    A relative who is named in passing, in mid-sentence, does not take it from the person named first.
    """
    first, first_document, latest, latest_line = notes[:, 0], notes[:, 1], notes[:, 2], notes[:, 3]
    for row, own in enumerate(form):
        short = surname[entity[row]] if entity[row] >= 0 and surname[entity[row]] >= 0 else own
        if is_open[row] and latest_line[own] == line[row]:
            entity[row] = latest[own]
        elif is_open[row] and first_document[own] == document[row]:
            entity[row] = first[own]
        elif entity[row] != NOBODY:
            holder = first[short] if first_document[short] == document[row] else NOBODY
            in_passing = not leads[row] and holder >= 0 and holder != entity[row] and surname[holder] == short
            if (short != own or entity[row] == _STRANGER) and not in_passing:
                latest[short], latest_line[short] = entity[row], line[row]
            if first_document[short] != document[row]:
                first[short], first_document[short] = entity[row], document[row]


@njit(cache=True, nogil=True)
def _confirm(verdict: Array, doubtful: Array, meaning: Array, document: Array, sure_in: Array) -> None:
    """A doubtful match is an ordinary word unless its document has a sure one that means the same."""
    ahead = 0
    for row in range(len(verdict)):
        while ahead < len(verdict) and document[ahead] == document[row]:
            if verdict[ahead] == KEPT and not doubtful[ahead]:
                sure_in[meaning[ahead]] = document[row]
            ahead += 1
        if doubtful[row] and verdict[row] == KEPT and sure_in[meaning[row]] != document[row]:
            verdict[row] = ORDINARY_WORD


@njit(cache=True, nogil=True)
def _resolve_shared(
    entity: Array,
    form: Array,
    document: Array,
    sentence: Array,
    is_term: Array,
    bearer_offsets: Array,
    bearers: Array,
    is_main_name: Array,
    link_offsets: Array,
    linked: Array,
) -> Array:
    """A shared name is the bearer that the document also names in another way, or else the best linked to it.

    The senses of a term, a common noun that is no symbol, are close. So failing all else it is the one with most facts.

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
        for at in range(bearer_offsets[form[row]], bearer_offsets[form[row] + 1]):
            bearer = bearers[at]
            score, facts = len(link_offsets) * (in_document[bearer] == document[row]), 0
            for other in linked[link_offsets[bearer] : link_offsets[bearer + 1]]:
                score += in_document[other] == document[row] and in_sentence[other] != sentence[row]
                facts += in_sentence[other] != sentence[row]
            score = (2 * score + is_main_name[at]) * len(link_offsets) + facts * is_term[row]
            if score >= best:
                resolved[row] = bearer if score > best else SHARED
                best = score
    return resolved
