"""What a capitalised word can be besides a name, from fixed English lists and from a sample of the corpus."""

import tomllib
from functools import cache
from importlib.resources import files

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from tailrex.data.ragged import Array
from tailrex.data.tables import bytes_of, positions

FUNCTION, CALENDAR, TITLE, ADJECTIVE, QUALIFIER, PREFIX, INSTITUTION, IMPERSONAL = (1 << bit for bit in range(8))
LEGAL_FORM, ORDINARY, GIVEN_NAME = (1 << bit for bit in range(8, 11))

_LISTS = {
    "function": FUNCTION,
    "calendar": CALENDAR,
    "title": TITLE,
    "adjective": ADJECTIVE,
    "qualifier": QUALIFIER,
    "prefix": PREFIX,
    "institution": INSTITUTION,
    "legal_form": LEGAL_FORM,
    "impersonal": IMPERSONAL,
}
_MIN_LOWER_CASE_USES = 3


@cache
def listed() -> dict[str, int]:
    """The roles that the fixed lists give."""
    lists = tomllib.loads((files("tailrex.corpus") / "words.toml").read_text("utf-8"))
    roles: dict[str, int] = {}
    for name, role in _LISTS.items():
        for word in lists[name].split():
            roles[word] = roles.get(word, 0) | role
    return roles


class Words:
    """The roles of words, as bit masks."""

    def __init__(self, sample: pa.LargeStringArray) -> None:
        words, counts = _count_inner_words(sample)

        def uses(forms: pa.Array) -> Array:
            return np.append(counts, 0)[positions(forms, words)]

        common = pc.utf8_is_lower(words).to_numpy(zero_copy_only=False) & (counts >= _MIN_LOWER_CASE_USES)
        capitalised = pc.utf8_capitalize(words.filter(common))
        ordinary = capitalised.filter(counts[common] > uses(capitalised))
        self.ordinary = np.sort(hash_words(ordinary))
        german, english = (uses(pa.array(forms.split())).sum() for forms in ("der die das und ist", "the of and is"))
        self.capitals_mark_names = bool(german <= english)
        """False for German, which capitalises every noun."""
        roles = listed() | {word: listed().get(word, 0) | ORDINARY for word in ordinary.to_pylist()}
        self._hashes, self._roles = pa.array(hash_words(pa.array(list(roles)))), np.array([*roles.values(), 0])

    def roles_at(self, data: Array, starts: Array, ends: Array) -> Array:
        """The roles of the word in each span of a UTF-8 buffer, all but `GIVEN_NAME`."""
        return self._roles[positions(pa.array(hash_spans(data, starts, ends)), self._hashes)]


def hash_words(words: pa.Array) -> Array:
    data, offsets = bytes_of(words)
    return hash_spans(data, offsets[:-1], offsets[1:])


def look_up(hashes: Array, ordered: Array) -> Array:
    """Whether each is in a sorted array."""
    return np.searchsorted(ordered, hashes, side="right") > np.searchsorted(ordered, hashes)


def _count_inner_words(sentences: pa.LargeStringArray) -> tuple[pa.Array, Array]:
    """Each word's uses away from the start of a sentence, where its case means something."""
    split = pc.ascii_split_whitespace(sentences)
    inner = np.ones(len(split.values) + 1, bool)
    inner[split.offsets.to_numpy()] = False
    tokens, counts = pc.value_counts(split.values.filter(inner[:-1])).flatten()
    words = pc.utf8_rtrim(tokens, '.,;:!?)"').cast(pa.string()).dictionary_encode()
    return words.dictionary, np.bincount(words.indices.to_numpy(), counts.to_numpy())


@njit(cache=True, nogil=True)
def hash_spans(data: Array, starts: Array, ends: Array) -> Array:
    """64-bit FNV-1a."""
    hashes = np.empty(len(starts), np.uint64)
    for row in range(len(starts)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(starts[row], ends[row]):
            value = (value ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        hashes[row] = value
    return hashes.view(np.int64)
