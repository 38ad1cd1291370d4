"""Output that appears whole or not at all, and never replaces what is not ours."""

import json
import os
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.urls import Url, locate

_LIST = ".tailrex-files.json"


@contextmanager
def new_file(path: PathArg) -> Iterator[Path]:
    """A scratch path that becomes `path` when the block ends without an error."""
    target = locate(path)
    if target.is_dir():
        raise InputError("this is a folder", "Give the name of a file to write.", file=target)
    if isinstance(target, Url):
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, target.name)
            target.upload(Path(folder, target.name))
        return
    if target.exists() and not target.is_file():  # a pipe or a device, such as /dev/stdout
        yield target
        return
    target = target.resolve()
    scratch = _scratch_beside(target)
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def new_folder(path: PathArg, check_replaceable: Callable[[Path], None]) -> Iterator[Path]:
    """A scratch folder that becomes `path` when the block ends without an error."""
    target = locate(path).resolve()
    if isinstance(target, Url):
        raise InputError("a store cannot replace a folder as a whole", "Give --out a local folder.", file=target)
    scratch, old = _scratch_beside(target), _scratch_beside(target)
    scratch.mkdir()
    try:
        yield scratch
        check_replaceable(target)
        if target.exists():
            target.rename(old)
        scratch.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (scratch, old):
            shutil.rmtree(leftover, ignore_errors=True)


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
        gone = _scratch_beside(path)
        shutil.rmtree(path.rename(gone))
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


class OutputFolder:
    """Named files and folders that a command writes together, into a folder that may also hold the user's own.

    A hidden list keeps the checksum of every file written. Anything else under those names is refused, not replaced.
    A local folder that another command writes too is judged by its function in `checks` instead.
    """

    def __init__(
        self,
        path: PathArg,
        names: Sequence[str],
        inputs: Sequence[Any] = (),
        checks: Mapping[str, Callable[[Path], None]] | None = None,
    ) -> None:
        self._folder, self._names, self._checks = locate(path), names, checks or {}
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError("this is a file", "Give --out a folder.", file=self._folder)
        for name in names:
            refuse_inputs(self._folder / name, *inputs)

    @contextmanager
    def writing(self) -> Iterator[tuple[Path, Path]]:
        """An empty folder whose entries take their places if the block ends without an error, and a `work_folder`."""
        folder = self._folder
        held = tempfile.TemporaryDirectory() if isinstance(folder, Url) else work_folder(folder / ".tailrex-work")
        with held as place:
            self._require_ours()
            work = Path(place)
            new, old = work / "new", work / "old"
            for scratch in (new, old, *work.glob(".tailrex-*")):  # what a kill left
                shutil.rmtree(scratch, ignore_errors=True)
            new.mkdir()
            old.mkdir()
            yield new, work
            ours, written = self._require_ours(), self._checksums(new)
            # The list names the old files and the new, so that it is right whenever the process is killed.
            for file, checksum in written.items():
                ours[file] = [*ours.get(file, []), checksum]
            write_json(folder / _LIST, ours)
            if isinstance(folder, Url):
                for file in written:
                    (folder / file).upload(new / file)
                for file in self._files(folder) - written.keys():
                    (folder / file).unlink()
                return
            for name in self._names:
                if (folder / name).is_dir():
                    (folder / name).rename(old / name)
                (new / name).replace(folder / name)

    def _require_ours(self) -> dict[str, list[int]]:
        ours = _listed(self._folder)
        present = self._checksums(self._folder)
        for file, checksum in present.items():
            if checksum in ours.get(file, []):
                continue
            if (name := file.partition("/")[0]) in self._checks and isinstance(self._folder, Path):
                self._checks[name](self._folder / name)
            else:
                cause = "tailrex did not write this file as it is now, and would replace it"
                raise InputError(cause, "Move it, or give --out another folder.", file=self._folder / file)
        return ours | {file: [checksum] for file, checksum in present.items()}

    def _checksums(self, folder: Path | Url) -> dict[str, int]:
        return {file: checksum(folder / file) for file in sorted(self._files(folder))}

    def _files(self, folder: Path | Url) -> set[str]:
        if isinstance(folder, Url):
            return {file for file in folder.files() if file.partition("/")[0] in self._names}
        entries = (path for name in self._names for path in (folder / name, *(folder / name).rglob("*")))
        return {path.relative_to(folder).as_posix() for path in entries if path.is_file()}


def outputs_in(folder: Path | Url) -> set[Path | Url]:
    """The files that an `OutputFolder` has written there."""
    return {folder / name for name in _listed(folder)}


def _listed(folder: Path | Url) -> dict[str, list[int]]:
    with suppress(FileNotFoundError, ValueError), (folder / _LIST).open("rb") as stream:
        return json.load(stream)
    return {}


def folder_near(out: PathArg | None) -> Path | None:
    """An existing folder on the disk of an output file, or None if it will not be an ordinary local file."""
    target = None if out is None else locate(out)
    if not isinstance(target, Path) or (target.exists() and not target.is_file()):
        return None
    return next(folder for folder in target.resolve().parents if folder.is_dir())


def checksum(path: Path | Url) -> int:
    total = 0
    with path.open("rb") as stream:
        while block := stream.read(2**22):
            total = zlib.crc32(block, total)
    return total


def refuse_inputs(out: PathArg, *inputs: Any) -> None:
    """Stop before an output replaces one of the files that it is made from."""
    target = locate(out).resolve()
    for given in inputs:
        if isinstance(given, str | os.PathLike) and locate(given).resolve() == target:
            raise InputError("the output would replace this input", "Give --out another name.", file=given)


def write_json(path: PathArg, value: Any, indent: int | None = 2) -> None:
    with new_file(path) as scratch:
        scratch.write_text(json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False) + "\n", "utf-8")


def _scratch_beside(target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    # The name ends like the target's, since writers choose a format by it.
    return target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
