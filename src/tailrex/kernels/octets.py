"""Reading UTF-8 many bytes at a time, inside kernels. Only `hash_span` checks bounds, so a buffer needs margins."""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from tailrex.data.ragged import Array
from tailrex.kernels import tokens
from tailrex.kernels.simd import address, broadcast, inlined

WIDTH = 64
"""The bytes that one mask covers, the first in its lowest bit."""
ONE, ALL = np.uint64(1), np.uint64(2**64 - 1)
SEED = np.uint64(0x243F6A8885A308D3)
_BYTE, _WORD = ir.IntType(8), ir.IntType(64)

slot_of = inlined(tokens.slot_of.py_func)
"""Where a key is, or would go, among the keys of `tokens.hash_table`."""


def _load(context: Any, builder: Any, signature: Any, values: Any, kind: ir.Type) -> Any:
    start = address(context, builder, signature.args[0], *values[:2])
    return builder.load(builder.bitcast(start, kind.as_pointer()), align=1, typ=kind)


@intrinsic
def copy(_: Any, target: Any, place: Any, source: Any, at: Any, size: Any) -> Any:
    """Numba's assignment to a slice moves one byte at a time."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        ends = address(context, builder, target, *values[:2]), address(context, builder, source, *values[2:4])
        cgutils.raw_memcpy(builder, *ends, values[4], 1)

    return types.void(target, types.intp, source, types.intp, types.intp), build


@intrinsic
def eight(_: Any, data: Any, at: Any) -> Any:
    """The eight bytes from `at` as one number, the first lowest."""
    return types.uint64(data, types.intp), partial(_load, kind=_WORD)


@intrinsic
def within(_: Any, data: Any, at: Any, lowest: Any, highest: Any) -> Any:
    """The mask of the bytes from `at` that lie in a range, both ends included."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, width = ir.VectorType(_BYTE, WIDTH), builder.sub(values[3], values[2])
        above = builder.sub(_load(context, builder, signature, values, vector), broadcast(builder, values[2], WIDTH))
        return builder.bitcast(builder.icmp_unsigned("<=", above, broadcast(builder, width, WIDTH)), _WORD)

    return types.uint64(data, types.intp, types.uint8, types.uint8), build


@intrinsic(prefer_literal=True)
def reads(_: Any, data: Any, at: Any, text: Any) -> Any:
    """Whether a constant string stands at `at`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        expected = text.literal_value.encode()
        kind = ir.IntType(8 * len(expected))
        found = _load(context, builder, signature, values, kind)
        return builder.icmp_unsigned("==", found, kind(int.from_bytes(expected, "little")))

    return (types.boolean(data, types.intp, text), build) if isinstance(text, types.StringLiteral) else None


@intrinsic(prefer_literal=True)
def holds(_: Any, data: Any, at: Any, characters: Any) -> Any:
    """Whether the byte at `at` is in a constant string of ASCII characters."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        byte, found = _load(context, builder, signature, values, _BYTE), ir.IntType(1)(0)
        for each in characters.literal_value.encode("ascii"):
            found = builder.or_(found, builder.icmp_unsigned("==", byte, _BYTE(each)))
        return found

    return (types.boolean(data, types.intp, characters), build) if isinstance(characters, types.StringLiteral) else None


@intrinsic
def bit_count(_: Any, mask: Any) -> Any:
    return types.intp(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])


@inlined
def low_bits(count: int) -> np.uint64:
    """The mask of the lowest `count` bits, or of all."""
    return ALL if count >= WIDTH else (ONE << np.uint64(count)) - ONE


@inlined
def character_starts(data: Array, at: int) -> np.uint64:
    return ~within(data, at, 0x80, 0xBF)


@inlined
def character_at(data: Array, at: int) -> tuple[int, int]:
    """Its code point and its size in bytes."""
    point = np.int64(data[at])
    if point < 0x80:
        return int(point), 1
    size = 2 + (point >= 0xE0) + (point >= 0xF0)
    point &= 0x7F >> size
    for following in range(at + 1, at + size):
        point = point << 6 | data[following] & 0x3F
    return int(point), int(size)


@inlined
def hash_span(data: Array, start: int, end: int, state: np.uint64) -> np.uint64:
    """64 bits. `state` is `SEED`, or the hash of what came before.

    It takes 16 bytes at a time, so nearly every word is one step and the loop's branch is predictable.
    """
    for at in range(start, end, 16):
        size = min(end - at, 16)
        if at + 16 <= len(data):
            low, high = eight(data, at) & low_bits(8 * size), eight(data, at + 8) & low_bits(8 * max(size - 8, 0))
        else:
            low, high = _few(data, at, min(at + 8, end)), _few(data, at + 8, at + size)
        state = _mixed(_mixed(state ^ low) ^ high) + np.uint64(size)
    return state


@inlined
def _few(data: Array, start: int, end: int) -> np.uint64:
    """As `eight`, for at most so many bytes."""
    value = np.uint64(0)
    for at in range(start, end):
        value |= np.uint64(data[at]) << np.uint64(8 * (at - start))
    return value


@inlined
def _mixed(value: np.uint64) -> np.uint64:
    value *= np.uint64(0xFF51AFD7ED558CCD)
    value = (value ^ value >> np.uint64(32)) * np.uint64(0xC4CEB9FE1A85EC53)
    return value ^ value >> np.uint64(29)


@njit(cache=True, nogil=True)
def hash_spans(data: Array, starts: Array, ends: Array) -> Array:
    hashes = np.empty(len(starts), np.uint64)
    for row in range(len(starts)):
        hashes[row] = hash_span(data, starts[row], ends[row], SEED)
    return hashes
