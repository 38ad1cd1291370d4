"""Whether a corpus is in English."""

import re
from collections.abc import Sequence

import py3langid

from tailrex.data.scripts import UNSPACED, character_class

_TEXTS, _PIECES, _PIECE = 40, 40, 600
_ENOUGH_WORDS = 12
"""Fewer distinct ones say nothing sure. In a script without spaces, every two letters count as a word."""
_UNSPACED = re.compile(f"[{character_class(*UNSPACED)}]")
_WORD = re.compile(r"[^\W\d_]+")
_ONLY_ENGLISH = re.compile(
    r"\b(?:the|and|with|from|that|which|this|his|she|they|their|were|been|such|its|(?:is|was) (?:an?|\w+ed))\b"
)
_ENGLISH_SHARE = 0.04
"""With this share of such words a piece is English, whatever foreign titles it quotes."""
_FOREIGN_SHARE = 2 / 3


def is_english(texts: Sequence[str]) -> bool:
    """False only if most of an even sample is plainly another language. Capitalised words have no say."""
    texts = texts[:: -(-len(texts) // _TEXTS) or 1]
    pieces = [_prose(piece) for text in texts for piece in _pieces(text, _PIECES // len(texts))]
    judged = [piece for piece in pieces if _distinct_words(piece) >= _ENOUGH_WORDS]
    if 2 * len(judged) <= len(pieces):  # short texts speak only together
        judged = [" ".join(pieces)]
    foreign = sum(len(piece.encode()) for piece in judged if _is_foreign(piece))
    return foreign <= _FOREIGN_SHARE * sum(len(piece.encode()) for piece in judged)


def _pieces(text: str, count: int) -> list[str]:
    return [text[start : start + _PIECE] for start in range(0, len(text), max(len(text) // count, _PIECE))]


def _prose(piece: str) -> str:
    return " ".join(word for word in _WORD.findall(piece) if not word[0].isupper())


def _distinct_words(prose: str) -> int:
    return sum(len(word) // 2 if _UNSPACED.match(word) else 1 for word in set(prose.split()))


def _is_foreign(prose: str) -> bool:
    english = len(_ONLY_ENGLISH.findall(prose))
    if _distinct_words(prose) < _ENOUGH_WORDS or english >= _ENGLISH_SHARE * len(prose.split()):
        return False
    return py3langid.classify(prose)[0] != "en"
