import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest
from serving.small_models import contents, full_disk

from eccr.errors import ModelError
from eccr.store.layout import POINTER
from eccr.store.versions import KEPT, check_writable, new_version, open_version, rollback


def write(folder, mark, base=None):
    with new_version(folder, base) as draft:
        draft.write_json("about", mark)
        draft.write_table("rows", pl.DataFrame({"mark": [mark]}))
    return open_version(folder)


def mark_of(folder):
    version = open_version(folder)
    assert version.table("rows").item() == version.json("about")
    return version.json("about")


def test_tables_json_files_and_folders_come_back(tmp_path):
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights" / "a.txt").write_text("a")
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "part.parquet")
    with new_version(tmp_path / "m [1]*") as draft:
        draft.add("weights", tmp_path / "weights")
        draft.add("pairs", tmp_path / "part.parquet")
        draft.path("trees.txt").write_text("t")
    version = open_version(tmp_path / "m [1]*")
    assert (version.path("weights") / "a.txt").read_text() == "a"
    assert version.table("pairs").item() == 1
    assert version.has("trees.txt") and not version.has("weight")
    with pytest.raises(ModelError, match="has no lists"):
        version.table("lists")


def test_a_base_carries_over_what_the_draft_did_not_write(tmp_path):
    with new_version(tmp_path) as draft:
        draft.write_json("about", 1)
        draft.write_json("kept", "k")
        draft.path("weights/old.txt").write_text("old")
    base = open_version(tmp_path)
    with new_version(tmp_path, base) as draft:
        draft.write_json("about", 2)
        draft.path("weights/new.txt").write_text("new")
    version = open_version(tmp_path)
    assert (version.json("about"), version.json("kept"), base.json("about")) == (2, "k", 1)
    assert [file.name for file in version.path("weights").iterdir()] == ["new.txt"]


def test_a_draft_on_an_outdated_base_is_refused(tmp_path):
    base = write(tmp_path, 1)
    write(tmp_path, 2)
    with pytest.raises(ModelError, match="changed while"):
        write(tmp_path, 3, base)
    assert mark_of(tmp_path) == 2


def test_a_second_writer_is_refused_and_the_first_goes_on(tmp_path):
    with new_version(tmp_path / "m") as draft:
        draft.write_json("about", 1)
        with pytest.raises(ModelError, match="another command is writing"):
            write(tmp_path / "m", 2)
    assert open_version(tmp_path / "m").json("about") == 1


def test_rollback_walks_back_through_the_kept_versions(tmp_path):
    first = write(tmp_path, 0)
    for mark in range(1, 6):
        write(tmp_path, mark)
    assert [rollback(tmp_path).json("about") for _ in range(KEPT)] == [4, 3, 2]
    with pytest.raises(ModelError, match="no earlier version"):
        rollback(tmp_path)
    with pytest.raises(ModelError, match="Load the model again"):
        first.table("rows")


def test_rollback_passes_over_rejected_and_damaged_versions(tmp_path):
    write(tmp_path, "good")
    damaged = write(tmp_path, "damaged")
    write(tmp_path, "rejected")
    rollback(tmp_path)
    write(tmp_path, "latest")
    damaged.path("rows").write_bytes(b"")
    assert rollback(tmp_path).json("about") == "good"


@contextmanager
def after_every_system_call(action):
    def watch(frame, event, function):
        if event == "c_return" and getattr(function, "__module__", None) in ("posix", "io", "_io"):
            action()

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("earlier", [0, KEPT + 1])
def test_every_moment_of_a_write_leaves_a_whole_model(tmp_path, earlier):
    folder, moments = tmp_path / "m", []
    folder.mkdir()
    for _ in range(earlier):
        write(folder, "old")

    def keep_copy():
        if not moments or contents(folder) != contents(moments[-1]):
            moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))

    with after_every_system_call(keep_copy):
        write(folder, "new")
    assert len(moments) > 8
    for moment in moments:
        if earlier or (moment / "eccr-model.json").exists():
            assert mark_of(moment) in ("old", "new")
        write(moment, "next")
        assert mark_of(moment) == "next"
        assert {path.name for path in moment.iterdir()} <= {".eccr-lock", "eccr-model.json", "versions"}


