"""The order in which the text of a page is read, from where it stands. Lengths are points, and y grows downwards."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

_PROSE_EMS = 8
"""A narrower stretch of text is a cell or a label, and makes no column."""
_MARGIN = 0.16
"""The share of a page's height, at either end, where running heads stand."""
_EDGE_ROWS = 3
_PAGE_NUMBER = re.compile(r"\W*((page|p\.) ?)?(#|[ivx]{1,6})( ?(/|of) ?#)?\W*")


class Stretch(NamedTuple):
    """Words side by side."""

    text: str
    left: float
    right: float
    baseline: float
    size: float

    @property
    def is_prose(self) -> bool:
        return self.right - self.left >= _PROSE_EMS * self.size


Row = list[Stretch]


class Page(NamedTuple):
    rows: list[Row]
    top: float
    bottom: float


def rows_of(stretches: list[Stretch]) -> list[Row]:
    """Those that stand level with each other, from the top and from the left."""
    rows: list[Row] = []
    level = None
    for stretch in sorted(stretches, key=lambda each: each.baseline):
        if level is None or stretch.baseline - level.baseline > 0.55 * min(level.size, 1.5 * stretch.size):
            rows.append([])
            level = stretch
        elif stretch.size > level.size:  # the row began with a superscript
            level = stretch
        rows[-1].append(stretch)
    return [sorted(row, key=lambda each: each.left) for row in rows]


def columns_of(rows: list[Row], depth: int = 8) -> Iterator[list[Row]]:
    """Cut along the gutter that parts the most lines of prose. What crosses it stays in its place between the cuts."""
    starts = [each for index, row in enumerate(rows) for each in row if each.is_prose or index < _EDGE_ROWS]
    edges = Counter(round(stretch.left) - 2 for stretch in starts).most_common(12 if depth else 0)
    cuts = [(x, _runs(rows, x)) for x, _ in sorted(edges)]
    x, runs = max(cuts, key=lambda cut: sum(parted for parted, _ in cut[1]), default=(0, []))
    if not any(parted for parted, _ in runs):
        yield rows
        return
    for parted, group in groupby(runs, key=lambda run: run[0] > 0):
        stretches = [stretch for _, run in group for row in run for stretch in row]
        for is_left in (True, False):
            if side := [stretch for stretch in stretches if (stretch.left < x or not parted) == is_left]:
                yield from columns_of(rows_of(side), depth - 1)


def _runs(rows: list[Row], x: float) -> list[tuple[int, list[Row]]]:
    """Runs of rows that all cross x or all leave it free, each with the lines of prose that x parts there."""
    runs = []
    for crossed, group in groupby(rows, key=lambda row: any(each.left < x < each.right for each in row)):
        run = list(group)
        sides = Counter(each.left < x for row in run for each in row if each.is_prose)
        # The last column of a text may hold only a few words.
        reach = [index for index, row in enumerate(run) if row[-1].left >= x]
        is_ending = bool(reach) and reach[-1] < _EDGE_ROWS < sides[True]
        runs.append((0 if crossed or sides[True] < 2 else min(sides[True], sides[False]) or is_ending, run))
    return runs


def running_rows(pages: list[Page]) -> set[tuple[int, int]]:
    """The page and row of each running head, running foot and page number.

    They stand in a margin, apart from the body. Their words come again at that height on another page, or most pages
    have such a row at that height.
    """
    sizes: Counter[int] = Counter()
    for stretch in (stretch for page in pages for row in page.rows for stretch in row):
        sizes[round(stretch.size)] += len(stretch.text)
    largest = 1.5 * max(sizes, key=sizes.__getitem__, default=0)
    candidates = {
        (number, index): (height, _wording(page.rows[index]))
        for number, page in enumerate(pages)
        for index, height in _in_margins(page)
        if page.rows[index][0].size <= largest
    }
    seen = Counter((height + step, text) for height, text in candidates.values() for step in (-1, 0, 1))
    repeated = {place for place, key in candidates.items() if seen[key] > 1 or _PAGE_NUMBER.fullmatch(key[1])}
    heights = Counter(candidates[place][0] for place in repeated)
    usual = {height for height, count in heights.items() if count >= max(3, len(pages) / 2)}
    return repeated | {place for place, (height, _) in candidates.items() if height in usual}


def _wording(row: Row) -> str:
    """Without its numbers, unless it is a sentence."""
    text = " ".join(each.text for each in row).casefold()
    return text if re.search(r"[^\W\d]\.$|\d{4}\.$", text[-5:]) else re.sub(r"\d+", "#", text)


def _in_margins(page: Page) -> Iterator[tuple[int, int]]:
    """The outermost rows before a wide gap, each with its distance from that edge, negative at the foot."""
    order = list(range(len(page.rows)))
    for indices, edge in ((order, page.top), (order[::-1], page.bottom)):
        outer = []
        for index, inner in pairwise(indices[: _EDGE_ROWS + 1]):
            first, second = page.rows[index][0], page.rows[inner][0]
            if abs(first.baseline - edge) > _MARGIN * (page.bottom - page.top):
                break
            outer.append((index, round(first.baseline - edge)))
            if abs(second.baseline - first.baseline) > 1.6 * first.size:
                yield from outer
                outer = []
