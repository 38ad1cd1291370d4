"""Rules that settle, by the first cells, which column is meant where several headers would do."""

import re
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple


class Column(NamedTuple):
    position: int
    header: str
    key: str
    """The header as a `Layout` spells it."""
    cells: list[str]
    """The filled ones of the first rows."""

    def share(self, pattern: re.Pattern[str]) -> float:
        return fmean([bool(pattern.search(cell)) for cell in self.cells] or [0])

    @property
    def length(self) -> float:
        return fmean([len(cell) for cell in self.cells] or [0])

    @property
    def repeats(self) -> float:
        """How often each distinct value stands."""
        return len(self.cells) / max(len(set(self.cells)), 1)


Candidates = dict[str, list[Column]]
"""For each wanted column, those whose headers would do, best first."""
Rule = Callable[[Candidates, list[Column]], Candidates]
"""From the candidates and the columns that are free to take, to the candidates that it changes."""


class UnsettledError(Exception):
    def __init__(self, wanted: str, among: list[Column]) -> None:
        self.wanted, self.among = wanted, among


# `source` may be a citation, and `from` a date.
_VAGUE_ENDS = {"source": "target", "src": "dst", "from": "to", "h": "t", "s": "o"}
_PLAIN_ENDS = {"head": "tail", "subject": "object", "headentity": "tailentity", "entity1": "entity2", "subj": "obj"}
_PLAIN_ENDS |= {"e1": "e2", "entitya": "entityb", "node1": "node2", "头实体": "尾实体"}
_ID_ENDS = {"headid": "tailid", "subjectid": "objectid", "sourceid": "targetid", "startid": "endid"}
_NAME_ENDS = {"headname": "tailname"}
_ENDS = _ID_ENDS | _PLAIN_ENDS | _NAME_ENDS | _VAGUE_ENDS
HEAD, TAIL = " ".join(_ENDS), " ".join(_ENDS.values())

_ROW_NUMBERS = {"", "id", "index", "unnamed0"}
_VAGUE_RELATION = {"edge", "label", "type"}
_NO_RELATION = re.compile(r"^((un)?directed|true|false|yes|no|[-\d.]+)$", re.IGNORECASE)
_PLAIN_TEXT = {"text", "content", "contents", "body", "正文", "文本"}
_WRITTEN = {"entity", "text", "mention", "term"}
_TITLES = {"document", "article"}
_PROSE = re.compile(r"""\w \S+ \S.*[.!?]["'”’)\]]*(\s|$)|[。！？]""", re.DOTALL)
_SEVERAL_WORDS = re.compile(r"\S\s+\S+\s+\S+\s+\S|[\u0e00-\u0eff\u3040-\u9fff]{6}")
_ID = re.compile(r"^(\S*[\d_:/.]\S*|\S\S?)$")
_TYPE = re.compile(
    r"^([BI]-|/)?(per(son|sons)?|people|human|org|organi[sz]ation|company|loc|location|gpe|geo|place|city|country|misc"
    r"|norp|fac|facility|event|product|work_of_art|date|gene|protein|chemical|drug|disease|species|entity|other)($|[/;|])",
    re.IGNORECASE,
)


def settle_ends(found: Candidates, columns: list[Column]) -> Candidates:
    """The head and the tail are columns whose headers belong together, such as entity1 and entity2."""
    heads, tails = found["head"], found["tail"]
    pairs = [(head, tail) for head in heads for tail in tails if _ENDS.get(head.key) == tail.key]
    if pairs:
        head, tail = pairs[0]
        for side, taken, partners in (("head", head, [*_PLAIN_ENDS]), ("tail", tail, [*_PLAIN_ENDS.values()])):
            rivals = [each for each in found[side] if each.key in partners and each.cells != taken.cells]
            is_paired = any(each in pair for each in rivals for pair in pairs)
            if rivals and (head.key in _VAGUE_ENDS or (is_paired and head.key not in ("head", *_ID_ENDS))):
                raise UnsettledError(side, [taken, *rivals])
        # In `drug,relation,target,source`, the source is a citation.
        middle = min((each.position for each in found.get("relation", ())), default=0)
        unknown = [each for each in columns if each.position < middle < tail.position and each.key not in _ROW_NUMBERS]
        if head.key == "source" and head.position > tail.position and unknown:
            raise UnsettledError("head", [unknown[-1], head])
        heads, tails = ([each for each in found[side] if each.key == end.key] for side, end in _sides(head, tail))
    else:  # a lone `source_id` is no end beside a `head`
        heads, tails = (sorted(side, key=lambda each: each.key in ("sourceid", "targetid")) for side in (heads, tails))
        if heads[0].key in ("source", "sourceid") and tails[0].key in _PLAIN_ENDS.values():
            raise UnsettledError("head", heads)
    settled = {"head": heads, "tail": tails}
    for side, end in _sides(heads[0], tails[0]):
        stem = end.key.removesuffix("id")
        keys = f"{stem}name", f"{stem}label", stem
        settled[f"{side}_name"] = [each for key in keys for each in columns if each.key == key != end.key]
    return settled


