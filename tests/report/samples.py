"""Facts for the tests of the page and the exports."""

import pyarrow as pa

from tailrex.formats.facts import PLACE, schema_with

MARKUP = '"></script><!--<script><img src=x>{{ 1 + 1 }}&amp; \\"😀'
FORMULA = '=SUM(1,2)&"x"'


def fact(text="Kari lives in Oslo", spans=((0, 4), (14, 18)), document="a.txt", **fields):
    sentence = {"document": document, "text": text, "head_span": [*spans[0]], "tail_span": [*spans[1]], "score": 0.9}
    usual = {"head": "e1", "tail": "e2", "head_name": "Kari", "tail_name": "Oslo", "relation": "r00"}
    return usual | {"score": 0.9, "text_score": 0.8, "evidence": [sentence]} | fields


def numbered(count, **fields):
    return [fact(head=f"h{n}", head_name=f"Name{n}", score=1 - n / count / 2, **fields) for n in range(count)]


def table(facts):
    first = facts[0]["evidence"][0] if facts and facts[0]["evidence"] else {}
    fields = pa.field("fields", pa.struct(dict.fromkeys(first.get("fields", ()), pa.string())))
    return pa.Table.from_pylist(facts, schema_with([*PLACE, fields] if "fields" in first else []))
