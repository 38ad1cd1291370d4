"""Dates, years and quantities in English text, with their normal forms."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser
from text_to_num import text2num


class Value(NamedTuple):
    start: int
    end: int
    kind: str
    """`time` or `number`."""
    normal: str
    """ISO 8601 to the stated precision, or a decimal number and perhaps a space and its unit.

    A date that reads two ways, such as 01/02/2024, stays as it is written.
    """


_SPELLINGS_OF_UNIT = {
    "%": "%|percent|per cent",
    "USD": r"US\$|USD|US dollars?",
    "$": r"\$|dollars?",
    "EUR": "€|EUR|euros?",
    "GBP": "£|GBP",
    "¥": "¥",
    "INR": "₹|INR",
    "km2": "km[2²]|square kilomet(?:re|er)s?",
    "m2": "m[2²]|square met(?:re|er)s?",
    "mi2": "sq mi|square miles?",
    "km/h": "km/h",
    "km": "km|kilomet(?:re|er)s?",
    "cm": "cm|centimet(?:re|er)s?",
    "mm": "mm|millimet(?:re|er)s?",
    "m": "m|met(?:re|er)s?",
    "mi": "mi|miles?",
    "ft": "ft|feet|foot",
    "kg": "kg|kilograms?",
    "mg/kg": "mg/kg",
    "mg": "mg|milligrams?",
    "g": "g|grams?",
    "ml": "m[lL]",
    "°C": "° ?C",
    "°F": "° ?F",
    **{name: name for name in ("mph", "kW", "MW", "GW", "kHz", "MHz", "GHz", "MB", "GB", "TB")},
    **{f"{name}s": f"{name}s?" for name in ("acre", "hectare", "tonne", "ton", "pound")},
    **{f"{name}s": f"{name}s?" for name in ("minute", "hour", "day", "week", "month", "year")},
}
_POWERS = {"thousand": 3, "k": 3, "million": 6, "m": 6, "mn": 6, "billion": 9, "bn": 9, "b": 9, "trillion": 12}
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth twenty-first"
)
_CENTURIES = _ORDINALS.split()

_GAP = r"\s{1,3}"
_MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b\.?)"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_BEFORE_YEAR = rf"(?:\s?,\s{{0,3}}|{_GAP})"
_WORD = (
    "(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b"
)
_UNIT = "|".join(_SPELLINGS_OF_UNIT.values()).replace(" ", r"\s")
_VALUE = re.compile(
    rf"""(?:(?<![\w.,/^])|(?<=\b[bcd]\.)(?=1\d{{3}}))(?=[\d$€£¥₹−-]|[adefjmnostu][a-z])(?:
      (?P<iso>\d{{4}}(?P<dash>[-/])\d\d?(?P=dash)\d\d?)(?:T\d\d:[\d:.]{{2,12}}Z?)?
    | (?P<digits>\d\d?(?P<mark>[-/.])\d\d?(?P=mark)\d{{4}}|\d\d?/\d\d?/\d\d)
    | (?P<date>(?:{_DAY}{_GAP}(?:of{_GAP})?{_MONTH}|{_MONTH}{_GAP}{_DAY}){_BEFORE_YEAR}[1-9]\d{{2,3}}
        | {_DAY}-{_MONTH}-\d{{4}})
    | (?P<month>{_MONTH}(?:{_GAP}of)?{_BEFORE_YEAR}[12]\d{{3}})
    | (?P<day>{_DAY}{_GAP}(?:of{_GAP})?(?-i:(?=[A-Z])){_MONTH}(?<!\.)|(?-i:(?=[A-Z])){_MONTH}{_GAP}{_DAY})
    | (?P<decade>(?:1\d|20)\d0)['’]?s
    | (?P<century>[12]?\d(?:st|nd|rd|th)|{"|".join(_CENTURIES)})[\s-]century(?!\sBC)
    | (?-i:(?P<before>[1-9]\d{{0,3}})\s?BCE?|AD\s(?P<after>[1-9]\d{{0,3}})|(?P<common>[1-9]\d{{0,3}})\s?(?:AD|CE))
    | (?:(?P<currency>US\$|[$€£¥₹]|(?-i:USD|EUR|GBP))\s?)?
      (?: (?P<number>(?:(?<![^\s(])[−-])?(?:\d{{1,3}}(?:,\d{{3}}){{1,6}}|\d{{1,18}})(?:\.\d{{1,18}})?)
          (?:{_GAP}(?P<scale>thousand|[mb]illion|trillion)|(?(currency)(?P<short>k|mn?|bn?)|(?!)))?
        | (?P<words>{_WORD}(?:(?:[\s-]|(?<=hundred)\sand\s)(?:{_WORD}|hundred|thousand|[mb]illion)){{0,8}}))
      (?(currency)|(?:(?:\s{{0,3}}|-)(?-i:(?P<unit>{_UNIT})))?)
    )(?!\w|[.,:]\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_NO_VALUE_AFTER = re.compile(r"(?:\[|\d:|\b(?!mid|pre|post|early|late)[^\W\d]+-|\[\d+[,–-]\s?)\Z")
"""A citation mark, the minutes of a time, or the end of a name such as COVID-19."""
_IN_COMPOUND = re.compile(r"-[^\W\d]")
"""As in "5-fluorouracil" and "two-sided"."""
_YEAR = re.compile(r"1\d{3}|20\d\d")
_RANGE_FROM = re.compile(rf"(?<![\d.,])(?P<year>{_YEAR.pattern}) ?(?P<dash>[–-]) ?\Z")
_COUNTED = re.compile(r"\s(?:people|men|women|employees|workers|staff|students|patients|inhabitants|residents)\b")
_LEAP_YEAR = datetime(2000, 1, 1)


def find_values(text: str, start: int = 0, end: int | None = None) -> Iterator[Value]:
    """Those between `start` and `end`, in order."""
    for match in _VALUE.finditer(text, start, len(text) if end is None else end):
        first, last = match.span()
        if _NO_VALUE_AFTER.search(text[max(first - 12, start) : first]):
            continue
        if _YEAR.fullmatch(match[0]) and not _COUNTED.match(text, last):
            yield Value(first, last, "time", match[0])
        elif year := _year_ending_range(text[max(first - 8, start) : first], match[0]):
            yield Value(first, last, "time", year)
        elif match["number"] or match["words"]:
            if (quantity := _quantity(match)) and (match["unit"] or not _IN_COMPOUND.match(text, last)):
                yield Value(first, last, "number", quantity)
        else:
            yield Value(first, last, "time", _time(match))


def _year_ending_range(before: str, written: str) -> str:
    """1984 for the "84" of "1983-84". Empty for any other value."""
    if len(written) > 2 or not written.isdecimal() or not (opening := _RANGE_FROM.search(before)):
        return ""
    span = (int(written) - int(opening["year"])) % 10 ** len(written)
    is_month = opening["dash"] == "-" and int(written) <= 12 and span > 1  # "2019-04"
    return str(int(opening["year"]) + span) if 0 < span <= 50 and not is_month else ""


def _time(match: re.Match[str]) -> str:
    written = " ".join(match[0].split())
    if match["decade"]:
        return match["decade"][:3] + "X"
    if century := (match["century"] or "").lower():
        number = _CENTURIES.index(century) + 1 if century in _CENTURIES else int(century[:-2])
        return f"{number - 1:02}XX" if number else written
    if match["before"]:
        year = int(match["before"]) - 1  # ISO 8601 has a year 0
        return f"-{year:04}" if year else "0000"
    if match["after"] or match["common"]:
        return (match["after"] or match["common"]).zfill(4)
    if match["digits"]:
        readings = {_parsed(written, day_first) for day_first in (False, True)}
        has_century = written[-4:].isdigit()
        return (readings.pop() if len(readings) == 1 and has_century else "") or written
    date = _parsed(match["iso"] or written)
    return written if not date else date[:7] if match["month"] else f"-{date[4:]}" if match["day"] else date


@lru_cache(1 << 14)
def _parsed(written: str, day_first: bool = False) -> str:
    """Empty for a day that does not exist."""
    try:
        return parser.parse(written.replace(",", " "), default=_LEAP_YEAR, dayfirst=day_first).date().isoformat()
    except ValueError:
        return ""


def _quantity(match: re.Match[str]) -> str:
    """Empty for words that are no number."""
    if match["words"]:
        if match[0].lower() == "one":  # mostly a pronoun
            return ""
        try:
            amount = Decimal(text2num(match["words"].lower(), "en"))
        except ValueError:
            return ""
    else:
        power = _POWERS.get((match["scale"] or match["short"] or "").lower(), 0)
        amount = Decimal(match["number"].replace(",", "").replace("−", "-")).scaleb(power)
    unit = match["unit"] or (match["currency"] or "").upper()
    return f"{amount.normalize():f} {_unit(unit)}".rstrip()


@lru_cache(1 << 8)
def _unit(written: str) -> str:
    written = " ".join(written.split())
    return next((unit for unit, spellings in _SPELLINGS_OF_UNIT.items() if re.fullmatch(spellings, written)), "")
