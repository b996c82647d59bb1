"""Private temporary folders. They hold order lines, so those of a killed process go when the next one is made."""

import os
import platform
import shutil
import weakref
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

from filelock import BaseFileLock, FileLock

# Machines can share a TMPDIR without seeing each other's locks, so each looks after its own folders.
_PREFIX = f"eccr-{platform.node()}-scratch-"
_LOCK, _FILES = "lock", "files"


class Scratch:
    """An empty folder at `path`, until the `with` block ends or the object is dropped."""

    def __init__(self) -> None:
        _sweep()
        root = Path(mkdtemp(prefix=_PREFIX))
        lock = FileLock(root / _LOCK, thread_local=False)
        self._remove = weakref.finalize(self, _remove, root, lock)
        lock.acquire()
        self.path = root / _FILES
        self.path.mkdir()  # only now can a sweep find it

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self._remove()


def _remove(root: Path, lock: BaseFileLock) -> None:
    shutil.rmtree(root / _FILES, ignore_errors=True)  # first, so that a sweep can finish an interrupted removal
    lock.release()
    shutil.rmtree(root, ignore_errors=True)


def _sweep() -> None:
    """The system frees a lock when its process dies, however it dies."""
    for files in Path(gettempdir()).glob(f"{_PREFIX}*/{_FILES}"):
        root = files.parent
        with suppress(OSError):  # such as the lock's Timeout
            ours = not root.is_symlink() and (os.name == "nt" or root.stat().st_uid == os.getuid())
            if ours and (root / _LOCK).exists():  # a cleaner of old files may have taken a live process's lock
                lock = FileLock(root / _LOCK)
                lock.acquire(blocking=False)
                _remove(root, lock)
