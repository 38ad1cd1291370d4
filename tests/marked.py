"""Bags from sentences in which brackets mark the head and braces the tail."""

import re

import pyarrow as pa
from hypothesis import strategies as st

from tailrex.data.bags import Bags
from tailrex.data.tables import INSTANCES


def row(marked, relation="NA", head=None, tail=None):
    text = re.sub(r"[\[\]{}]", "", marked)
    result = {"text": text, "relation": relation}
    for side, given, (opening, closing) in (("head", head, "[]"), ("tail", tail, "{}")):
        start, end = (len(re.sub(r"[\[\]{}]", "", marked[: marked.index(sign)])) for sign in (opening, closing))
        result |= {side: given or text[start:end], f"{side}_name": text[start:end], f"{side}_types": []}
        result |= {f"{side}_start": start, f"{side}_end": end}
    return result


@st.composite
def one_pair_rows(draw, faults=False):
    """OpenNRE's rows for one pair. With `faults`, some are of other pairs, doubtful or wrong."""
    words = st.sampled_from(["Ada", "was", "born", "in", "not", "and", ",", "?", "Oslo", "1815", "北京", "😀", "İz"])
    types = [draw(st.sampled_from([None, "person", ["place", "/person/artist"]])) for _ in "ht"]
    rows = []
    for tokens in draw(st.lists(st.lists(words, min_size=2, max_size=12), min_size=1, max_size=4)):
        tokens *= draw(st.sampled_from([1, 1, 1, 30]))
        found = draw(st.sampled_from([{"token": tokens}, {"text": " ".join(tokens)}]))
        [marked] = found.values()
        for side, kind in zip("ht", types, strict=True):
            start = draw(st.integers(0, len(marked) - 1))
            found[side] = {
                "id": f"{side}北",
                "pos": [start, min(start + draw(st.integers(1, 3)), len(marked))],
                "type": kind,
            }
            if faults and not draw(st.integers(0, 4)):
                odd = [{"id": each} for each in ("", None, 7)] + [{"name": each} for each in ("", "ada", "Oslo")]
                odd += [{"pos": each} for each in (None, [2, 2], [0, 9999], [-1, 1], "x")] + [{"type": "x"}]
                found[side] |= draw(st.sampled_from(odd))
        extra = [{}, {"relation": "NA"}, {"document": "d"}, {"syntax": "nsubj"}, {"relation": ["a", "b"]}]
        rows.append(found | draw(st.sampled_from([{}] * 5 + extra)))
    return rows


def bags_of(rows):
    return Bags.from_instances(pa.Table.from_pylist([row(x) if isinstance(x, str) else x for x in rows], INSTANCES))
