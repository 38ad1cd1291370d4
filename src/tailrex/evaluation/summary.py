"""Every metric of one scored test set, under our protocol or the papers'."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from tailrex.data.bags import Bags
from tailrex.data.ragged import Array
from tailrex.data.tables import NA
from tailrex.errors import InputError
from tailrex.evaluation.ranking import Ranking, Ties, rank, rank_all, ranks_within_pairs
from tailrex.evaluation.results import TAIL_ROWS, Curve, Evaluation, RelationResult
from tailrex.evaluation.tail import tail_result

__all__ = ["PROTOCOLS", "Evaluation", "evaluate_scores"]

PROTOCOLS = ("default", "papers")
PRECISION_AT = (100, 200, 300, 1000)
CURVE_POINTS = 200


def evaluate_scores(
    scores: Array,
    bags: Bags,
    relations: list[str],
    support: dict[str, int],
    *,
    protocol: str = "default",
    shared_pairs: int | None = None,
    relation_order: Sequence[str] | None = None,
    tail_lists: Mapping[int, Collection[str]] | None = None,
    seed: int = 0,
    threshold: float | None = None,
) -> Evaluation:
    """Evaluate `scores` [pairs, relations], without NA, against the facts of `bags`.

    `support` gives training rows per relation. `tail_lists` replaces the tails that follow from it with fixed ones,
    keyed by 100 and 200. `relation_order` is the benchmark's own list, by id, for the papers' protocol: relations
    outside it become NA, and Hits@K counts only each pair's first relation on it. `seed` is for the intervals.
    Precision, recall and F1 are taken at `threshold`, or else where F1 is highest.
    """
    _check(scores, bags, relations, protocol, relation_order, tail_lists or {})
    papers = protocol == "papers"
    if relation_order is None:
        names = relations if papers else list(dict.fromkeys([*relations, *bags.support]))
    else:
        names = [name for name in dict.fromkeys(relation_order) if name != NA]
        kept = [relations.index(name) for name in names if name in relations]
        scores, relations = scores[:, kept], [relations[column] for column in kept]

    # A fact's label is its index in `names`; its column is its index in `scores`, or -1.
    pairs, labels = bags.gold(names)
    columns = bags.gold(relations)[1]
    unknown_facts = int((columns < 0).sum())
    order = np.lexsort((labels, pairs))
    order = order[labels[order] >= 0]
    pairs, labels, columns = pairs[order], labels[order], columns[order]

    ranking = rank_all(scores, pairs, columns, "input" if papers else "against")
    stepped = rank_all(scores, pairs, columns, "grouped") if papers else ranking
    best = ranking.best_point() if threshold is None else ranking.point_at(threshold, int((scores >= threshold).sum()))
    by_name = dict(zip(relations, scores.T, strict=True))
    ties: Ties = "grouped" if papers else "against"
    rows = [
        _relation_result(name, support.get(name, 0), by_name.get(name), pairs[labels == label], best.threshold, ties)
        for label, name in enumerate(names)
    ]
    rows.sort(key=lambda row: (-row.training_rows, row.relation))

    within = ranks_within_pairs(scores, pairs, columns, ties_against=not papers)
    counted = np.diff(pairs, prepend=-1) > 0 if papers else True
    ranks = {name: within[(labels == label) & counted] for label, name in enumerate(names)}
    tails = {under: {row.relation for row in rows if row.training_rows < under} for under in TAIL_ROWS}
    tails |= {under: set(listed) for under, listed in (tail_lists or {}).items()}

    def if_defined(value: float) -> float | None:
        return value if len(pairs) else None

    return Evaluation(
        protocol=protocol,
        pairs=len(bags),
        facts=len(pairs),
        unknown_facts=unknown_facts,
        shared_pairs=shared_pairs,
        auc=if_defined(ranking.trapezoid_area() if papers else ranking.average_precision()),
        average_precision=if_defined(stepped.average_precision()),
        f1=if_defined(best.f1),
        precision=if_defined(best.precision),
        recall=if_defined(best.recall),
        threshold=best.threshold if best.threshold is not None and np.isfinite(best.threshold) else None,
        macro_f1=_mean([row.f1 or 0.0 for row in rows if row.facts or (papers and len(pairs))]),
        map=_mean([row.average_precision for row in rows if row.average_precision is not None]),
        precision_at={n: if_defined(ranking.precision_at(n)) if n <= scores.size else None for n in PRECISION_AT},
        tails=[
            tail_result(under, [row for row in rows if row.relation in tail], ranks, seed)
            for under, tail in tails.items()
        ],
        per_relation=rows,
        curve=_thinned(ranking),
    )


def _check(
    scores: Array,
    bags: Bags,
    relations: list[str],
    protocol: str,
    relation_order: Sequence[str] | None,
    tail_lists: Collection[int],
) -> None:
    if protocol not in PROTOCOLS:
        raise InputError(f"there is no protocol {protocol!r}", f"Choose {' or '.join(PROTOCOLS)}.")
    if scores.shape != (len(bags), len(relations)):
        raise InputError(
            f"scores of shape {scores.shape} do not fit {len(bags)} pairs and {len(relations)} relations",
            "Give a row for each pair and a column for each relation, without NA.",
        )
    if relation_order is not None and protocol != "papers":
        raise InputError("a relation order applies only to the papers' protocol", "Choose the protocol 'papers'.")
    if not set(tail_lists) <= set(TAIL_ROWS):
        raise InputError(f"tail lists are given for {sorted(tail_lists)} rows", f"Key them by {TAIL_ROWS}.")


def _relation_result(
    name: str, training_rows: int, column: Array | None, pairs: Array, threshold: float | None, ties: Ties
) -> RelationResult:
    facts = len(pairs)
    if column is None:
        column, pairs = np.empty(0, np.float32), pairs[:0]
    column = np.ascontiguousarray(column)
    chosen = column >= (np.inf if threshold is None else threshold)
    predicted, correct = int(np.count_nonzero(chosen)), int(chosen[pairs].sum())
    return RelationResult(
        relation=name,
        training_rows=training_rows,
        facts=facts,
        predicted=predicted,
        precision=correct / predicted if predicted else None,
        recall=correct / facts if facts else None,
        f1=2 * correct / (predicted + facts) if facts else None,
        average_precision=rank(column, pairs, facts, ties).average_precision() if facts else None,
    )


def _thinned(ranking: Ranking) -> Curve:
    points = len(ranking.ranks)
    kept = np.linspace(0, points - 1, min(points, CURVE_POINTS)).round().astype(np.int64)
    return Curve(ranking.recall[kept].round(5).tolist(), ranking.precision[kept].round(5).tolist())


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None
