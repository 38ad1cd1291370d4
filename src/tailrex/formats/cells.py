"""Text that stays text in a spreadsheet."""

import re

_FORMULA = r"\s*[=+\-@＝＋－＠]"
_REWRITTEN = r"(?!(0|[1-9]\d{0,10})\Z)\d[\d.,/:eE-]*\Z"  # 007, 1e5 and 3-4 would come back as other numbers, or dates
_AT_RISK = re.compile(f"'*({_FORMULA}|{_REWRITTEN})")


def escaped(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run or rewrite it."""
    return "'" + cell if _AT_RISK.match(cell) else cell


def unescaped(cell: str) -> str:
    return cell.removeprefix("'") if _AT_RISK.match(cell) else cell
