"""The words of a name without what varies between writers: case, accents, punctuation and legal forms."""

import re
import unicodedata
from functools import cache, lru_cache

from tailrex.corpus import words as role
from tailrex.corpus.words import listed

_INVISIBLE = re.compile(r"[\u0300-\u036f\u00ad\u200b\u2060\ufeff'’]|</?[a-z]{1,6}>|(?<=[a-z])-\n(?=[a-z])")
_BETWEEN_WORDS = re.compile(r"""[\s.,:;!?"“”‘()\[\]/_*‐‑–—-]+""")
_INITIALS = re.compile(r"(?<=\b[a-z]) (?=[a-z]\b)")


@cache
def words_with(roles: int) -> frozenset[str]:
    return frozenset(word.casefold() for word, has in listed().items() if has & roles)


@lru_cache(1 << 16)
def plain_words(name: str) -> tuple[str, ...]:
    """Never empty. Initials in a row are one word, so "J. R." and "JR" agree."""
    plain = unicodedata.normalize("NFC", _INVISIBLE.sub("", unicodedata.normalize("NFKD", name))).casefold()
    words = _INITIALS.sub("", _BETWEEN_WORDS.sub(" ", plain.replace("&", " and "))).split() or [name]
    while len(words) > 1 and words[-1] in words_with(role.LEGAL_FORM):
        del words[-2 if len(words) > 2 and words[-2] == "and" else -1 :]
    return tuple(words[len(words) > 1 and words[0] == "the" :])


def without_titles(words: tuple[str, ...]) -> tuple[str, ...]:
    titles = words_with(role.TITLE)
    return words[next((at for at, word in enumerate(words) if word not in titles), len(words) - 1) :]


def new_id(name: str, kind: str) -> str:
    """Such as `new:Marit Solheim (person)`. It depends on the plain words alone, so documents agree on it."""
    words = plain_words(name)
    if kind == "person" and len(bare := without_titles(words)) > 1:
        words = bare
    readable = " ".join(word.capitalize() if set(word) & set("aeiouy") else word.upper() for word in words)
    return f"new:{readable} ({kind})" if kind else f"new:{readable}"
