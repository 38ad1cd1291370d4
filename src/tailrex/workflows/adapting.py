"""From `general` to a model of the user's graph and text."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from tailrex.data.bags import Bags
from tailrex.data.documents import Document
from tailrex.data.splits import joins
from tailrex.data.tables import TRIPLES
from tailrex.facts.precision import FEWEST_FACTS, Judged, fit_calibration
from tailrex.progress import Stopwatch
from tailrex.readers.document.adaptation import adapt
from tailrex.readers.document.general import load_general
from tailrex.readers.document.reader import DocumentReader
from tailrex.readers.marked import marked_documents
from tailrex.storage import write_json
from tailrex.systems.settings import Preset
from tailrex.training.materials import Materials
from tailrex.workflows.memory import Memory
from tailrex.workflows.reader_model import ReaderModel
from tailrex.workflows.reading import FAINTEST

PRIOR_FACTS = 100
"""A prior is learned from no fewer facts that share a sentence."""
_JUDGED_PAIRS = 2000
_RECORD = "adaptation.json"


def unadapted(preset: Preset, device: torch.device, seed: int) -> ReaderModel:
    """With another encoder it finds no entities unless asked, as the built-in tagger may not know the language."""
    model = ReaderModel(preset, load_general(device, preset.transformer), record={"seed": seed})
    return replace(model, memory=Memory(finds_new=model.is_pretrained))


def adapted(
    model: ReaderModel,
    documents: Iterable[Document],
    facts: pa.Table,
    epochs: int | None,
    kept: Path | None,
    *,
    marked: bool = False,
) -> ReaderModel:
    """It learns from `facts` and from the decisions in its memory. What is in the folder `kept` is not done again."""
    facts = pa.concat_tables([facts.select(TRIPLES.names), model.memory.accepted.triples()])
    facts = facts.filter(pc.field("relation").isin(model.relations))
    facts = facts.filter(~model.is_rejected(facts))
    if kept is None or not (kept / _RECORD).exists():
        rejected = model.memory.rejected.triples().filter(pc.field("relation").isin(model.relations))
        options = {"marked": marked, "epochs": epochs, "seed": model.record["seed"]}
        reader, record = adapt(model.reader, documents, facts, rejected=rejected if len(rejected) else None, **options)
        if kept is not None:
            kept.mkdir(exist_ok=True)
            reader.save(kept)
            write_json(kept / _RECORD, record)
    if kept is not None:  # also after training, so that its scores are those of the saved model
        reader, record = DocumentReader.load(kept, model.device), json.loads((kept / _RECORD).read_bytes())
    return replace(model, network=reader, record=model.record | {"adaptation": record})


def calibrated(model: ReaderModel, judged: Judged) -> ReaderModel:
    """With a calibration of the relations that it learned from the user's labels.

    `general` learned its own from documents with every fact labelled, so a graph with gaps cannot correct those.
    """
    pretrained = model.reader.recognise(model.reader.relations)
    learned = [row for row, name in enumerate(model.relations) if model.support.get(name) and not pretrained[row]]
    judged = Judged(*(column[np.isin(judged.relation, learned)] for column in judged))
    if judged.true.sum() < FEWEST_FACTS:
        return model
    slopes, shifts = fit_calibration(judged, len(model.relations))
    lines = {model.relations[row]: [slopes.item(row), shifts.item(row)] for row in learned}
    return replace(model, memory=replace(model.memory, lines=lines))


def fit_to_pairs(
    model: ReaderModel, materials: Materials, watch: Stopwatch, epochs: int | None, kept: Path | None
) -> ReaderModel:
    """Adapt to labelled sentences."""
    train, valid = materials.train, materials.valid
    given = [materials.triples, train.triples(), valid.triples()] if materials.known is None else [materials.known]
    memory = replace(model.memory, support=train.support)
    memory = memory.extended(pa.concat_tables(given), materials.entities, materials.closed, None)
    listed = materials.relations
    if not len(listed):
        listed = pa.Table.from_pylist([{"id": name} for name in train.support], listed.schema)
    model = replace(model, memory=memory.taught(materials.feedback)).with_relations(listed)
    model.require_readable(train)
    with watch.stage("adapting"):
        model = adapted(model, marked_documents(train, model.entities), train.triples(), epochs, kept, marked=True)
    with watch.stage("calibrating"):
        drawn = np.sort(np.random.default_rng(0).permutation(len(valid))[:_JUDGED_PAIRS])
        return calibrated(model, _judged(model, valid.select(drawn), materials.negative_share))


def _judged(model: ReaderModel, bags: Bags, negative_share: float) -> Judged:
    scores, (pairs, relations) = model.scores(bags), bags.gold(model.relations)
    true = np.zeros(scores.shape, bool)
    true[pairs[relations >= 0], relations[relations >= 0]] = True
    weights = np.where(joins(bags.pairs, bags.pairs.take(pairs)), 1, 1 / negative_share)
    pair, relation = np.nonzero(scores >= FAINTEST)
    return Judged(relation, scores[pair, relation].astype(float), true[pair, relation], weights[pair])
