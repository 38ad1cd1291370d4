"""The README of a model folder, as the Hugging Face Hub shows it."""

from typing import TYPE_CHECKING, Any

from tailrex import __version__
from tailrex.embeddings.knowledge import Knowledge
from tailrex.systems.settings import Preset

if TYPE_CHECKING:
    from tailrex.workflows.reader_model import ReaderModel

_CARD = """\
---
library_name: tailrex
tags:
- relation-extraction
- knowledge-graph
- distant-supervision
---

# A tailrex relation extractor

It finds facts of {relations:,} relations in text, each with the sentences that state it. tailrex {version} wrote it.

```python
import tailrex

model = tailrex.load("path/to/this/folder")  # or its name on the Hub, as "owner/name"
facts = model.extract("Some text that names two of its entities.")
```

## Before you share it

This folder holds the data that it was made from, in a form that anyone can read: **{facts:,} facts of the graph and
the labelled files, {entities:,} entities with their names, aliases and types, and {words:,} words of the text.** Share
it only as you would share those, and add its `license` to the front matter above.

## Training

{summary}

`config.json` has every setting and the figures of training. To measure accuracy, use `tailrex evaluate` on pairs or
facts that training never saw.

## Limits

- {reach}
- Scores may run too high on a whole corpus; `--precision` allows for that. Read the evidence before you accept a fact.
- It repeats the gaps and biases of its graph and text, and is least sure of the relations with few training rows.

## Relations

{rows}
"""


def model_card(preset: Preset, knowledge: Knowledge, record: dict[str, Any]) -> str:
    rows = {name: knowledge.support.get(name, 0) for name in knowledge.predicted}
    aucs = [epoch["valid_auc"] for epoch in record.get("epochs", ()) if epoch["valid_auc"] is not None]
    summary = {
        "system": preset.description,
        "pairs": f"{len(knowledge.arrays['pairs']):,}",
        "best validation AUC of an epoch": aucs and f"{max(aucs):.1%}",
    }
    sizes = len(knowledge.arrays["known"]), len(knowledge.entities), len(knowledge.vocabulary.words)
    return _card(rows, summary, *sizes, "A fact must be stated within one sentence, by name.")


def reader_card(model: "ReaderModel") -> str:
    rows = {name: model.support.get(name, 0) for name in model.relations}
    start = "general, which tailrex's docs/reader.md describes" if model.is_pretrained else model.preset.transformer
    summary = {"system": model.preset.description, "started from": start}
    words = len(model.prior.knowledge.vocabulary.words) if model.prior else 0
    reach = "A fact must be stated within a few neighbouring sentences" + ", in English" * model.reads_only_english
    return _card(rows, summary, len(model.memory.known), len(model.entities), words, f"{reach}.")


def _card(rows: dict[str, int], summary: dict[str, Any], facts: int, entities: int, words: int, reach: str) -> str:
    commonest = sorted(rows, key=lambda name: -rows[name])
    return _CARD.format(
        version=__version__,
        relations=len(rows),
        facts=facts,
        entities=entities,
        words=words,
        reach=reach,
        summary=_verbatim([f"{name}: {value}" for name, value in summary.items() if value]),
        rows=_verbatim([f"{'rows':>9}  relation", *(f"{rows[name]:9,}  {name}" for name in commonest)]),
    )


def _verbatim(lines: list[str]) -> str:
    """An indented block, in which no name can become a link, a tag or a formula."""
    return "\n".join("    " + " ".join(line.splitlines()) for line in lines)
