"""A model on disk: one folder of JSON and safetensors, which loads alone on any device."""

import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import safetensors.numpy
import safetensors.torch
from torch import Tensor

from tailrex import __version__
from tailrex.data.tables import ENTITIES, PathArg
from tailrex.data.tree import RelationTree
from tailrex.embeddings.knowledge import Knowledge
from tailrex.embeddings.vocabulary import Vocabulary
from tailrex.errors import InputError
from tailrex.storage import WholeFolder, checksum, write_json
from tailrex.systems.settings import Preset
from tailrex.workflows.model_card import model_card

FORMAT = 2
"""Format 1 has no card and fewer settings. The defaults of the later ones must keep its scores."""
CONFIG = "config.json"
CARD = "README.md"
"""The user may edit or delete it, so loading never reads it."""
FILES = (
    CONFIG,
    "labels.json",
    "vocabulary.json",
    "entities.json",
    "transformer.json",
    "knowledge.safetensors",
    "weights.safetensors",
)
_OWN_CHECKSUM = "config_crc32"
_RESTORE = "Restore the folder from a copy, or train again."


class Contents(NamedTuple):
    preset: Preset
    knowledge: Knowledge
    weights: dict[str, Tensor]
    record: dict[str, Any]


def write_model(path: PathArg, contents: Contents, force: bool = False) -> None:
    preset, knowledge, weights, record = contents
    labels = {
        "relations": knowledge.relations,
        "support": knowledge.support,
        "descriptions": knowledge.descriptions,
        "tree": knowledge.tree.paths,
        "types": knowledge.types,
        "graph_relations": knowledge.graph_relations,
        "added": knowledge.added,
    }
    with model_output(path, force).writing() as folder:
        write_json(folder / "labels.json", labels)
        write_json(folder / "vocabulary.json", knowledge.vocabulary.words, indent=None)
        write_json(folder / "entities.json", knowledge.entities.to_pydict(), indent=None)
        if knowledge.transformer:
            write_json(folder / "transformer.json", knowledge.transformer, indent=None)
        (folder / "knowledge.safetensors").write_bytes(safetensors.numpy.save(knowledge.arrays))
        tensors = {name: value.cpu().contiguous() for name, value in weights.items()}
        (folder / "weights.safetensors").write_bytes(safetensors.torch.save(tensors))
        (folder / CARD).write_text(model_card(preset, knowledge, record), "utf-8")
        files = {
            file.relative_to(folder).as_posix(): checksum(file) for file in sorted(folder.rglob("*")) if file.is_file()
        }
        config = {"format_version": FORMAT, "tailrex_version": __version__, "preset": preset.model_dump()}
        config |= {"training": record, "crc32": files}
        write_json(folder / CONFIG, config | {_OWN_CHECKSUM: _checksum_of(config)})


def read_model(path: PathArg) -> Contents:
    folder = Path(path)
    config = _read_config(folder)

    def checked(name: str) -> bytes:
        file = folder / name
        if file.is_file() and zlib.crc32(data := file.read_bytes()) == config["crc32"].get(name):
            return data
        raise InputError("the model is damaged: this file is missing or has changed", _RESTORE, file=file)

    labels = json.loads(checked("labels.json"))
    knowledge = Knowledge(
        **labels | {"tree": RelationTree(labels["tree"])},
        vocabulary=Vocabulary(json.loads(checked("vocabulary.json"))),
        entities=pa.table(json.loads(checked("entities.json")), schema=ENTITIES),
        transformer=json.loads(checked("transformer.json")) if config["preset"].transformer else None,
        arrays=safetensors.numpy.load(checked("knowledge.safetensors")),
    )
    weights = safetensors.torch.load(checked("weights.safetensors"))
    return Contents(config["preset"], knowledge, weights, config["training"])


def model_output(path: PathArg, force: bool = False) -> WholeFolder:
    """Refuses a folder that holds anything but an unchanged model."""
    return WholeFolder(path, model_record, force)


def model_record(folder: Path) -> dict[str, list[int]]:
    """The checksums of a model's files as they were saved. Nothing if the folder holds no model."""
    try:
        files = _read_config(folder)["crc32"]
    except InputError:
        return {}
    config = json.loads((folder / CONFIG).read_bytes())
    if config.pop(_OWN_CHECKSUM, None) in (None, _checksum_of(config)):
        files[CONFIG] = checksum(folder / CONFIG)
    return {name: [value] for name, value in files.items()}


def _checksum_of(config: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(config).encode())


def _read_config(folder: Path) -> dict[str, Any]:
    if not folder.exists():
        raise InputError("there is no such model folder", "Check the path.", file=folder)
    if not (folder / CONFIG).is_file():
        remedy = (
            f"Give {folder / 'model'}." if (folder / "model" / CONFIG).is_file() else "Give a folder that train wrote."
        )
        raise InputError(f"this is no model folder, as there is no {CONFIG} in it", remedy, file=folder)
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        version = config["format_version"]
        if version <= FORMAT:
            return {
                "preset": Preset(**config["preset"]),
                "training": config["training"],
                "crc32": dict(config["crc32"]),
            }
    except (ValueError, KeyError, TypeError):
        raise InputError("the model is damaged, or is not a tailrex model", _RESTORE, file=folder / CONFIG) from None
    cause = f"the model has format {version}, which is newer than this release's {FORMAT}"
    raise InputError(cause, "Upgrade tailrex.", file=folder)
