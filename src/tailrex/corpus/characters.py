"""The kind of character that each byte of a UTF-8 buffer belongs to."""

import unicodedata
from functools import cache

import numpy as np
from numba import njit

from tailrex.data import scripts
from tailrex.data.ragged import Array
from tailrex.kernels.octets import ONE, WIDTH, character_at, character_starts, within
from tailrex.kernels.simd import lowest_bit
from tailrex.kernels.tokens import PLANE

# Those from LOWER up make words that end only at a boundary.
OTHER, QUOTE, SPACE, UNSPACED, LOWER, UPPER, CASELESS, DIGIT = range(8)

_QUOTES = "\"'*_`‘’“”„«»「」『』《》"
# Also Tibetan, half-width kana, and Hangul, which joins particles to its names.
_UNSPACED = (*scripts.UNSPACED, *scripts.CJK_SIGNS, (0x0F00, 0x1000), (0xFF66, 0xFFA0), (0xAC00, 0xD7A4))


def classify(data: Array) -> Array:
    """The buffer must end with `WIDTH` bytes of ASCII."""
    kind = np.empty(len(data), np.uint8)  # NumPy asks for huge pages, and Numba does not
    _classify(data, _kinds(), kind)
    return kind


@cache
def categories() -> Array:
    """Unicode's general category of each code point of the basic plane."""
    return np.array([unicodedata.category(chr(point)) for point in range(PLANE)])


@cache
def _kinds() -> Array:
    category, kinds = categories(), np.full(PLANE, OTHER, np.uint8)
    kinds[np.isin(category, ["Lo", "Lm", "Mn", "Mc"])] = CASELESS
    kinds[category == "Ll"] = LOWER
    kinds[np.isin(category, ["Lu", "Lt"])] = UPPER
    kinds[category == "Nd"] = DIGIT
    kinds[[chr(point).isspace() for point in range(PLANE)]] = SPACE
    kinds[[ord(character) for character in _QUOTES]] = QUOTE
    for first, last in _UNSPACED:
        kinds[first:last][kinds[first:last] == CASELESS] = UNSPACED
    return kinds


@njit(cache=True, nogil=True)
def _classify(data: Array, kinds: Array, kind: Array) -> None:
    # The commonest bytes by comparison, which runs in vector registers, and the rest from the table.
    for at in range(len(data)):
        byte = data[at]
        letter = LOWER * (ord("a") <= byte <= ord("z")) + UPPER * (ord("A") <= byte <= ord("Z"))
        kind[at] = letter + DIGIT * (ord("0") <= byte <= ord("9")) + SPACE * (byte == ord(" ") or byte == ord("\n"))
    for block in range(0, len(data) - WIDTH + 1, WIDTH):
        rest = within(kind, block, OTHER, OTHER) & character_starts(data, block)
        rest &= ~within(data, block, ord(","), ord("."))
        while rest:
            at = block + lowest_bit(rest)
            rest &= rest - ONE
            point, size = character_at(data, at)
            for byte in range(at, at + size):
                kind[byte] = kinds[point] if point < PLANE else UNSPACED  # emoji and rare Han continue no word
