"""Sentences that distant labels teach a model to trust, though they state no fact: lists, denials and the like.

Each token becomes one letter for its role, and patterns read the letters. The word lists are English, with the
commonest Chinese signs. In other languages only the model judges a sentence.
"""

import re
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.parallel import in_parallel
from tailrex.data.ragged import Array
from tailrex.embeddings.vocabulary import RESERVED, UNKNOWN, Vocabulary
from tailrex.kernels.tokens import CAPITAL, DIGIT
from tailrex.kernels.windows import EDGE, HEAD_MASK, TAIL_MASK, pack

_MAX_LENGTH = 400
_WORDED_AT_ONCE = 2**17
_FEW_LETTERS = 400
"""Arrow compiles its patterns on every call, which takes longer than Python needs to search this many letters."""
_ROLES = {
    "c": ", ; ，",
    "a": "and or nor & 和 及 或 与 與",
    "e": "、",
    "f": 'the a an " “ ” . - /',
    "o": "of de da del von van",
    "(": "( （",
    ")": ") ）",
    "n": "not never neither cannot denied denies deny false untrue falsely wrongly mistakenly erroneously 不 没 未",
    "?": "? ？",
    "s": "only just until merely 仅",
    "b": "but although though while 而 但",
    "r": "between",
    "p": "in at on by to from for with as into near is are was were be been has have had who whom whose which that "
    "where when he she it they his her its their including include includes like s",
    "q": "' ’",
    "t": "t",
}
# Besides: M is one of the two mentions, N a capitalised word or a number, w any other word, and | the sentence's edge.
# Python's engine backtracks, so whatever a pattern repeats must match in one way only.
_BRACKETS = r"(?:\([^()M]*\)f*)?"
_ASIDE = rf"f*{_BRACKETS}"
_NAME = rf"f*w?N(?:[foq]*N)*{_ASIDE}"
_ITEM = rf"(?:[wNfoq](?:[wNfoq]{{0,6}}|[wNfoq]{{7}}f*){_BRACKETS})"
_AND = "c?a"
_NEXT = "(?:c?a|c)"
# A mention's own item may have a few more words, as in "northern M" and "M 494 km".
_FIRST, _SECOND = rf"M[Nf]*w{{0,2}}{_ASIDE}", r"[fN]*(?:w{1,2}|No|wo)?[fN]*M"
_BOTH = rf"{_FIRST}(?:c{_ITEM})*c{_SECOND}"
_NOT = "(?:n|qt)"
_SAME_CLAUSE = "(?:[^cbsM]|Nc)*"
_PATTERNS = (
    rf"{_FIRST}(?:{_NEXT}{_ITEM})+{_AND}{_SECOND}",  # M, Chile and M
    rf"{_FIRST}(?:{_NEXT}{_ITEM})*{_AND}{_ITEM}c{_SECOND}[Nf]*{_NEXT}",  # M and Chile, M, ...
    rf"{_BOTH}{_ASIDE}(?:(?:c{_ITEM})+{_AND}{_ITEM}|{_AND}{_NAME}|a[wf]{{1,3}}[c|])",  # M, M and Japan
    rf"{_FIRST}(?:{_NEXT}{_ITEM}){{3,}}c{_SECOND}",  # and the same without "and"
    rf"{_BOTH}[Nf]*w?{_ASIDE}(?:c{_ITEM}){{2,}}c",
    rf"(?:c{_ITEM}){{3,}}c{_SECOND}{_ASIDE}(?:c{_ITEM})*c{_SECOND}",
    rf"(?:[^|cfr]|[^|][pw]{_NAME}c|{_ITEM}c{_ITEM}c)f*M{_ASIDE}{_AND}{_SECOND}",  # in M and M, but not M and M married
    rf"M[^caM]{{0,4}}[ca].*[wpa].*[ca]{_SECOND}",  # longer items, as in "M to the east, Chile to the west and M"
    r"Me(?:w{1,8}[ea])*M|M(?:ew{1,8})+aM|ew{0,8}MaM",
    r"M.{30,}M",  # too far apart for a window of three words to read what joins them
    r"MN.*MN",  # each mention is the title of some other name, as in "M Ana Ro passed to M Bo Li"
    rf"M.*{_NOT}{_SAME_CLAUSE}M",  # M was not born in M
    rf"{_NOT}{_SAME_CLAUSE}M[^cb]*M",  # it is not true that M was born in M
    r"\?\|",  # Was M born in M?
)
_SPELLING = bytes.maketrans(bytes([EDGE, HEAD_MASK, TAIL_MASK]), b"|MM")


def states_nothing(roles: Array, starts: Array, sentence: Array, marks: Array) -> Array:
    """[S]: whether each instance's mentions are only listed together, denied, asked about, or too loosely joined."""
    if len(sentence) > _WORDED_AT_ONCE:
        parts = np.array_split(np.arange(len(marks)), len(marks) // _WORDED_AT_ONCE + 1)
        return np.concatenate([states_nothing(roles, starts, sentence[part], marks[part]) for part in parts])
    packed, offsets, _ = pack(roles, starts, sentence, marks, _MAX_LENGTH, True)
    letters = packed.astype(np.uint8).tobytes().translate(_SPELLING)
    if len(letters) <= _FEW_LETTERS:
        search = _joined().search
        return np.array([search(letters, *bounds) is not None for bounds in pairwise(offsets.tolist())], bool)
    spelled = pa.LargeStringArray.from_buffers(len(sentence), pa.py_buffer(offsets), pa.py_buffer(letters))
    # One by one, each pattern fits a small automaton. Joined, they take ten times as long.
    found = in_parallel(partial(pc.match_substring_regex, spelled), _PATTERNS)
    return np.logical_or.reduce([np.asarray(each) for each in found])


@cache
def _joined() -> re.Pattern[bytes]:
    return re.compile("|".join(_PATTERNS).encode())


@cache
def role_words() -> tuple[Vocabulary, Array]:
    """The words that have a role, and the letter of each of their ids."""
    listed = {word: role for role, words in _ROLES.items() for word in words.split()}
    letters = np.array([ord(role) for role in ["w"] * RESERVED + list(listed.values())], np.uint8)
    letters[[UNKNOWN + CAPITAL, UNKNOWN + DIGIT]] = ord("N")
    return Vocabulary(list(listed)), letters
