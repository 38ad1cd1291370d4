"""Scripts that put no spaces between words, as ranges of code points with the end excluded."""

UNSPACED = ((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0x3100), (0x3400, 0xA000), (0xF900, 0xFB00))
"""Thai and Lao, Myanmar, Khmer, kana, and Han. Each character is a token, so stored models need these to stay."""
CJK_SIGNS = ((0x2E80, 0x3040), (0x3100, 0x3400))
"""Radicals, punctuation, Bopomofo and the like."""


def character_class(*ranges: tuple[int, int]) -> str:
    """What goes between the brackets of a regular expression."""
    return "".join(f"{chr(start)}-{chr(end - 1)}" for start, end in ranges)
