"""Where a job keeps its shards, the engine that maps them, and the database that groups, joins and sorts them."""

import glob
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from tailrex.errors import InputError
from tailrex.shards.engines import CORES, Engine, on_threads
from tailrex.shards.spools import Shards
from tailrex.storage import temporary_folder

MEMORY_MB = max(768, 192 * CORES)
"""What the database may hold before it spills."""


class Workspace:
    """Without a folder everything stays in memory, which suits a few texts."""

    def __init__(self, folder: Path | None = None, engine: Engine = on_threads) -> None:
        self.folder, self.map = folder, engine
        self._database = duckdb.connect(
            config={
                "memory_limit": f"{MEMORY_MB}MB",
                "temp_directory": "" if folder is None else str(folder / "spill"),
                "threads": 1 if folder is None else CORES,
                "preserve_insertion_order": False,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )

    def shards(self) -> Shards:
        return Shards(self.folder and Path(tempfile.mkdtemp(dir=self.folder)))

    def query(self, sql: str, **tables: Shards | pa.Table) -> Iterator[pa.Table]:
        """The result, a part at a time. `sql` is a constant: data and paths come only by `tables`."""
        with self._database.cursor() as cursor:
            for name, table in tables.items():
                if isinstance(table, Shards) and table.folder:
                    files = [glob.escape(str(file)) for file in table.parts]
                    table = cursor.read_parquet(files, hive_partitioning=False)
                cursor.register(name, pa.concat_tables(table) if isinstance(table, Shards) else table)
            try:
                for batch in cursor.sql(sql).to_arrow_reader(1 << 15):
                    yield pa.table(batch)
            except (duckdb.IOException, duckdb.OutOfMemoryException) as error:  # a full disk raises either
                raise OSError(str(error).partition("\n")[0]) from error

    def close(self) -> None:
        self._database.close()


@contextmanager
def workspace(parent: Path | None = None, engine: str = "local", ray_address: str | None = None) -> Iterator[Workspace]:
    """In a hidden folder under `parent`, or under the system's temporary one. What was mapped from it outlives it."""
    if engine not in ("local", "ray"):
        raise InputError(f"there is no engine {engine!r}", "Choose local or ray.")
    if ray_address and engine != "ray":
        raise InputError("--ray-address serves only the engine ray", "Add --engine ray.")
    with ExitStack() as stack:
        folder = stack.enter_context(temporary_folder(parent))
        chosen: Engine = on_threads
        if engine == "ray":
            from tailrex.shards.cluster import ray_engine

            chosen = stack.enter_context(ray_engine(ray_address, folder))
        space = Workspace(folder, chosen)
        stack.callback(space.close)
        yield space
