"""Immutable, checksummed versions of a model. A writer builds one aside, then moves the pointer to it."""

import hashlib
import json
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from eccr.blocks import for_each
from eccr.errors import ModelError
from eccr.store import layout
from eccr.store.layout import FORMAT, LOCK, MANIFEST, POINTER, UNFINISHED, VERSIONS, Folder, check_writable, current_id

__all__ = ["Draft", "Version", "check_writable", "current_id", "new_version", "open_version", "rollback"]

KEPT = 3  # older versions that stay for `rollback`
ROW_GROUP = 65_536  # serving decodes lists one row group at a time


def _spellings(name: str) -> tuple[str, str, str]:
    return name, f"{name}.parquet", f"{name}.json"


@dataclass(frozen=True)
class Version:
    """A version whose files matched their checksums. Tables and JSON go by their names without an ending."""

    folder: Path
    id: str
    checksums: Mapping[str, str] = field(repr=False, hash=False)
    format: int = FORMAT

    def has(self, name: str) -> bool:
        return self._entry(name) is not None

    def path(self, name: str) -> Path:
        directory = self.folder / VERSIONS / self.id
        if (entry := self._entry(name)) is None:
            raise ModelError(f"{directory}: this model has no {name}. Fit it again.")
        if not directory.exists():
            raise ModelError(f"{directory}: newer fits have replaced this version. Load the model again.")
        return directory / entry

    def table(self, name: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        with self.path(name).open("rb") as file:  # by handle, as Polars reads brackets in a path as a pattern
            return pl.read_parquet(file, columns=list(columns) if columns else None)

    def scan(self, name: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.path(name), glob=False)

    def json(self, name: str) -> Any:
        return json.loads(self.path(name).read_bytes())

    def _entry(self, name: str) -> str | None:
        held = (s for s in _spellings(name) for file in self.checksums if file == s or file.startswith(f"{s}/"))
        return next(held, None)


@dataclass(frozen=True)
class Draft:
    """A version being written."""

    directory: Path

    def path(self, name: str) -> Path:
        """Where to write the file or folder `name`, or where the table or JSON of that name was written."""
        written = (path for spelling in _spellings(name) if (path := self.directory / spelling).exists())
        path = next(written, self.directory / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_table(self, name: str, table: pl.DataFrame | pl.LazyFrame) -> None:
        with self.path(f"{name}.parquet").open("wb") as file:
            table.lazy().sink_parquet(file, row_group_size=ROW_GROUP)

    def write_json(self, name: str, value: object) -> None:
        self.path(f"{name}.json").write_text(json.dumps(value, indent=1), "utf-8")

    def add(self, name: str, existing: Folder) -> None:
        """Copy in a file or folder. A file keeps its ending if `name` has none and it is a table or JSON."""
        source = Path(existing)
        if source.is_dir():
            shutil.copytree(source, self.path(name))
        else:
            keeps_ending = not Path(name).suffix and name + source.suffix in _spellings(name)
            shutil.copyfile(source, self.path(name + source.suffix if keeps_ending else name))


def open_version(folder: Folder) -> Version:
    """The version in use, checked against its checksums."""
    root = Path(folder)
    while True:
        version_id = current_id(root)
        try:
            return _verified(root, version_id)
        except ModelError:
            if current_id(root) == version_id:  # else a writer removed it while we read
                raise


def latest_whole(folder: Folder) -> Version | None:
    """The version in use, or if that is damaged, the one that a rollback would find."""
    for version_id in reversed(_history(Path(folder))):
        with suppress(ModelError):
            return _verified(Path(folder), version_id)
    return None


@contextmanager
def new_version(folder: Folder, base: Version | None = None) -> Iterator[Draft]:
    """Publish what the block writes, plus whatever else `base` holds. If the block fails, nothing changes."""
    root = Path(folder)
    check_writable(root)
    with _writing(root):
        if base is not None and current_id(root) != base.id:
            raise ModelError(f"{root}: the model changed while this command ran, so nothing was saved. Run it again.")
        draft = Draft(_unfinished(root))
        draft.directory.mkdir()
        yield draft
        _seal(draft.directory, base)
        _publish(root, draft.directory)


def rollback(folder: Folder) -> Version:
    """Go back to the latest earlier version that is whole. If the pointer is damaged, go to the latest of all."""
    root = Path(folder)
    if not layout.version_ids(root):
        current_id(root)
    check_writable(root)
    with _writing(root):
        history = _history(root)
        while _pointed_at(root) and history and _amends(root, history.pop()):
            pass  # corrections stay, so they are no step to go back by
        for version_id in reversed(history):
            with suppress(ModelError):
                version = _verified(root, version_id)
                _point(root, version_id)
                return version
    raise ModelError(f"{root}: has no earlier version to go back to.")


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _verified(root: Path, version_id: str) -> Version:
    directory = root / VERSIONS / version_id
    manifest = layout.read_header(directory / MANIFEST)
    checksums = manifest.get("sha256")
    if not isinstance(checksums, dict) or not checksums:
        raise layout.damaged(directory / MANIFEST, "this file lists no checksums")
    if any(name.startswith("/") or ".." in PurePosixPath(name).parts or not name.isprintable() for name in checksums):
        raise layout.damaged(directory / MANIFEST, "it lists a file outside the version")

    def check(name: str) -> None:
        try:
            if _checksum(directory / name) != checksums[name]:
                raise layout.damaged(directory / name, "this file does not match its checksum")
        except FileNotFoundError as error:
            raise layout.damaged(directory / name, "this file is missing") from error
        except OSError as error:
            raise ModelError(f"{directory / name}: {error.strerror}") from error

    for_each(check, checksums)
    return Version(root.absolute(), version_id, checksums, manifest["format"])


@contextmanager
def _writing(root: Path) -> Iterator[None]:
    """Be the folder's only writer. Afterwards no leftovers remain, nor any trace of a first version that failed."""
    from filelock import FileLock, Timeout  # readers never need it

    created = [path for path in (root.absolute(), *root.absolute().parents) if not path.exists()]
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / LOCK, timeout=2), layout.os_errors():
            try:
                _sweep(root)
                yield
            finally:
                _sweep(root)
                if not layout.version_ids(root):
                    with suppress(OSError):
                        (root / LOCK).unlink()
                        (root / VERSIONS).rmdir()
    except Timeout as error:
        raise ModelError(f"{root}: another command is writing this model. Try again when it ends.") from error
    except OSError as error:
        raise ModelError(f"{root}: the model could not be saved: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            for path in created:
                path.rmdir()  # fails, as it should, once there is a model inside


def _unfinished(root: Path) -> Path:
    return root / f"{UNFINISHED}{secrets.token_hex(4)}"


def _sweep(root: Path) -> None:
    for path in root.glob(f"{UNFINISHED}*"):
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _seal(directory: Path, base: Version | None) -> None:
    files = sorted(path for path in directory.rglob("*") if path.is_file())
    names = [file.relative_to(directory).as_posix() for file in files]
    checksums = dict(zip(names, for_each(_checksum, files), strict=True))
    if base is not None:
        written = {path.name for path in directory.iterdir()}  # a rewritten folder replaces the base's whole
        for name, checksum in base.checksums.items():
            if PurePosixPath(name).parts[0] not in written | {layout.AMENDMENT}:
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                try:
                    (directory / name).hardlink_to(base.path(name))
                except OSError:  # some file systems have no hard links
                    shutil.copyfile(base.path(name), directory / name)
                checksums[name] = checksum
    manifest = {"format": base.format if base else FORMAT, "sha256": checksums}
    (directory / MANIFEST).write_text(json.dumps(manifest, indent=1), "utf-8")
    for_each(layout.sync, [*directory.rglob("*"), directory])


def _publish(root: Path, directory: Path) -> None:
    existing = layout.version_ids(root)
    version_id = f"{layout.number(existing[-1]) + 1 if existing else 1:06}-{secrets.token_hex(4)}"
    # Versions that were rolled back or never published go first, or a later rollback could land on one.
    _discard(root, existing[len(_history(root)) :])
    (root / VERSIONS).mkdir(exist_ok=True)
    directory.rename(root / VERSIONS / version_id)
    try:
        layout.sync(root / VERSIONS)
        _point(root, version_id)
    finally:
        with suppress(OSError):
            _discard(root, _outdated(root, _history(root)) if _pointed_at(root) == version_id else [version_id])


def _amends(root: Path, version_id: str) -> bool:
    return (root / VERSIONS / version_id / layout.AMENDMENT).exists()


def _outdated(root: Path, history: list[str]) -> list[str]:
    """Amendments push no fit out. The last of each run stays, and so does the version that a server still reads."""
    amends = [_amends(root, version_id) for version_id in history]
    first = min([at for at, amending in enumerate(amends) if not amending][-KEPT - 1 :], default=0)
    return [version_id for at, version_id in enumerate(history[:-2]) if at < first or all(amends[at : at + 2])]


def _discard(root: Path, version_ids: Sequence[str]) -> None:
    for version_id in version_ids:
        (root / VERSIONS / version_id).rename(_unfinished(root))


def _point(root: Path, version_id: str) -> None:
    pointer = _unfinished(root)
    pointer.write_text(json.dumps({"format": FORMAT, "current": version_id}) + "\n", "utf-8")
    layout.sync(pointer)
    pointer.replace(root / POINTER)
    layout.sync(root)


def _pointed_at(root: Path) -> str | None:
    with suppress(ModelError):
        return current_id(root)
    return None


def _history(root: Path) -> list[str]:
    """The versions up to the one in use, oldest first."""
    current = _pointed_at(root)
    return [v for v in layout.version_ids(root) if current is None or layout.number(v) <= layout.number(current)]
