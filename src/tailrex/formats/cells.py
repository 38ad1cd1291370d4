"""What a cell holds: text that stays text in a spreadsheet, and lists and objects."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tailrex.formats.grids import cell_text

_IDS = ("id", "@id", "qid", "uri", "iri")
_NAMES = ("name", "label", "title", "text", "value", "@value", "alias")
ID_FIRST, NAME_FIRST = _IDS + _NAMES, _NAMES + _IDS
"""The fields of an object that may stand for it."""
PACKED = r"""^(\[\s*(['"\[{\]\d]|np\.)|\{\s*['"}]|\(['"]|(array|c)\(\[?['"])"""
"""How a cell starts that may hold a list or an object."""
_PACKED = re.compile(PACKED)
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
# NumPy prints no commas, so Python would read ['a' 'b'] as one string. c() is R's.
_PRINTED_LIST = re.compile(
    rf"(?:\[|\{{|\((?={_QUOTED},)|c\(|array\(\[)(?:\s*(?:{_QUOTED}|np\.str_\({_QUOTED}\)|None|nan),?)++\s*"
    r"(?:[\]})]|\](?:,\s*dtype=[^()]*)?\))"
)
_LANGUAGE = re.compile(r"[a-z]{2,3}([-_]\w+)*")
_FORMULA = r"\s*[=+\-@＝＋－＠]"
_REWRITTEN = r"(?!(0|[1-9]\d{0,10})\Z)\d[\d.,/:eE-]*\Z"  # 007, 1e5 and 3-4 would come back as other numbers, or dates
AT_RISK = re.compile(f"'*({_FORMULA}|{_REWRITTEN})")


def escaped(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run or rewrite it."""
    return "'" + cell if AT_RISK.match(cell) else cell


def unescaped(cell: str) -> str:
    return cell.removeprefix("'") if AT_RISK.match(cell) else cell


def unpacked(cell: Any) -> Any:
    """The list or object that the whole cell spells, in JSON or as Python prints it. Else the cell itself."""
    if not isinstance(cell, str) or not _PACKED.match(cell):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        if _PRINTED_LIST.fullmatch(cell):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell.rpartition("dtype=")[0] or cell)]
        if isinstance(value := ast.literal_eval(cell), list | dict):
            return value
    return cell


def texts_in(value: Any, keys: Sequence[str] = NAME_FIRST) -> list[str]:
    """The items of a list, the first of `keys` that an object has, or its values by language with English first."""
    if isinstance(value, dict):
        fields = {str(key).casefold(): item for key, item in value.items() if item not in (None, "")}
        if key := next((key for key in keys if key in fields), None):
            return texts_in(fields[key], keys)
        if len(fields) > 1 and not all(map(_LANGUAGE.fullmatch, fields)):
            return []
        value = [fields.pop("en", None), *fields.values()]
    if isinstance(value, list | tuple):
        return [text for item in value for text in texts_in(item, keys)]
    return [text] if (text := cell_text(value)) else []


def prose_of(value: Any) -> str:
    """Sentences or paragraphs get a line each, and tokens a space between them."""
    parts = texts_in(value, ("text", "content", "sentence", "value"))
    return ("\n" if 2 * sum(" " in part for part in parts) >= len(parts) else " ").join(parts)


def split_cell(cell: Any, separators: str) -> list[str]:
    """The items of a list, or those between bars or, failing bars, between any of `separators`."""
    if not isinstance(cell, str):
        return texts_in(cell)
    if re.fullmatch(r"\[[^][]*, [^][]*\]", cell):  # as Java and Spark print a list
        cell, separators = cell[1:-1], ","
    items = cell.split("|") if "|" in cell else re.split(f"[{separators}\n]", cell)
    return [item for item in map(str.strip, items) if item]
