"""From labelled sentences and side inputs to a model."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from tailrex import systems
from tailrex.checkpoints import fingerprint
from tailrex.data.tables import PathArg, PathArgs
from tailrex.errors import InputError
from tailrex.evaluation.ranking import ranking_auc
from tailrex.facts.finishing import finish
from tailrex.formats.feedback import lessons, read_feedback
from tailrex.kernels.gpu import uses_triton
from tailrex.nn.devices import find_device
from tailrex.nn.spans import Spans
from tailrex.nn.tokens import TokenEmbedding
from tailrex.progress import Stopwatch, log
from tailrex.readers.bag.scoring import score_matrix
from tailrex.storage import work_folder
from tailrex.systems import pretrained
from tailrex.systems.assembly import EncoderFactory, build_network
from tailrex.systems.settings import Preset
from tailrex.training import curves, team
from tailrex.training.materials import Materials
from tailrex.training.preparation import prepare
from tailrex.training.reviews import with_feedback
from tailrex.training.stages import train_network
from tailrex.urls import Url, locate
from tailrex.workflows.adapting import PRIOR_FACTS, fit_to_pairs, unadapted
from tailrex.workflows.bag_model import BagModel
from tailrex.workflows.materials import VALID_SHARE, SideInputs, read_materials
from tailrex.workflows.model import Model
from tailrex.workflows.model_folder import model_output


def train(
    train: Any,
    out: PathArg | None = None,
    *,
    valid: Any = None,
    preset: PathArg | Preset = systems.DEFAULT,
    settings: Mapping[str, Any] | None = None,
    encoder: str | EncoderFactory | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "auto",
    valid_share: float = VALID_SHARE,
    negative_share: float = 1.0,
    feedback: PathArgs | None = None,
    tensorboard: PathArg | None = None,
    force: bool = False,
    **side_inputs: PathArg | None,
) -> Model:
    """Train a preset, with any `settings` changed, and save it to `out` if given.

    `train` and `valid` are files of labelled sentences or data frames; without `valid`, pairs are split off.
    `side_inputs` are the fields of `SideInputs`: `kg`, `entities`, `corpus` and so on. `encoder` is the name of a
    pretrained transformer, or makes an encoder of your own. With `epochs`, training runs exactly that long.
    `negative_share` is the share of a corpus's unlinked pairs that the NA pairs are, as `align` reports it.
    `feedback` is one or more files of decisions on facts, which become trusted labels.
    `tensorboard` is a folder for live curves. Under torchrun, every process calls this and gets the model.
    """
    chosen, place = systems.resolve(preset, settings, encoder), team.join(find_device(device))
    curves.require_drawable(tensorboard, out)
    if out is not None and isinstance(locate(out), Url):
        raise InputError("a model is saved to a local folder", "Give --out one, and copy it from there.", file=out)
    written, work = None if team.rank() else out, None if out is None else _hidden_beside(out)
    if written is not None:
        model_output(written, force)
    if not 0 < negative_share <= 1:
        raise InputError(f"the share of negatives is {negative_share}", "Give a number above 0, up to 1.")
    watch = Stopwatch()
    with watch.stage("reading"):
        decisions = None if feedback is None else lessons(read_feedback(feedback))
        materials = read_materials(train, valid, SideInputs(**side_inputs), seed, valid_share)
        materials = with_feedback(replace(materials, negative_share=negative_share), decisions)
    with nullcontext() if written is None else work_folder(_hidden_beside(written)):
        materials, own_encoder = replace(materials, cache=work), encoder if callable(encoder) else None
        model = fit_model(materials, chosen, seed, place, watch, epochs, own_encoder, work, tensorboard)
        if written is not None:
            model.save(written, force=force)
    return model


def _hidden_beside(out: PathArg) -> Path:
    target = Path(out).resolve()
    return target.with_name(f".{target.name}.tailrex-work")


def fit_model(
    materials: Materials,
    preset: Preset,
    seed: int,
    device: torch.device,
    watch: Stopwatch,
    epochs: int | None = None,
    encoder: EncoderFactory | None = None,
    work: Path | None = None,
    tensorboard: PathArg | None = None,
) -> Model:
    """With `work`, every epoch is kept there, and the same call goes on where one was stopped."""
    require_epochs(epochs)
    if preset.reader == "bag":
        return fit_bags(materials, preset, seed, device, watch, epochs, encoder, work, tensorboard)
    kept = work and work / fingerprint(materials.fingerprint(), preset_content(preset), seed, epochs, team.rank())
    model = fit_to_pairs(unadapted(preset, device, seed), materials, watch, epochs, kept)
    if len(materials.triples) and len(materials.train.facts) >= PRIOR_FACTS:
        model = model.ranked_by(
            fit_bags(materials, preset.of_prior, seed, device, watch, epochs, None, work, tensorboard)
        )
    model.record.update(seconds=dict(watch.seconds))
    return model


def require_epochs(epochs: int | None) -> None:
    if epochs is not None and epochs < 1:
        raise InputError(f"epochs is {epochs}", "Train for at least one.")


def preset_content(preset: Preset) -> Any:
    """Its settings, and the files of its transformer if that is a folder."""
    files = sorted(Path(preset.transformer).glob("*.*")) if preset.transformer else []
    return preset.model_dump(), [file for file in files if file.is_file()]


def fit_bags(
    materials: Materials,
    preset: Preset,
    seed: int,
    device: torch.device,
    watch: Stopwatch,
    epochs: int | None,
    encoder: EncoderFactory | None,
    work: Path | None,
    tensorboard: PathArg | None,
) -> BagModel:
    described, weights = pretrained.fetch(preset.transformer) if preset.transformer else (None, {})
    if team.size() > 1:
        team.require_same(fingerprint(materials.fingerprint(), preset.model_dump(), seed, epochs, work is None))
    with team.first_ahead(materials.cache) as cache:
        knowledge, word_vectors = prepare(replace(materials, cache=cache, device=device.type), preset, seed, watch)
    knowledge.transformer, checkpoints = described, None
    if work and not encoder:  # a user's code has no fingerprint
        start = described, {name: values.float().numpy() for name, values in weights.items()}
        path = device.type, uses_triton(device)  # each has an optimiser of its own
        checkpoints = work / fingerprint(materials.fingerprint(), preset.model_dump(), start, seed, epochs, path)
    if word_vectors is not None:
        preset = systems.changed(preset, {"word_size": word_vectors.shape[1]})
    with watch.stage("training"), torch.random.fork_rng(devices=[device] * (device.type == "cuda")):
        torch.manual_seed(seed)
        network = build_network(preset, knowledge, encoder)
        for part in network.modules():
            if isinstance(part, TokenEmbedding) and word_vectors is not None:
                part.start_from(word_vectors)
            if isinstance(part, Spans):
                part.pretrained.load_state_dict(weights)
        model = BagModel(preset, knowledge, network.to(device), {"seed": seed})
        data, valid = model.dataset(materials.train), model.dataset(model.sample(materials.valid, "validation"))
        gold = valid.bags.gold(model.relations)

        def validate(candidate: torch.nn.Module) -> float:
            return ranking_auc(score_matrix(candidate, valid), *gold)

        if not len(gold[0]):
            log.warning("no validation pair has a fact, so the last epoch is kept")
        with curves.drawing(tensorboard, network):
            history = train_network(network, data, seed, validate if len(gold[0]) else None, epochs, checkpoints)
        finish(network, data, valid, materials.negative_share)
    model.record.update(epochs=[asdict(epoch) for epoch in history], seconds=dict(watch.seconds))
    return model
