"""What a capitalised word can be besides a name, from fixed English lists and from a sample of the corpus."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.text import Text
from tailrex.corpus.usage import count_inner_words
from tailrex.data.ragged import Array
from tailrex.data.tables import bytes_of
from tailrex.kernels.octets import SEED, hash_span, hash_spans, slot_of
from tailrex.kernels.simd import inlined
from tailrex.kernels.tokens import hash_table, look_up

FUNCTION, CALENDAR, TITLE, ADJECTIVE, QUALIFIER, PREFIX, INSTITUTION, IMPERSONAL = (1 << bit for bit in range(8))
LEGAL_FORM, ORDINARY, GIVEN_NAME, COMMON = (1 << bit for bit in range(8, 12))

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
    "common": COMMON,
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


class Usage(NamedTuple):
    """What a sample of text shows about its capitals."""

    ordinary: pa.Array
    """With a capital, the words that it mostly writes without one."""
    capitals_mark_names: bool
    """False for German, which capitalises every noun."""

    @classmethod
    def of(cls, sample: Text) -> "Usage":
        words, counts = count_inner_words(sample)
        known = hash_table(hash_words(words).view(np.uint64))

        def uses(forms: pa.Array) -> Array:
            return np.append(counts, 0)[look_up(*known, hash_words(forms).view(np.uint64))]

        common = pc.utf8_is_lower(words).to_numpy(zero_copy_only=False) & (counts >= _MIN_LOWER_CASE_USES)
        capitalised = pc.utf8_capitalize(words.filter(common))
        german, english = (uses(pa.array(forms.split())).sum() for forms in ("der die das und ist", "the of and is"))
        return cls(capitalised.filter(counts[common] > uses(capitalised)), bool(german <= english))

    def to_arrays(self) -> dict[str, Array]:
        """For a model to keep, so that what it finds in one text does not depend on the texts beside it."""
        words = np.frombuffer(" ".join(self.ordinary.to_pylist()).encode(), np.uint8)
        return {"ordinary_words": words, "capitals_mark_names": np.array([self.capitals_mark_names])}


class Words:
    """The roles of words, as bit masks."""

    def __init__(self, sample: Text | Usage) -> None:
        usage = sample if isinstance(sample, Usage) else Usage.of(sample)
        self.ordinary, self.capitals_mark_names = np.sort(hash_words(usage.ordinary)), usage.capitals_mark_names
        hashes = hash_words(pa.array(list(listed())))
        roles = np.array(list(listed().values())) | ORDINARY * is_among(hashes, self.ordinary)
        # Of two equal hashes the table keeps the later.
        keys, rows = hash_table(np.append(self.ordinary, hashes).view(np.uint64))
        self.roles = keys, np.concatenate([np.full(len(self.ordinary), ORDINARY), roles, [0]]).astype(np.int16)[rows]
        """For `roles_at`."""


def kept_words(arrays: Mapping[str, Array]) -> Words | None:
    """Those of a model that was trained with a corpus."""
    if "ordinary_words" not in arrays:
        return None
    ordinary = pa.array(arrays["ordinary_words"].tobytes().decode().split(), pa.string())
    return Words(Usage(ordinary, bool(arrays["capitals_mark_names"][0])))


def hash_words(words: pa.Array) -> Array:
    data, offsets = bytes_of(words)
    return hash_spans(data, offsets[:-1], offsets[1:]).view(np.int64)


def is_among(hashes: Array, ordered: Array) -> Array:
    """Whether each is in a sorted array."""
    return np.searchsorted(ordered, hashes, side="right") > np.searchsorted(ordered, hashes)


@inlined
def roles_at(data: Array, start: int, end: int, roles: tuple[Array, Array]) -> int:
    """Of the word in a span, all but `GIVEN_NAME`."""
    return roles[1][slot_of(roles[0], hash_span(data, start, end, SEED))]
