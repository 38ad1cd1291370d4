"""An alignment's summary in words."""

from typing import Any, NamedTuple

_SHOWN = 8


class Digest(NamedTuple):
    totals: list[str]
    lists: dict[str, list[tuple[str, int]]]
    """By title, a few names with their counts. None is empty."""
    splits: list[str]


def describe(summary: dict[str, Any]) -> str:
    totals, lists, splits = digest(summary)
    blocks = ([title, *(f"{count:>10,}  {name}" for name, count in rows)] for title, rows in lists.items())
    return "\n\n".join("\n".join(lines) for lines in (totals, *blocks, splits))


def digest(summary: dict[str, Any]) -> Digest:
    corpus, facts, negatives = summary["corpus"], summary["facts"], summary["negatives"]
    sentences = [(name, counts["sentences"]) for name, counts in summary["relations"].items()]
    limits = {
        "long sentences cut into pieces": corpus["long_sentences_cut"],
        "sentences with too many mentions": corpus["crowded_sentences_dropped"],
        "repeats of a sentence within a pair": corpus["repeated_instances"],
        "sentences over the cap of a bag": summary["instances_over_bag_cap"],
    }
    totals = [
        f"Read {corpus['sentences']:,} sentences in {corpus['documents']:,} documents.",
        f"Found {corpus['mentions']:,} mentions of {corpus['entities_mentioned']:,} of the {corpus['entities']:,} "
        f"entities, and {corpus['pairs']:,} pairs that share a sentence.",
        f"Matched {facts['matched']:,} of {facts['given']:,} facts, in {len(sentences):,} of "
        f"{len(sentences) + len(summary['relations_unmatched']):,} relations.",
        f"Sampled {negatives['unlinked_pairs_sampled']:,} of {negatives['unlinked_pairs']:,} unlinked pairs "
        f"({negatives['share_sampled']:.0%}) as negatives.",
    ]
    counted = {
        "Facts left out": facts["dropped"],
        "Matches left out": corpus["matches_dropped"],
        "Limits": limits,
        "Shared names, times left out": corpus["ambiguous_names"],
        "Names that are ordinary words, times left out": corpus["ordinary_word_names"],
        "Over-frequent names, times kept": corpus["over_frequent_names"],
        "Sentences per relation": dict(sentences[:_SHOWN]),
        "Sentences of the rarest relations": dict(sentences[_SHOWN:][-_SHOWN:]),
    }
    lists = {title: [row for row in counts.items() if row[1]][:_SHOWN] for title, counts in counted.items()}
    splits = [
        f"{name}: {split['pairs']:,} pairs, {split['instances']:,} sentences, {split['facts']:,} facts"
        for name, split in summary["splits"].items()
    ]
    return Digest(totals, {title: rows for title, rows in lists.items() if rows}, splits)
