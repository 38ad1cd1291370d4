"""A model on disk: one folder of JSON and safetensors, which loads alone on any device."""

import json
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tailrex import __version__
from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.readers.bag import reader as bag
from tailrex.storage import WholeFolder, checksum, write_json
from tailrex.systems.settings import Preset

FORMAT = 3
"""Format 3 holds the pretrained reader. Without it a model is of format 2, which earlier releases open too.

Format 1 has no card and fewer settings. The defaults of the later ones must keep its scores.
"""
CONFIG = "config.json"
CARD = "README.md"
"""The user may edit or delete it, so loading never reads it."""
FILES = (CONFIG, *bag.FILES, "reader.*", "memory.*")
"""As patterns."""
_READER_SETTINGS = {"reader", "prior_weight"}
_OWN_CHECKSUM = "config_crc32"
_RESTORE = "Restore the folder from a copy, or train again."


def write_model(
    path: PathArg,
    preset: Preset,
    record: dict[str, Any],
    card: str,
    parts: Iterable[Callable[[Path], None]],
    force: bool = False,
) -> None:
    """Each of the `parts` writes its files into the folder."""
    version, later = (FORMAT, set()) if preset.reader == "document" else (2, _READER_SETTINGS)
    with model_output(path, force).writing() as folder:
        for write in parts:
            write(folder)
        (folder / CARD).write_text(card, "utf-8")
        files = {
            file.relative_to(folder).as_posix(): checksum(file) for file in sorted(folder.rglob("*")) if file.is_file()
        }
        config = {"format_version": version, "tailrex_version": __version__, "preset": preset.model_dump(exclude=later)}
        config |= {"training": record, "crc32": files}
        write_json(folder / CONFIG, config | {_OWN_CHECKSUM: _checksum_of(config)})


def check_model(folder: Path) -> tuple[Preset, dict[str, Any]]:
    """Its settings and its record, if every file is as it was saved."""
    config = _read_config(folder)
    for name, saved in config["crc32"].items():
        if name != CARD and not ((file := folder / name).is_file() and checksum(file) == saved):
            raise InputError("the model is damaged: this file is missing or has changed", _RESTORE, file=file)
    return config["preset"], config["training"]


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
        raise InputError(
            "there is no such model folder", "Check the path. The shipped model is named general.", file=folder
        )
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
