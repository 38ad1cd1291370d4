"""Open a model: the shipped one, or one from a folder, a store or the Hugging Face Hub."""

from pathlib import Path

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.formats.relations import read_relations
from tailrex.nn.devices import find_device
from tailrex.readers.bag.reader import BagReader
from tailrex.systems.assembly import EncoderFactory
from tailrex.urls import Url, local_folder, locate
from tailrex.workflows.bag_model import BagModel
from tailrex.workflows.hub import folder_of, is_general
from tailrex.workflows.model import Model
from tailrex.workflows.model_folder import CARD, FILES, check_model
from tailrex.workflows.reader_model import ReaderModel


def files_of(model: PathArg | Model) -> list[Path | Url]:
    """What an output must not replace."""
    if isinstance(model, Model):
        return []
    folder = locate(model)
    found = [file for name in FILES for file in folder.glob(name)] if isinstance(folder, Path) else []
    return [*found, *(folder / name for name in (*FILES, CARD))]


def load(path: PathArg | Model, device: str = "auto", encoder: EncoderFactory | PathArg | None = None) -> Model:
    """`path` is `general`, a folder, or a string that names a model on the Hub: `owner/name` or `owner/name@revision`.

    For `general`, `encoder` is a local copy of its encoder. A model that was trained with an encoder of your own
    needs that `encoder` again.
    """
    if isinstance(path, Model):
        return path
    place = find_device(device)
    if not callable(encoder):
        if is_general(path):
            return ReaderModel.general(place, None if encoder is None else str(encoder))
        if encoder is not None:
            raise InputError("a model's folder holds its encoder", "Give --encoder only with general.", file=path)
    with local_folder(path) as local:
        preset, record = check_model(folder := folder_of(local))
        if preset.reader == "bag":
            return BagModel.of(BagReader.load(folder, preset, place, encoder), record)
        return ReaderModel.load(folder, preset, record, place)


def load_with(path: PathArg | Model, device: str, relations: PathArg | None, encoder: str | None) -> Model:
    """With the table of `relations`, if there is one, in place of the model's own."""
    listed = None if relations is None else read_relations(relations)
    model = load(path, device, encoder)
    return model if listed is None else model.with_relations(listed)
