"""Places for unfinished work, which leave nothing behind."""

import json
import platform
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.urls import Url, locate

# Locks on a shared disk may not reach other machines, so each machine clears only its own folders.
_TEMPORARY = f".tailrex-{zlib.crc32(platform.node().encode()):08x}-"


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """A hidden folder under `parent`, or under the system's temporary one. It first clears those that a kill left."""
    parent = (parent or Path(tempfile.gettempdir())).absolute()
    for left in parent.glob(f"{_TEMPORARY}*.work"):
        with suppress(OSError), _cleared_after(left):  # one that is in use is locked
            pass
    with _cleared_after(folder := parent / f"{_TEMPORARY}{uuid.uuid4().hex[:12]}.work"):
        folder.mkdir(0o700)
        yield folder


@contextmanager
def _cleared_after(folder: Path) -> Iterator[None]:
    lock = folder.with_suffix(".lock")
    held = FileLock(lock).acquire(blocking=False)
    try:
        with held:
            try:
                yield
            finally:
                shutil.rmtree(folder, ignore_errors=True)  # Windows keeps mapped files, until the next clearing
    finally:
        with suppress(OSError):
            lock.unlink()


@contextmanager
def new_file(path: PathArg) -> Iterator[Path]:
    """A scratch path that becomes `path` when the block ends without an error. For users' paths, see `OutputFile`."""
    target = locate(path)
    if target.is_dir():
        raise InputError("this is a folder", "Give the name of a file to write.", file=target)
    if isinstance(target, Url):
        with temporary_folder() as folder:
            yield folder / target.name
            target.upload(folder / target.name)
        return
    if is_stream(target):
        yield target
        return
    place = target.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    with temporary_folder(place.parent) as folder:
        yield (scratch := folder / target.name)
        scratch.replace(place)


@contextmanager
def work_folder(path: Path) -> Iterator[Path]:
    """A hidden folder for unfinished work, held by one process at a time.

    It goes when the work ends. After a kill or an error it stays to resume from, if it holds anything.
    """
    created = [folder for folder in path.parents if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError("another tailrex is writing here", "Wait, or give another --out.", file=path.parent) from None

    def clear() -> None:
        with temporary_folder(path.parent) as gone:
            try:
                path.rename(gone / path.name)
            except PermissionError:  # Windows holds a folder with mapped files. The next command here clears the rest.
                shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):  # one that holds anything stays
            for folder in created:
                folder.rmdir()

    try:
        with held:
            yield path
    except InputError:
        if not any(file.is_file() and file.name != "lock" for file in path.rglob("*")):
            clear()
        raise
    clear()


def is_stream(path: Path | Url) -> bool:
    """Whether it is a pipe or a device, such as /dev/stdout."""
    return path.exists() and not path.is_file() and not path.is_dir()


def folder_near(out: PathArg | None) -> Path | None:
    """An existing folder on the disk of an output file, or None if it will not be an ordinary local file."""
    target = None if out is None else locate(out)
    if not isinstance(target, Path) or is_stream(target):
        return None
    return next(folder for folder in target.resolve().parents if folder.is_dir())


def write_json(path: PathArg, value: Any, indent: int | None = 2) -> None:
    with new_file(path) as scratch:
        scratch.write_text(json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False) + "\n", "utf-8")