def test_a_killed_writer_frees_the_lock(tmp_path):
    write(tmp_path, "old")
    script = (
        "import os, sys; from eccr.store.versions import new_version\n"
        "with new_version(sys.argv[1]) as draft: draft.write_json('about', 0); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -signal.SIGKILL
    assert mark_of(tmp_path) == "old"
    write(tmp_path, "new")
    assert not list(tmp_path.glob(".eccr-unfinished*"))


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_full_disk_changes_nothing(tmp_path, earlier):
    folder = tmp_path / "deep" / "m"
    for _ in range(earlier):
        write(folder, "old")
    before = contents(tmp_path)
    with pytest.raises(ModelError, match=r"could not be saved: .*too large"), full_disk(), new_version(folder) as draft:
        draft.write_table("rows", pl.select(pl.int_range(100_000).hash()))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("exists", [False, True])
def test_a_failed_first_write_leaves_no_trace(tmp_path, exists):
    folder = tmp_path if exists else tmp_path / "a" / "b"
    with pytest.raises(KeyboardInterrupt), new_version(folder) as draft:
        draft.write_json("about", 1)
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_files_beside_a_model_do_not_stop_the_repair_of_its_pointer(tmp_path):
    write(tmp_path, 1)
    (tmp_path / "lists.csv").write_text("mine")
    (tmp_path / POINTER).write_text("{")
    assert rollback(tmp_path).id == open_version(tmp_path).id


@pytest.mark.parametrize("name", ["notes.txt", ".git/HEAD", "versions/1.0/setup.py", "versions"])
def test_someone_elses_folder_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ModelError, match="holds other files"):
        write(tmp_path, 1)
    with pytest.raises(ModelError, match="is a file"):
        check_writable(tmp_path / name / "m")
    assert contents(tmp_path) == before


def test_files_put_beside_a_model_survive_refits(tmp_path):
    write(tmp_path, 0)
    (tmp_path / "lists.csv").write_text("mine")
    for mark in range(KEPT + 2):
        write(tmp_path, mark)
    assert (tmp_path / "lists.csv").read_text() == "mine"


@pytest.mark.parametrize("name", ["eccr-model.json", "manifest.json", "rows.parquet", "about.json"])
@pytest.mark.parametrize(
    "content", [None, b"", b"[]", b'{"format": 1}', b"\xff\x00", pytest.param(b"[" * 100_000, id="deep")]
)
def test_damage_is_named_and_can_be_mended(tmp_path, name, content):
    write(tmp_path, "old")
    current = write(tmp_path, "new")
    file = next(path for path in (tmp_path / name, current.path("rows").parent / name) if path.exists())
    file.unlink() if content is None else file.write_bytes(content)
    with pytest.raises(ModelError, match=f"{name}: the model is damaged"):
        open_version(tmp_path)
    assert rollback(tmp_path).json("about") == ("new" if name == "eccr-model.json" else "old")


@pytest.mark.parametrize("use", [open_version, rollback, check_writable])
def test_a_newer_format_is_left_alone(tmp_path, use):
    write(tmp_path, 1)
    write(tmp_path, 2)
    pointer = tmp_path / "eccr-model.json"
    pointer.write_text(json.dumps(json.loads(pointer.read_text()) | {"format": 3}))
    with pytest.raises(ModelError, match=r"eccr-model\.json: written in the newer format 3"):
        use(tmp_path)


@pytest.mark.parametrize("use", [open_version, rollback])
def test_a_missing_model_says_how_to_make_one(tmp_path, use):
    for folder in (tmp_path, tmp_path / "none"):
        with pytest.raises(ModelError, match="eccr fit"):
            use(folder)
    assert list(tmp_path.iterdir()) == []