def _sides(head: Column, tail: Column) -> tuple[tuple[str, Column], ...]:
    return ("head", head), ("tail", tail)


def settle_relation(found: Candidates, _columns: list[Column]) -> Candidates:
    """Not a row's number, a truth value or Gephi's `Directed`."""
    left = found["relation"]
    if any(each.repeats >= 2 for each in left):
        left = [each for each in left if each.repeats > 1 or len(each.cells) < 8]
    left = [each for each in left if each.key not in _VAGUE_RELATION or each.share(_NO_RELATION) < 1] or left
    rivals = [each for each in left[1:] if each.key in _VAGUE_RELATION and each.cells != left[0].cells]
    if left[0].key in _VAGUE_RELATION and rivals:
        raise UnsettledError("relation", [left[0], *rivals])
    return {"relation": left}


def settle_text(found: Candidates, columns: list[Column]) -> Candidates:
    """The column that holds prose. One such as `document` that only names the text becomes its id."""
    named = found["text"]
    plain = [each for each in named if each.key in _PLAIN_TEXT]
    prose = [each for each in plain if each.share(_SEVERAL_WORDS) >= 0.5] or _prose_among(named)
    prose = [each for each in prose if each.key not in _TITLES or each.share(_PROSE) >= 0.5] or prose
    if not prose and not plain:
        prose = _prose_among([each for each in columns if not any(each in others for others in found.values())])
    left = prose or named
    if not prose and left[0].key in _TITLES and left[0].share(_ID) > 0.5 and not left[0].share(_SEVERAL_WORDS):
        raise UnsettledError("text", left)
    if len({each.key for each in left}) > 1 and left[0].key not in _PLAIN_TEXT:
        longest, *others = sorted(left, key=lambda each: -each.length)
        rivals = [each for each in others if 2 * each.length > longest.length and each.cells != longest.cells]
        if rivals and not (left[0].key == "sentence" and left[0] in named):
            raise UnsettledError("text", [longest, *rivals])
        left = left if rivals else [longest]
    titles = [each for each in named if each != left[0] and each not in prose and each.key in _TITLES]
    return {"text": left, "id": found.get("id") or titles}


def _prose_among(columns: list[Column]) -> list[Column]:
    for pattern in (_PROSE, _SEVERAL_WORDS):
        if prose := [each for each in columns if each.share(pattern) >= 0.5]:
            return prose
    return []


def settle_label(found: Candidates, columns: list[Column]) -> Candidates:
    """To Wikidata a `label` is an entity's name, and to a tagger its type."""
    entity, names = min(found["id"], key=lambda each: each.key == "label"), found["name"]
    label = next((each for each in names if each.key == "label" and each.cells), None)
    if label is None:
        return {}
    others = [each for each in names if each.key != "label"]
    is_coded = entity.share(_ID) > 0.5
    if label.share(_TYPE) > 0.5 or label.repeats >= (4 if is_coded else 2) * entity.repeats:
        if entity == label:  # the names are in a column with a header of the user's own
            raise UnsettledError("id", [*(each for each in columns if each != label), label][:3])
        ids = [each for each in found["id"] if each.key != "label"]
        return {"id": ids, "name": others or ([] if is_coded else [entity]), "types": found["types"] or [label]}
    is_plainly_name = is_coded or found["types"] or (len(label.cells) >= 10 and label.repeats < 1.2)
    if entity.key in _WRITTEN and names[0] == label and not is_plainly_name and not _share_words(entity, label):
        raise UnsettledError("name", [label, entity])
    return {}


def _share_words(one: Column, other: Column) -> bool:
    words = [[set(re.findall(r"[^\W_]+", cell.casefold())) for cell in each.cells] for each in (one, other)]
    return fmean([bool(left & right) for left, right in zip(*words, strict=False)] or [0]) >= 0.5
