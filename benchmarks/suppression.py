"""Recall of wikifb's withheld facts, for pairs that training did and did not see as unrelated."""

import numpy as np
from common import parser, side_inputs
from trials import fit, print_row

from tailrex.corpus.labels import find_candidates
from tailrex.data.splits import joins
from tailrex.formats.documents import read_documents
from tailrex.formats.graph import read_graph
from tailrex.shards.workspace import workspace
from tailrex.workflows.align import align_corpus


def main() -> None:
    given = parser(__doc__).parse_args()
    inputs = side_inputs(given.data, "wikifb")
    graph, withheld = (
        read_graph(inputs["kg"], inputs["entities"]),
        read_graph(given.data / "wikifb" / "withheld_valid.tsv", None)[0],
    )
    with workspace() as space:
        aligned = align_corpus(*graph, read_documents(inputs["corpus"]), space=space)
        candidates = find_candidates(withheld, aligned.scan, space)[2]
    kept = (candidates >= 0) & ~joins(withheld, graph[0])
    kept &= np.isin(withheld["relation"].to_pylist(), list(aligned.train.support))
    withheld, bags = withheld.filter(kept), aligned.scan.bags(candidates[kept], 10_000)
    sampled = joins(withheld, aligned.train.pairs)
    print(f"facts whose pair was sampled as NA: {sampled.sum()}; others: {(~sampled).sum()}")
    for members in (1, 2):
        model = fit(aligned.materials(*graph), members=members)
        relations = [model.relations.index(name) for name in withheld["relation"].to_pylist()]
        scores = model.scores(bags)[np.arange(len(bags)), relations]
        recalls = [100 * np.mean(scores[group] >= lowest) for lowest in (0.1, 0.5) for group in (sampled, ~sampled)]
        print_row(f"members = {members}", recalls)


if __name__ == "__main__":
    main()
