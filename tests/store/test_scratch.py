"""Temporary folders hold order lines, so none may outlive its process for long."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from eccr.scratch import Scratch

HOLDER = "from eccr.scratch import Scratch; held = Scratch(); print(held.path, flush=True); input()"


@pytest.fixture(autouse=True)
def tmpdir_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def test_a_folder_is_private_and_goes_with_its_block_or_object(tmp_path):
    kept = Scratch()
    with Scratch() as folder:
        (folder / "lines").write_text("1,a")
        assert folder.parent.stat().st_mode & 0o077 == 0
    assert kept.path.is_dir() and not folder.exists()
    del kept
    assert list(tmp_path.iterdir()) == []


def test_the_next_run_removes_a_killed_process_s_folder_and_nothing_else(tmp_path):
    (tmp_path / "eccr-notes" / "files").mkdir(parents=True)
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        held = Path(holder.stdout.readline().decode().strip())
        with Scratch():
            assert held.is_dir()
        holder.send_signal(signal.SIGKILL)
    assert held.is_dir()
    with Scratch():
        pass
    assert list(tmp_path.iterdir()) == [tmp_path / "eccr-notes"]


def test_a_live_folder_without_its_lock_and_a_link_to_another_are_left(tmp_path):
    live, elsewhere = Scratch(), tmp_path / "notes"
    (live.path.parent / "lock").unlink()
    (elsewhere / "files").mkdir(parents=True)
    (elsewhere / "lock").touch()
    Path(f"{live.path.parent}-link").symlink_to(elsewhere)
    with Scratch():
        assert live.path.is_dir() and (elsewhere / "files").is_dir()
