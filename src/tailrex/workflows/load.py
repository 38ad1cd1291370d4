"""Open a model, from a folder, a store or the Hugging Face Hub."""

from pathlib import Path

import torch

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.nn.devices import find_device
from tailrex.systems.assembly import EncoderFactory, build_network
from tailrex.urls import Url, local_folder, locate
from tailrex.workflows.hub import folder_of
from tailrex.workflows.model import Model
from tailrex.workflows.model_folder import CARD, CONFIG, FILES, read_model


def files_of(model: PathArg | Model) -> list[Path | Url]:
    """What an output must not replace."""
    return [] if isinstance(model, Model) else [locate(model) / name for name in (*FILES, CARD)]


def load(path: PathArg | Model, device: str = "auto", encoder: EncoderFactory | None = None) -> Model:
    """`path` is a folder, or else a string that names a model on the Hub: `owner/name` or `owner/name@revision`.

    A model that was trained with an encoder of your own needs that `encoder` again.
    """
    if isinstance(path, Model):
        return path
    place = find_device(device)
    with local_folder(path) as folder:
        preset, knowledge, weights, record = read_model(folder_of(folder))
    with torch.random.fork_rng(devices=[]):
        network = build_network(preset, knowledge, encoder)
    try:
        network.load_state_dict(weights)
    except RuntimeError:
        remedy = f"Undo any edit of {CONFIG}, and pass the encoder that it was trained with."
        raise InputError("the weights do not fit the model's settings", remedy, file=path) from None
    return Model(preset, knowledge, network.to(place).eval(), record)
