"""What a command writes for its user. Each is checked before the work starts, and again before it takes its place."""

import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.storage.ownership import LIST, Record, checksum, listed, own_files, refuse_inputs, remember
from tailrex.storage.scratch import is_stream, new_file, temporary_folder, work_folder, write_json
from tailrex.urls import Url, locate

Manifest = Callable[[Path], Record]
"""Reads the record of a folder that keeps one of its own, as a model does."""


class OutputFile:
    """A lone file."""

    def __init__(self, path: PathArg, inputs: Sequence[Any] = (), force: bool = False) -> None:
        self.path, self._force = locate(path), force
        if self.path.is_dir():
            raise InputError("this is a folder", "Give the name of a file to write.", file=self.path)
        refuse_inputs(self.path, inputs)
        self._own_checksums()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """A scratch path of the same name, which takes the file's place if the block ends without an error."""
        with new_file(self.path) as scratch:
            yield scratch
            if not is_stream(scratch):
                # The record has the old content and the new, so that it is right whenever the process is killed.
                remember(self.path, [*self._own_checksums(), checksum(scratch)])

    def _own_checksums(self) -> list[int]:
        if self._force or not self.path.is_file():
            return []
        return list(own_files(self.path.parent, [self.path.name], listed(self.path.parent), force=False).values())


class OutputFolder:
    """Named files and folders that a command writes together, into a folder that may also hold the user's own.

    `manifests` read the records of those among `names` that another command writes too.
    """

    def __init__(
        self,
        path: PathArg,
        names: Sequence[str],
        inputs: Sequence[Any] = (),
        force: bool = False,
        manifests: Mapping[str, Manifest] | None = None,
    ) -> None:
        self._folder, self._names, self._force, self._manifests = locate(path), names, force, manifests or {}
        _refuse_file(self._folder)
        for name in names:
            refuse_inputs(self._folder / name, inputs)

    @contextmanager
    def writing(self) -> Iterator[tuple[Path, Path]]:
        """An empty folder whose entries take their places if the block ends without an error, and a `work_folder`."""
        folder = self._folder
        with temporary_folder() if isinstance(folder, Url) else work_folder(folder / ".tailrex-work") as work:
            self._own_files()
            new, old = work / "new", work / "old"
            for scratch in (new, old, *work.glob(".tailrex-*")):  # what a kill left
                shutil.rmtree(scratch, ignore_errors=True)
            new.mkdir()
            old.mkdir()
            yield new, work
            ours, written = self._own_files(), self._files(new)
            # The list names the old files and the new, so that it is right whenever the process is killed.
            record = listed(folder) | {file: [found] for file, found in ours.items()}
            for file in sorted(written):
                record[file] = [*record.get(file, []), checksum(new / file)]
            write_json(folder / LIST, record)
            if isinstance(folder, Url) or self._files(folder) - ours.keys() - written:
                _move_files(new, folder, written, ours)
                return
            for name in self._names:
                _move_whole(new / name, folder / name, old / name)

    def _own_files(self) -> dict[str, int]:
        record = listed(self._folder)
        for name, manifest in self._manifests.items():
            inner = manifest(self._folder / name) if isinstance(self._folder, Path) else {}
            record |= {f"{name}/{file}": [*record.get(f"{name}/{file}", []), *sums] for file, sums in inner.items()}
        return own_files(self._folder, self._files(self._folder), record, self._force)

    def _files(self, folder: Path | Url) -> set[str]:
        if isinstance(folder, Url):
            return {file for file in folder.files() if file.partition("/")[0] in self._names}
        return _files_of(folder, [folder / name for name in self._names])


class WholeFolder:
    """A local folder that is one output with all that is in it, as a model is."""

    def __init__(self, path: PathArg, manifest: Manifest, force: bool = False) -> None:
        folder = locate(path)
        if isinstance(folder, Url):
            raise InputError("a store cannot replace a folder as a whole", "Give --out a local folder.", file=folder)
        _refuse_file(folder)
        if folder.resolve() == Path.cwd() or folder.is_mount():
            cause = "the output is replaced as a whole, which this folder cannot be"
            raise InputError(cause, f"Give {folder / 'model'}.", file=folder)
        self._folder, self._manifest, self._force = folder, manifest, force
        self._own_files()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """An empty folder that takes the place of this one if the block ends without an error."""
        folder = self._folder.resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with temporary_folder(folder.parent) as work:
            (new := work / "new").mkdir()
            yield new
            ours, written = self._own_files(), _files_of(new, [new])
            if _files_of(folder, [folder]) - ours.keys() - written:
                _move_files(new, folder, written, ours)
            else:
                _move_whole(new, folder, work / "old")

    def _own_files(self) -> dict[str, int]:
        folder = self._folder
        files, record = _files_of(folder, [folder]), self._manifest(folder)
        return own_files(folder, files & record.keys() if self._force else files, record, self._force)


def _refuse_file(folder: Path | Url) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file", "Give --out a folder.", file=folder)


def _files_of(folder: Path, entries: Sequence[Path]) -> set[str]:
    paths = (path for entry in entries for path in (entry, *entry.rglob("*")))
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file()}


def _move_whole(new: Path, target: Path, old: Path) -> None:
    try:
        if target.is_dir() or (target.exists() and new.is_dir()):
            target.rename(old)
        new.replace(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)


def _move_files(new: Path, folder: Path | Url, written: set[str], ours: Collection[str]) -> None:
    """One at a time, so that even force leaves those of the user's files that are not written over."""
    for file in sorted(written):
        if isinstance(target := folder / file, Url):
            target.upload(new / file)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            (new / file).replace(target)
    for file in set(ours) - written:
        (folder / file).unlink()
