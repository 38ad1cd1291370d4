"""Whether a hyphen at the end of a line belongs to the word. The rest of the document is the only dictionary."""

import re
from itertools import pairwise

_BROKEN = re.compile(r"\b(\w+)[-‐\xad]\n(\w+)")
_WORD = re.compile(r"\w+(?:-\w+)*")
_PREFIXES = ("anti", "co", "ex", "non", "post", "self", "well")
_CONJUNCTIONS = ("and", "or", "to", "und", "oder")


class Hyphens:
    def __init__(self, lines: list[str]) -> None:
        text = "\n".join(lines).casefold()
        compounds = [word.split("-") for word in set(_WORD.findall(_BROKEN.sub(" ", text)))]
        self._words: set[str] = set().union(*compounds)
        self._pairs = {pair for parts in compounds for pair in pairwise(parts)}
        self._endings = {second for _, second in self._pairs}
        breaks = _BROKEN.findall(text)
        whole = sum(first + second in self._words for first, second in breaks)
        # Word processors and browsers mostly break a line only at a hyphen that was there.
        self._breaks_no_words = sum(pair in self._pairs for pair in breaks) > 1 + 5 * whole

    def mended(self, line: str, after: str) -> str | None:
        """The line as it stands before `after`, or None if it ends in no broken word."""
        if not (broken := _BROKEN.search(f"{line[-60:]}\n{after[:60]}")):
            return None
        first, second = pair = broken[1].casefold(), broken[2].casefold()
        if line[-1] != "\xad" and pair in self._pairs:
            return line
        if line[-1] == "\xad" or first + second in self._words:
            return line[:-1]
        if second in _CONJUNCTIONS:  # "pre- and post-war"
            return f"{line} "
        same_case = broken[2][0].islower() if broken[1][-1].islower() else (broken[1] + broken[2]).isupper()
        could_be_one = same_case and len(first) > 1 and (first[-1] + second[0]).isalpha()
        return line[:-1] if could_be_one and not (self._breaks_no_words or self._are_words(*pair)) else line

    def _are_words(self, first: str, second: str) -> bool:
        """Short parts, as in "with-out" and "the-me", are words by chance."""
        if first in _PREFIXES and len(second) > 4 and second in self._words:
            return True
        return min(len(first), len(second)) > 3 and ({first, second} <= self._words or second in self._endings)
