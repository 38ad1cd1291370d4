"""Other ways to write a name: its initials, legal form, title, article and number."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus import words as role
from tailrex.corpus.words import listed
from tailrex.data.ragged import Array

_SAME = [
    *(("Ltd", "Limited"), ("Inc", "Incorporated"), ("Corp", "Corporation"), ("Co", "Company")),
    *(("Bros", "Brothers"), ("St", "Saint"), ("Mt", "Mount"), ("Ft", "Fort"), ("Jr", "Junior"), ("Dr", "Doctor")),
]
_OTHER_WAYS = {word: (short, f"{short}.", full) for short, full in _SAME for word in (short, full)}
_SHORTENED = re.compile(rf"(,?) ?\b({'|'.join(_OTHER_WAYS)})\b\.?")
_HONORIFIC = r"^(?:The|Dr|Prof|Professor|Mr|Mrs|Ms|Sir|Dame|Rev|Hon|Sen|Gov|Capt)\.? "
_INITIALS = re.compile(r"(?<![\w.])(?:[A-Z]\. ?){2,4}(?<! )|^[A-Z]{2}(?= [A-Z][a-z]+$)")
_MIDDLE_INITIALS = re.compile(r"^(\w{3,} )((?:[A-Z]\. ?)+) (\w{3,})$")
_SURNAME_FIRST = re.compile(r"([A-Z][\w'’-]+), ([A-Z][\w'’-]+(?: [A-Z][\w.]+)?)")
_SPELLED_OUT = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "Ø": "Oe", "Å": "Aa"}
)
_THREE_NAMES = r"^(\p{Lu})\p{Ll}+ (\p{Lu})\p{Ll}+ (\p{Lu}\p{Ll}+)$"
_HEAD_NOUN = re.compile(r"\b[^\W\d_]{3,}(?= of |$)")
_PLURALS = (("[^aeiou]y", 1, "ies"), ("sis", 2, "es"), ("man", 2, "en"), ("(?:[sxz]|[cs]h)", 0, "es"), ("", 0, "s"))
_RARER_PLURALS = (("um", 2, "a"), ("us", 2, "i"), ("a", 0, "e"), ("[^aeiou]o", 0, "es"), ("[la]f", 1, "ves"))
_LEARNED_PLURALS = (("[dtr][ei]x", 2, "ices"), ("(?:[lr]i|en)on", 2, "a"), ("ife", 2, "ves"))
_IRREGULAR = {"child": "children", "foot": "feet", "goose": "geese", "louse": "lice", "mouse": "mice", "tooth": "teeth"}
_SINGULARS = (("ies", 3, "y"), ("(?:ss|x|[cs]h)es", 2, ""), ("(?<!ic)(?<![isu])s", 1, ""))
"""An ending, how many letters go, and what takes their place."""
_MIN_PLURAL = 6
"""Letters. Shorter words, such as "blues" and "arms", seldom mean their singular."""


def variants(names: pa.Array, is_noun: Array, is_person: Array) -> tuple[Array, pa.Array]:
    """Each variant, after the row of its name. Some may be names themselves."""
    legal_forms = "|".join(word for word, roles in listed().items() if roles & role.LEGAL_FORM)
    wanted = rf"{_HONORIFIC}|{_SHORTENED.pattern}|\b({legal_forms})\.?$|[A-Z]\.|^[A-Z]{{2}} |–|\p{{Ll}}-\p{{Lu}}"
    wanted += r"|(^| )\p{Ll}+( of |$)|^[A-Z]{2,4}$|^\S+, |(?i:[äöüøå])"
    rows = np.flatnonzero(pc.match_substring_regex(names, wanted).to_numpy(zero_copy_only=False) | is_noun)
    found = [_variants(*each) for each in zip(names.take(rows).to_pylist(), is_noun[rows].tolist(), strict=True)]
    owners = np.repeat(rows, np.array([len(forms) for forms in found], np.int64))
    forms = [pa.array([form for forms in found for form in forms], pa.string())]
    rows = np.flatnonzero(is_person & pc.match_substring_regex(names, _THREE_NAMES).to_numpy(zero_copy_only=False))
    forms += [pc.replace_substring_regex(names.take(rows), _THREE_NAMES, way) for way in (r"\1. \2. \3", r"\1.\2. \3")]
    return np.concatenate([owners, rows, rows]), pa.concat_arrays(forms)


def _variants(name: str, is_noun: bool) -> list[str]:
    forms = [name]
    steps = _given_name_first, _without_honorific, _without_legal_form, _shortened, _initials
    for step in (*(() if name.islower() else steps), _dashes, _umlauts):
        forms += [new for form in forms for new in step(form)]
    forms += _numbers(name, is_noun)
    return [form for form in dict.fromkeys(forms[1:]) if len(form) > 1 and _is_distinctive(form)]


def _is_distinctive(form: str) -> bool:
    return form.islower() or form.isupper() or not listed().get(form, 0) & ~role.COMMON


def _without_honorific(name: str) -> Iterator[str]:
    if match := re.match(_HONORIFIC, name):
        rest = name[match.end() :]
        if " " in rest and rest[0].isupper():
            yield rest
        elif match[0] == "The " and rest[0].isupper() and rest not in listed():  # "the Hague", but not "the Queen"
            yield f"the {rest}"


def _without_legal_form(name: str) -> Iterator[str]:
    words = name.split(" ")
    while len(words) > 1 and listed().get(words[-1].replace(".", ""), 0) & role.LEGAL_FORM:
        del words[-1]
        if words[-1] not in ("&", "and"):
            yield " ".join(words).rstrip(",")


def _shortened(name: str) -> Iterator[str]:
    if (match := _SHORTENED.search(name)) and match[0] != name:
        before, after = name[: match.start()], name[match.end() :]
        gaps = (", ", " ") if before and not after else (match[0][: match.start(2) - match.start()],)
        yield from (before + gap + word + after for gap in gaps for word in _OTHER_WAYS[match[2]])


def _initials(name: str) -> Iterator[str]:
    if match := _INITIALS.search(name):
        letters = [letter for letter in match[0] if letter.isupper()]
        ways = (".".join(letters) + ".", ". ".join(letters) + ".", "".join(letters), " ".join(letters))
        yield from (name[: match.start()] + way + name[match.end() :] for way in ways[: 3 + (match[0] != name)])
    if match := _MIDDLE_INITIALS.match(name):
        yield from (match[1] + match[3], f"{match[1]}{match[2].replace('.', '')} {match[3]}")
    if re.fullmatch("[A-Z]{3,4}|US|UK|UN|EU", name):
        yield ".".join(name) + "."


def _given_name_first(name: str) -> Iterator[str]:
    if (match := _SURNAME_FIRST.fullmatch(name)) and match[2].split()[0] not in listed():
        yield f"{match[2]} {match[1]}"


def _umlauts(name: str) -> Iterator[str]:
    if not name.isascii():
        yield name.translate(_SPELLED_OUT)


def _dashes(name: str) -> Iterator[str]:
    if "–" in name:
        yield name.replace("–", "-")
    elif "-" in name and name[0].isupper():
        yield name.replace("-", "–")


def _numbers(name: str, is_noun: bool) -> Iterator[str]:
    """The plurals of a common noun, or the singular of a plural."""
    if not (match := _HEAD_NOUN.search(name)) or not (is_noun or match[0].islower()):
        return
    yield from (name[: match.start()] + other + name[match.end() :] for other in other_numbers(match[0]))


@lru_cache(1 << 16)
def other_numbers(word: str) -> list[str]:
    singular = _inflected(word, _SINGULARS)[:1]
    if singular or word.endswith("ics"):
        others = [other for other in singular if len(word) >= _MIN_PLURAL and other.capitalize() not in listed()]
    else:
        others = _inflected(word, _PLURALS)[:1] + _inflected(word, _RARER_PLURALS + _LEARNED_PLURALS)
        others += [word[0] + _IRREGULAR[word.lower()][1:]] if word.lower() in _IRREGULAR else []
    return [other for other in others if not listed().get(other.capitalize(), 0) & role.FUNCTION]


def _inflected(word: str, rules: tuple[tuple[str, int, str], ...]) -> list[str]:
    return [word[: len(word) - cut] + new for ending, cut, new in rules if re.search(f"{ending}$", word[-4:])]
