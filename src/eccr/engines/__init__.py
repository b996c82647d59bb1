"""Where counting and ranking run. The SQL is written once, in the words that DuckDB and Spark share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import polars as pl

from eccr.blocks import Result, in_blocks
from eccr.errors import ConfigError
from eccr.progress import Advance
from eccr.scratch import Scratch
from eccr.settings import BehaviourSettings

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class Engine(Protocol):
    def view(self, name: str, source: Path | pl.DataFrame | str) -> None:
        """Name a Parquet file or folder, a small table or a query, for later queries."""

    def keep(self, name: str, query: str, order: str) -> None:
        """As `view`, with the query run once and its rows on disk. Later queries will group them by `order`."""

    def fetch(self, query: str) -> pl.DataFrame:
        """Run a query whose result fits in memory."""

    def write(self, query: str, path: Path) -> None:
        """Stream a query's result to Parquet."""

    def in_blocks(self, work: Callable[[slice], Result], count: int, size: int, advance: Advance) -> Iterator[Result]:
        """As `eccr.blocks.in_blocks`, for `work` that can be pickled."""


class DuckDB:
    """The embedded engine. It spills to `scratch` beyond its memory limit."""

    def __init__(self, scratch: Path, settings: BehaviourSettings) -> None:
        self._scratch, self._memory_limit = scratch, settings.memory_limit

    @cached_property
    def _connection(self) -> "DuckDBPyConnection":
        import duckdb  # a shop without orders or events never needs it

        connection = duckdb.connect(
            config={
                "memory_limit": self._memory_limit,
                "temp_directory": str(self._scratch / "spill"),
                "preserve_insertion_order": False,
                "allocator_background_threads": True,  # or it keeps hundreds of megabytes after each query
                "autoinstall_known_extensions": False,
            }
        )
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        return connection

    def view(self, name: str, source: Path | pl.DataFrame | str) -> None:
        if isinstance(source, Path):
            relation = self._connection.read_parquet(str(source / "**/*.parquet" if source.is_dir() else source))
        elif isinstance(source, str):
            relation = self._connection.sql(source)
        else:
            relation = self._connection.from_arrow(source.to_arrow())
        relation.create_view(name)

    def keep(self, name: str, query: str, order: str) -> None:
        # Sorted rows are summed as they come, which halves the time and spares the memory of large groupings.
        path = self._scratch / f"kept-{name}.parquet"
        self._connection.sql(f"{query} ORDER BY {order}").write_parquet(str(path), compression="lz4")
        self.view(name, path)

    def fetch(self, query: str) -> pl.DataFrame:
        table: pl.DataFrame = self._connection.sql(query).pl()
        return table

    def write(self, query: str, path: Path) -> None:
        self._connection.sql(query).write_parquet(str(path), compression="zstd")

    def in_blocks(self, work: Callable[[slice], Result], count: int, size: int, advance: Advance) -> Iterator[Result]:
        return in_blocks(work, count, size, advance)


@contextmanager
def workspace(settings: BehaviourSettings, engine: str = "duckdb") -> Iterator[tuple[Engine, Path]]:
    """An engine, and a private scratch folder that goes when the block ends."""
    if engine not in ("duckdb", "spark"):
        raise ConfigError(f"Unknown engine {engine!r}: use duckdb or spark.")
    with Scratch() as scratch:
        try:
            if engine == "spark":
                from eccr.engines.spark import Spark

                yield Spark(scratch, settings), scratch
            else:
                yield DuckDB(scratch, settings), scratch
        except Exception as error:
            duckdb = sys.modules.get("duckdb")
            if duckdb and isinstance(error, duckdb.OutOfMemoryException):
                raise ConfigError(
                    f"Counting needs more memory than behaviour.memory_limit ({settings.memory_limit}), or more disk."
                ) from error
            if duckdb and isinstance(error, duckdb.IOException):
                raise OSError(str(error)) from error
            raise
