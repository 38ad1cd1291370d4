"""Text in which a line break ends a sentence, from text in which it may not."""

import re
import unicodedata
from itertools import pairwise

from tailrex.data.scripts import CJK_SIGNS, UNSPACED, character_class

MAX_WRAP_COLUMNS = 200

_CLOSED = re.compile(r"""(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)(?<!\bProf)[.!?…。！？؟।][\s"'”’»)\]」』）]*$""")
_ITEM = re.compile(r"([-*•+]|\d{1,2}[.)])\s")
_UNSPACED = f"[{character_class(*UNSPACED, *CJK_SIGNS, (0xFF00, 0xFFF0), (0x20000, 0x40000))}]"
"""With the full-width forms, and rare Han."""
_BREAK_WITHOUT_SPACE = re.compile(f"(?<={_UNSPACED})\n(?={_UNSPACED})")


def join_lines(paragraph: str) -> str:
    """One line: each break becomes a space, or nothing in a script without spaces."""
    return _BREAK_WITHOUT_SPACE.sub("", paragraph).replace("\n", " ")


def unwrap(text: str) -> str:
    """Join hard-wrapped lines. Text with a sentence or a paragraph on each line keeps its breaks."""
    lines = [line.strip() for line in text.strip().split("\n")]
    closed = [bool(_CLOSED.search(line[-8:])) for line in lines]
    if not any(closed):  # a list, or sentences without punctuation
        return "\n".join(lines)
    breaks = [index for index, (line, after) in enumerate(pairwise(lines)) if line and after and not _ITEM.match(after)]
    widths = {index: _columns(lines[index]) for index in breaks}
    margin = sorted(widths.values())[len(widths) * 9 // 10] if widths else 0
    # A line is full if the next word would have come close to the margin or passed it.
    full = {index for index in breaks if widths[index] + len(lines[index + 1][:40].split()[0]) >= 0.85 * margin}
    wrapped = margin <= MAX_WRAP_COLUMNS and sum(not closed[index] for index in full) >= 0.3 * len(breaks)
    # Sentences that merely lack their full stops never go on in lower case, and seldom end in a stop at all.
    continued = {index for index in breaks if not closed[index] and lines[index + 1][0].islower()}
    wrapped &= bool(continued) or sum(closed) + text.count("。") >= 0.1 * len(breaks)
    if wrapped:  # what is short and open is a heading
        joined = full | continued | {index for index in breaks if not closed[index] and widths[index] > 0.6 * margin}
    else:
        joined = {index for index in continued if not lines[index].islower()}

    paragraphs: list[list[str]] = []
    for index, line in enumerate(lines):
        if index - 1 not in joined:
            paragraphs.append([])
        paragraphs[-1].append(line)
    return "\n".join(join_lines("\n".join(parts)) if parts[1:] else parts[0] for parts in paragraphs)


def _columns(line: str) -> int:
    if line.isascii() or len(line) > MAX_WRAP_COLUMNS:
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(character) in "WF" for character in line)
