"""Objects in a store, through Arrow's file systems, behind as much of `Path` as our readers and writers use."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pyarrow as pa
import pyarrow.fs as fs

from tailrex.data.tables import PathArg
from tailrex.errors import STORE, InputError

_URL = re.compile(rf"{STORE}([^/?]*)([^?]*)(\?.*)?", re.DOTALL)
_WITH_COLUMNS = re.compile(r"(.+?)@(\w+=.*)", re.DOTALL)


@dataclass(frozen=True)
class Url:
    """It prints without the credentials and options that it was given with."""

    scheme: str
    key: str
    system: fs.FileSystem = field(compare=False, repr=False)

    def __fspath__(self) -> str:
        return f"{self.scheme}://{self.key}"

    __str__ = __fspath__

    def __truediv__(self, name: PathArg) -> "Url":
        return replace(self, key=str(PurePosixPath(self.key, name)))

    @property
    def name(self) -> str:
        return PurePosixPath(self.key).name

    @property
    def parent(self) -> "Url":
        return replace(self, key=str(PurePosixPath(self.key).parent))

    def resolve(self) -> "Url":
        return self

    def exists(self) -> bool:
        return self.system.get_file_info(self.key).type != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self.system.get_file_info(self.key).is_file

    def is_dir(self) -> bool:
        return self.system.get_file_info(self.key).type == fs.FileType.Directory

    def open(self, mode: str = "rb") -> io.BufferedReader:
        return io.BufferedReader(self.system.open_input_file(self.key), 4 << 20)

    def unlink(self) -> None:
        self.system.delete_file(self.key)

    def files(self) -> list[str]:
        """The names of all the objects under it."""
        found = self.system.get_file_info(fs.FileSelector(self.key, allow_not_found=True, recursive=True))
        return sorted(info.path[len(self.key) + 1 :] for info in found if info.is_file)

    def matches(self) -> tuple["Url", list[str]]:
        """Of a folder, or a pattern with `*` and `**`: its fixed start, and the visible objects that it covers."""
        root = replace(self, key=re.sub(r"/[^/]*\*.*", "", self.key))
        pattern = re.escape(self.key[len(root.key) + 1 :] or "**")
        pattern = pattern.replace(r"\*\*/", "(.+/)?").replace(r"\*\*", ".+").replace(r"\*", "[^/]*")
        visible = (name for name in root.files() if "/." not in f"/{name}")
        return root, [name for name in visible if re.fullmatch(f"{pattern}(/.+)?", name)]

    def upload(self, file: Path) -> None:
        fs.copy_files(str(file), self.key, fs.LocalFileSystem(), self.system)


def locate(path: PathArg) -> Path | Url:
    if isinstance(path, Url):
        return path
    if not (parts := _URL.fullmatch(os.fspath(path))):
        return path if isinstance(path, Path) else Path(path)
    scheme, host, key, options = parts.groups("")
    try:
        system, inside = fs.FileSystem.from_uri(f"{scheme}://{host}{quote(key)}{options}")
    except pa.ArrowException as error:
        cause = str(error).partition(": ")[0]  # the rest repeats the URL, with any password
        raise InputError(f"this URL cannot be used ({cause})", file=path) from None
    return Url(scheme, inside.rstrip("/"), system)


def split_columns(path: PathArg) -> tuple[PathArg, dict[str, str]]:
    """The file and the columns of `facts.csv@head=from,tail=to`. A file that really has such a name stays whole."""
    if isinstance(path, Url) or not (parts := _WITH_COLUMNS.fullmatch(os.fspath(path))) or Path(path).exists():
        return path, {}
    chosen = (each.partition("=") for each in re.split(r",(?=\s*\w+=)", parts[2]))
    return parts[1], {column.strip(): header.strip() for column, _, header in chosen}


@contextmanager
def local_folder(path: PathArg) -> Iterator[PathArg]:
    """The folder itself, or a temporary copy of a remote one."""
    place = locate(path)
    if isinstance(place, Path):
        yield path
        return
    if not (names := [name for name in place.files() if "/" not in name]):
        raise InputError("found no file here", "Check the path.", file=place)
    with TemporaryDirectory() as folder:
        for name in names:
            fs.copy_files((place / name).key, str(Path(folder, name)), place.system, fs.LocalFileSystem())
        yield Path(folder)
