"""Take each part out of `fast` with every clue, and measure on validation pairs."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pyarrow as pa
from common import parser
from trials import figures, fit, halves, materials_of, print_row

from tailrex.data.bags import Bags
from tailrex.systems.settings import Clue

CLUES = get_args(Clue)
GRAPH = "profiles", "paths", "transe", "peers"
PARTS = {"shortcut": False, "share_relations": False, "missing_labels": 0}


def without(*clues: str) -> dict[str, object]:
    return {"clues": [clue for clue in CLUES if clue not in clues]}


def unworded(bags: Bags, distance: bool) -> Bags:
    """Each sentence as two marks. With `distance`, in their order and with a filler for each word between them."""
    spans, texts = bags.spans.tolist(), bags.texts.take(bags.sentence).to_pylist()
    gaps = np.array(
        [len(text[min(s[1], s[3]) : max(s[0], s[2])].split()) for text, s in zip(texts, spans, strict=True)]
    )
    gaps, swapped = gaps * distance, (bags.spans[:, 0] > bags.spans[:, 2]) & distance
    marks = np.stack([0 * gaps, 0 * gaps + 1, 2 * gaps + 2, 2 * gaps + 3], axis=1).astype(np.int32)
    blanks = pa.array(["x " * (gap + 2) for gap in range(gaps.max() + 1)], pa.large_string())
    marks = np.where(swapped[:, None], np.roll(marks, 2, axis=1), marks)
    return replace(bags, sentence=gaps, spans=marks, texts=blanks, documents=pa.nulls(len(blanks), pa.string()))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("benchmark", choices=["wikifb", "redocred"])
    arguments.add_argument("rows", nargs="*", help="else all")
    given = arguments.parse_args()
    materials, by_people = materials_of(given.data, given.benchmark, given.out), given.benchmark == "redocred"
    # Implications are fitted to validation pairs, so redocred is measured on others.
    fitted, measured = halves(materials.valid) if by_people else (materials.valid, materials.valid)
    rows = {"whole": {}, "seed 1": {"seed": 1}} | {part: {part: off} for part, off in PARTS.items()}
    if by_people:
        rows |= {"implications": {"implications": False}, "words": without("names")}
    else:
        rows |= {clue: without(clue) for clue in CLUES} | {"clues": {"clues": []}, "words": without("names")}
        # Clues stand in for each other, so the corpus's are also measured where there is no graph.
        rows |= {"graph": without(*GRAPH)} | {
            f"graph+{clue}": without(*GRAPH, clue) for clue in ("entities", "prototypes")
        }
    for name in given.rows or rows:
        parts = materials.train, fitted, measured
        train, valid, scored = (unworded(part, distance=by_people) for part in parts) if name == "words" else parts
        model = fit(replace(materials, train=train, valid=valid), members=1, epochs=3, **without() | rows[name])
        print_row(name, figures(model, scored))


if __name__ == "__main__":
    main()
