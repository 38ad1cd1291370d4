"""Finds forms in a view, whatever their typography, and in another case where that is safe."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.casing import EXACT, Spelled, choose_forms, folded_roles
from tailrex.corpus.characters import UPPER
from tailrex.corpus.matcher import Matcher
from tailrex.corpus.sentences import trimmed
from tailrex.corpus.text import Text
from tailrex.corpus.view import View
from tailrex.corpus.words import hash_words
from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.data.tables import codes
from tailrex.kernels.octets import hash_spans
from tailrex.kernels.tokens import hash_table, look_up


class Lexicon:
    """Of distinct forms. Of those that fit equally well, the first stands."""

    def __init__(self, forms: pa.Array, is_noun: Array) -> None:
        view = View.of(Text.of(forms))
        plain = view.plain
        starts, ends = trimmed(plain.kind, plain.offsets[:-1], plain.offsets[1:])
        keys = view.folded().strings(starts, ends)
        key, distinct = codes(pa.chunked_array([pc.if_else(pc.match_substring(keys, "\n"), "", keys)]))
        self._matcher = Matcher(distinct)
        self._groups = ragged.offsets_of(np.bincount(key, minlength=len(distinct))), np.argsort(key, kind="stable")
        hashes, all_lower_case = hash_spans(plain.data, starts, ends), not (plain.kind == UPPER).any()
        self._spelled = Spelled(plain.data, plain.kind, starts, hashes, is_noun, all_lower_case)
        self._has_twin = look_up(*hash_table(self._spelled.hashes), self._spelled.hashes) != np.arange(len(forms))
        """Whether a later form differs only in typography, as "León" does from "Leon"."""
        twins = np.flatnonzero(np.isin(key, key[self._has_twin]))
        self._twins, self._by_writing = twins, hash_table(hash_words(forms.take(twins)).view(np.uint64))

    def find(self, view: View, folded: Text, searched: Array) -> Array:
        """[4, N]: the form, start, end and agreement of every occurrence of a `searched` form, overlapping or not."""
        text, keyed = view.plain, np.ascontiguousarray(self._matcher.find(folded))
        found = choose_forms(
            text.data,
            text.kind,
            folded.data,
            text.offsets,
            keyed,
            self._groups,
            searched,
            self._spelled,
            folded_roles(),
        )
        rows = np.flatnonzero(self._has_twin[found[0]] & (found[3] == EXACT))
        if len(rows):
            twin = look_up(*self._by_writing, hash_spans(view.written.data, *view.written_spans(*found[1:3, rows])))
            is_found = (twin >= 0) & searched[self._twins[twin]]
            found[0, rows[is_found]] = self._twins[twin[is_found]]
        return found
