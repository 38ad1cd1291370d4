"""The one rule for every output: a file is replaced only if a record has its checksum, or if the user forces it.

The record of a folder lies in that folder, and travels with it. That of a lone file lies in the user's cache.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tailrex.errors import InputError
from tailrex.progress import log
from tailrex.storage.scratch import write_json
from tailrex.urls import Url, locate, split_columns

LIST = ".tailrex-files.json"
Record = Mapping[str, Sequence[int]]
"""The checksums that each file may have, by its path inside a folder."""
_EMPTY = zlib.crc32(b"")
_FINDER_SETTINGS = ".DS_Store"


def own_files(folder: Path | Url, files: Iterable[str], record: Record, force: bool) -> dict[str, int]:
    """The checksums of those `files` that hold nothing of the user's. Without `force`, any other is refused."""
    ours = {}
    for name in sorted(files):
        found = checksum(file := folder / name)
        if found in (_EMPTY, *record.get(name, ())) or found in _remembered(file) or file.name == _FINDER_SETTINGS:
            ours[name] = found
        elif not force:
            cause = "tailrex did not write this file, or it was changed since, and it would be lost"
            raise InputError(cause, "Move it, give the output another name, or add --force.", file=file)
    return ours


def refuse_inputs(out: Path | Url, inputs: Iterable[Any]) -> None:
    """Not even force replaces a file that the output is made from. An input may be a list of paths."""
    target = out.resolve()
    for given in inputs:
        for each in given if isinstance(given, list | tuple) else [given]:
            if isinstance(each, str | os.PathLike) and locate(split_columns(each)[0]).resolve() == target:
                raise InputError("the output would replace this input", "Give --out another name.", file=each)


def listed(folder: Path | Url) -> dict[str, list[int]]:
    return _read(folder / LIST) or {}


def outputs_in(folder: Path | Url) -> set[Path | Url]:
    """The files that an `OutputFolder` has written there."""
    return {folder / name for name in listed(folder)}


def remember(file: Path | Url, checksums: Sequence[int]) -> None:
    try:
        write_json(_entry(file), checksums, indent=None)
    except (OSError, RuntimeError) as error:  # a container may have no home, or one that is read-only
        log.warning("%s: writing it again will need --force, as the cache cannot keep a record (%s)", file, error)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tailrex"


def checksum(path: Path | Url) -> int:
    total = 0
    with path.open("rb") as stream:
        while block := stream.read(2**22):
            total = zlib.crc32(block, total)
    return total


def _remembered(file: Path | Url) -> list[int]:
    with suppress(OSError, RuntimeError):
        return _read(_entry(file)) or []
    return []


def _entry(file: Path | Url) -> Path:
    return cache_folder() / "written" / hashlib.sha256(os.fsencode(file.resolve())).hexdigest()[:32]


def _read(record: Path | Url) -> Any:
    with suppress(FileNotFoundError, ValueError), record.open("rb") as stream:
        return json.load(stream)
    return None
