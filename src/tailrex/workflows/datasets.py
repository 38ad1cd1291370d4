"""The public benchmarks: where their publishers keep them, and a checked local copy."""

import http.client
import shutil
import urllib.request
import zipfile
import zlib
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.progress import log, track
from tailrex.storage import cache_folder, new_file, temporary_folder

_OPENNRE = "https://thunlp.oss-cn-qingdao.aliyuncs.com/opennre/benchmark"
_NRE = "https://github.com/thunlp/NRE/raw/54e284bf189d4df8cb5804d36323b9ddfb6c1628/data/data.zip"
_GDS = "https://github.com/SharmisthaJat/RE-DS-Word-Attention-Models/raw/master/Data/GIDS"
_BLOCK = 1 << 20
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Dataset:
    description: str
    address: str
    """The folder that holds the files, or a zip archive of them."""
    files: dict[str, int | None]
    """Each file's name, and its number of rows where a source gives it."""


DATASETS = {
    "nyt10": Dataset(
        "New York Times and Freebase; 522,611 training rows",
        f"{_OPENNRE}/nyt10",
        {"nyt10_train.txt": 522_611, "nyt10_test.txt": 172_448, "nyt10_rel2id.json": None},
    ),
    "nyt10-570k": Dataset(
        "The older NYT10; 570,088 training rows, which share pairs with the test set",
        _NRE,
        {"train.txt": 570_088, "test.txt": 172_448, "relation2id.txt": None},
    ),
    "nyt10m": Dataset(
        "NYT10 with a validation set and a test set labelled by people",
        f"{_OPENNRE}/nyt10m",
        {"nyt10m_train.txt": None, "nyt10m_val.txt": None, "nyt10m_test.txt": 11_086, "nyt10m_rel2id.json": None},
    ),
    "wiki20m": Dataset(
        "Wikipedia and Wikidata, with a test set labelled by people",
        f"{_OPENNRE}/wiki20m",
        dict.fromkeys(("wiki20m_train.txt", "wiki20m_val.txt", "wiki20m_test.txt", "wiki20m_rel2id.json")),
    ),
    "gds": Dataset(
        "Google Distant Supervision; four relations",
        _GDS,
        {"train.tsv": 11_297, "dev.tsv": 1_864, "test.tsv": 5_663},
    ),
}


def datasets(names: list[str], out: PathArg | None = None) -> dict[str, list[Path]]:
    """The paths of each named set's files, in a folder of its name under `out`. Only missing files are fetched."""
    for name in names:
        if name not in DATASETS:
            raise InputError(f"there is no data set {name!r}", f"Choose from {', '.join(DATASETS)}.")
    cache = cache_folder() / "datasets"
    return {name: _fetch(DATASETS[name], Path(out or cache) / name) for name in names}


def _fetch(dataset: Dataset, folder: Path) -> list[Path]:
    missing = [name for name in dataset.files if not (folder / name).exists()]
    for name, rows in dataset.files.items():
        if name not in missing:
            _check_rows(folder / name, rows, folder / name, "Move or delete it to fetch it again.")
    with ExitStack() as stack:
        archive = None
        if missing and dataset.address.endswith(".zip"):
            folder.mkdir(parents=True, exist_ok=True)
            archive = stack.enter_context(temporary_folder(folder)) / "archive.zip"
            _download(dataset.address, archive)
        for name in missing:
            with new_file(folder / name) as scratch:
                if archive:
                    _unpack(archive, name, scratch, dataset.address)
                else:
                    _download(f"{dataset.address}/{name}", scratch)
                remedy = f"The publisher may have changed it: see {dataset.address}."
                _check_rows(scratch, dataset.files[name], name, remedy)
    return [folder / name for name in dataset.files]


def _download(address: str, target: Path) -> None:
    log.info("Fetching %s", address)
    remedy = "Try again, or put a copy of the files into the data set's folder."
    with target.open("wb") as file:
        try:
            with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
                size = response.length
                blocks = iter(lambda: response.read(_BLOCK), b"")
                file.writelines(track(blocks, address.rpartition("/")[2], size and -(-size // _BLOCK)))
        except (OSError, http.client.HTTPException) as error:
            raise InputError(f"the download failed ({error})", remedy, file=address) from error
        # A read of a given length ends quietly when the connection drops.
        if size is not None and file.tell() != size:
            raise InputError(f"the download stopped at {file.tell():,} of {size:,} bytes", remedy, file=address)


def _unpack(archive: Path, name: str, target: Path, address: str) -> None:
    """Copy out the member of that name, whichever folder holds it."""
    try:
        with zipfile.ZipFile(archive) as members:
            found = [member for member in members.namelist() if PurePosixPath(member).name == name]
            if len(found) != 1:
                raise InputError(
                    f"the archive holds {len(found)} files called {name}, not one",
                    "Unpack the right one into the data set's folder.",
                    file=address,
                )
            with members.open(found[0]) as source, target.open("wb") as file:
                shutil.copyfileobj(source, file)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"the archive is damaged ({error})", "Try again.", file=address) from error


def _check_rows(path: Path, expected: int | None, shown: PathArg, remedy: str) -> None:
    with path.open("rb") as lines:
        rows = sum(not line.isspace() for line in lines)
    if not rows or expected not in (None, rows):
        wanted = "" if expected is None else f", not {expected:,}"
        raise InputError(f"the file has {rows:,} rows{wanted}", remedy, file=shown)
