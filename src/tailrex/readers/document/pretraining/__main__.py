"""Rebuild the weights of `general`. Run it again to go on where it stopped."""

import argparse
import copy
import logging
from collections.abc import Collection
from pathlib import Path

import torch

from tailrex.nn.devices import find_device, keep_few_routines
from tailrex.progress import log
from tailrex.readers.document.augmentation import NameSwapper
from tailrex.readers.document.encoders import Encoder, fetch_encoder
from tailrex.readers.document.general import write_general
from tailrex.readers.document.network import Network
from tailrex.readers.document.pretraining import teachers
from tailrex.readers.document.pretraining.episodes import Episodes
from tailrex.readers.document.pretraining.sources import Sources, read_sources
from tailrex.readers.document.pretraining.student import from_labels, from_teachers, teach
from tailrex.readers.document.pretraining.templates import TemplateExamples, Written
from tailrex.readers.document.pretraining.trainer import Trainer

ENCODER = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
TEACHER = "cross-encoder/nli-deberta-v3-base", "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
TAGGER_LAYERS = 3
WITHHELD = ["P59", "P84", "P135", "P177", "P410", "P412", "P466", "P750", "P931", "P991", "P1408", "P1877"]
"""Relations of FewRel that are kept out, to measure how well a new relation is learned."""


def run_teachers(folder: Path, work: Path, encoder: Encoder, length: float) -> None:
    sources = read_sources(folder)
    data = teachers.Labelled(sources)
    for stage in range(teachers.FOLDS + 1):
        if not (work / (f"fold-{stage}.npz" if stage < teachers.FOLDS else "teacher.npz")).exists():
            trainer = _trainer(sources, encoder, work / f"teacher-{stage}.checkpoint", stage, length, size=384)
            trainer.variety = 0
            if stage < teachers.FOLDS:
                teachers.label_fold(trainer, data, stage, work)
            else:
                teachers.label_all(trainer, data, work)


def run_student(
    folder: Path,
    work: Path,
    out: Path,
    encoder: Encoder,
    name: tuple[str, str],
    length: float,
    withheld: Collection[str],
) -> None:
    written = Written()
    sources = read_sources(folder, written.relations)
    data, relations = teachers.Labelled(sources), sources.relations
    trainer = _trainer(sources, encoder, work / f"{out.name}.checkpoint", 0, length, tagger_layers=TAGGER_LAYERS)
    taught = torch.tensor([relation.id not in withheld for relation in relations])
    trainer.episodes = Episodes(trainer.network.relations, encoder, relations, sources.wordings, taught)
    texts = [TemplateExamples(written, each, relations, data.rules) for each in (written.everyday, written.fields)]
    if (work / "teacher.npz").exists():
        schedule = from_teachers(data, texts[0], texts[1], work)
    else:
        schedule = from_labels(data, *texts)
        for layer in trainer.network.encoder.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = 0.0  # it sees each document only a few times
    teach(trainer, schedule, (~taught).nonzero()[:, 0].tolist())
    record = {"encoder": name[0], "revision": name[1], "length": length, "withheld": list(withheld)}
    write_general(out, trainer.network, encoder, relations, record)
    log.info("wrote %s", out)


def _trainer(sources: Sources, encoder: Encoder, checkpoint: Path, seed: int, length: float, **sizes: int) -> Trainer:
    torch.manual_seed(seed)
    network = Network(copy.deepcopy(encoder.model), len(sources.relations), **sizes).to(find_device("auto"))
    swapper = NameSwapper([each.document for each in sources.partial])
    return Trainer(network, encoder, swapper, sources.held_out, checkpoint, seed, length=length)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tailrex.readers.document.pretraining", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with docred/ and pretraining/, as docs/reader.md lists them")
    parser.add_argument("work", type=Path, help="a folder for checkpoints and the teachers' labels")
    parser.add_argument("--name", default="shipped", help="the folder within it that gets the weights")
    parser.add_argument("--teachers", action="store_true", help="relabel the data with larger encoders first, on a GPU")
    parser.add_argument("--length", type=float, default=1.0, help="scales the number of steps")
    parser.add_argument("--withhold", nargs="*", default=WITHHELD, metavar="ID", help="relations to keep out")
    given = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    keep_few_routines()
    given.work.mkdir(parents=True, exist_ok=True)
    if given.teachers:
        run_teachers(given.data, given.work, fetch_encoder(*TEACHER), given.length)
    encoder = fetch_encoder(*ENCODER)
    run_student(given.data, given.work, given.work / given.name, encoder, ENCODER, given.length, given.withhold)


if __name__ == "__main__":
    main()
