"""Text in which a line break ends a sentence, from text in which it may not."""

import re
import unicodedata
from itertools import pairwise

from tailrex.data.scripts import CJK_SIGNS, UNSPACED, character_class

MAX_WRAP_COLUMNS = 200

_CLOSED = re.compile(r"""(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)(?<!\bProf)[.!?…。！？؟।][\s"'”’»)\]」』）]*$""")
_UNFINISHED = re.compile(r"(?:\w,? (?:the|an?|of|in|at|by|to|for|from|with|and|or|is|was)|[a-z][-\u00ad])$")
_ITEM = re.compile(r"([-*•+]|\d{1,2}[.)])\s")
_UNSPACED = f"[{character_class(*UNSPACED, *CJK_SIGNS, (0xFF00, 0xFFF0), (0x20000, 0x40000))}]"
"""With the full-width forms, and rare Han."""
_SUSPENDED = r"(?:and|n?or|to|but|versus)\b"
"""After a hyphen, as in "pre- and post-war"."""
_COMPOUND = r"(?:induced|based|born|related|associated|owned|led|like|treated|mediated|dependent|free|speaking)\b"
_BREAK_WITHOUT_SPACE = re.compile(
    rf"(?<=[a-z])-\n(?!{_SUSPENDED}|{_COMPOUND})(?=[a-z])|\u00ad\n"
    rf"|(?<=\w-)\n(?!{_SUSPENDED})|(?<={_UNSPACED})\n(?={_UNSPACED})"
)


def join_lines(paragraph: str) -> str:
    """One line: each break becomes a space, or nothing within a word or in a script without spaces."""
    return _BREAK_WITHOUT_SPACE.sub("", paragraph).replace("\n", " ") if "\n" in paragraph else paragraph


def soft_breaks(lines: list[str]) -> set[int]:
    """The lines that go on in the next one. They have no white space at either end."""
    breaks = [index for index, (line, after) in enumerate(pairwise(lines)) if line and after and not _ITEM.match(after)]
    closed = [bool(_CLOSED.search(line[-8:])) for line in lines]
    unfinished = {index for index in breaks if not closed[index] and _UNFINISHED.search(lines[index][-8:])}
    if not any(closed):  # a list, or sentences without punctuation
        return unfinished
    continued = {index for index in breaks if not closed[index] and lines[index + 1][0].islower()}
    # Sentences that merely lack their full stops never go on in lower case, and seldom end in a stop at all.
    is_prose = continued or sum(closed) + sum(line.count("。") for line in lines) >= 0.1 * len(breaks)
    if is_prose and _margin([len(lines[index]) for index in breaks]) <= MAX_WRAP_COLUMNS:
        widths = {index: _columns(lines[index]) for index in breaks}
        margin = _margin(list(widths.values()))
        # A line is full if the next word would have come close to the margin or passed it.
        full = {index for index in breaks if widths[index] + len(lines[index + 1][:40].split()[0]) >= 0.85 * margin}
        if margin <= MAX_WRAP_COLUMNS and sum(not closed[index] for index in full) >= 0.3 * len(breaks):
            joined = full | continued | unfinished
            for index in breaks:  # what is short and open, and begins a paragraph, is a heading
                if not closed[index] and (
                    widths[index] > 0.6 * margin or (index - 1 in joined and not closed[index - 1])
                ):
                    joined.add(index)
            return joined
    return unfinished | {index for index in continued if not lines[index].islower()}


def _margin(widths: list[int]) -> int:
    return sorted(widths)[len(widths) * 9 // 10] if widths else 0


def _columns(line: str) -> int:
    if line.isascii() or len(line) > MAX_WRAP_COLUMNS:
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(character) in "WF" for character in line)
