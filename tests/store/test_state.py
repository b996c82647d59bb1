import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import polars as pl
import pytest
from serving.small_models import full_disk

from eccr.errors import ConfigError, ModelError
from eccr.store.state import EXPORTED, GOOD_MATCH, Label, Rule, State


def label(other, answer, labeller, method="eccr", question=GOOD_MATCH):
    return Label("pairs", method, "a", other, "", question, answer, labeller)


def test_reading_makes_no_file(tmp_path):
    state = State(tmp_path)
    assert state.rules() == state.stock() == state.labels() == []
    assert state.exported("shopify", "page").is_empty() and state.labelled_pairs().is_empty()
    with pytest.raises(ConfigError, match="no rule 1"):
        state.remove_rule(1)
    assert list(tmp_path.iterdir()) == []


def test_a_rule_replaces_only_one_on_the_same_subject(tmp_path):
    folder = tmp_path / "odd?name #1 %20"
    folder.mkdir()
    state, hostile = State(folder), "'; drop table rules"
    state.add_rule(Rule("pin", hostile, "b"))
    state.add_rule(Rule("price_ceiling", ratio=2))
    rules = Rule("block", hostile, "b"), Rule("never", other_id="b"), Rule("price_ceiling", ratio=1.5)
    added = [state.add_rule(rule) for rule in rules]
    assert State(folder).rules() == added
    assert state.remove_rule(added[1].id) == added[1]
    assert state.rules() == [added[0], added[2]]


def test_exported_links_are_kept_by_platform_and_slot(tmp_path):
    state = State(tmp_path)
    links = pl.DataFrame([("0017", "b", 1.0), ("0017", "b", 2.0)], EXPORTED, orient="row")
    state.replace_exported("magento", "page", links)
    state.replace_exported("magento", "cart", links)
    state.replace_exported("magento", "cart", links.head(1))
    assert state.exported("magento", "page").equals(links)
    assert state.exported("magento", "cart").equals(links.head(1))


def test_pairs_are_labelled_by_most_labellers_latest_answer(tmp_path):
    state = State(tmp_path)
    state.add_labels(label("good", True, "L1"), label("good", True, "L2"), label("good", False, "L3"))
    state.add_labels(label("tie", True, "L1"), label("tie", False, "L2"), label("tie", True, "L1", method="other"))
    state.add_labels(label("changed", True, "L1"), label("wording", False, "L1", question="informative"))
    state.add_labels(latest := label("changed", False, "L1"))
    assert sorted(state.labelled_pairs().rows()) == [("a", "changed", False), ("a", "good", True)]
    assert len(state.labels()) == 8 and state.labels()[-1] == latest


def test_threads_and_processes_lose_no_write(tmp_path):
    script = (
        "import sys; from eccr.store.state import State\n"
        "for n in range(20): State(sys.argv[1]).set_stock({f'{sys.argv[2]}{n}': True})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, name]) for name in "pq"]
    state = State(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: state.set_stock({f"t{n}": False}), range(80)))
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(state.stock()) == 120


def test_a_writer_killed_halfway_leaves_only_acknowledged_writes(tmp_path):
    script = """
import os, sys
from eccr.store.state import State
class Dies(dict):
    def items(self):
        yield from ((f"{n:0100}", True) for n in range(30_000))  # more than SQLite keeps in memory
        os.kill(os.getpid(), 9)
State(sys.argv[1]).set_stock({"acknowledged": True})
State(sys.argv[1]).set_stock(Dies())
"""
    subprocess.run([sys.executable, "-c", script, tmp_path])
    assert (tmp_path / "state.sqlite-journal").exists()
    assert [row[2] for row in State(tmp_path).stock()] == ["acknowledged"]


def test_a_full_disk_is_reported_and_loses_nothing(tmp_path):
    state = State(tmp_path)
    rule = state.add_rule(Rule("never", other_id="a"))
    with pytest.raises(ModelError, match=r"state\.sqlite"), full_disk():
        state.add_rule(Rule("never", other_id="b"))
    assert state.rules() == [rule]


def test_a_read_only_folder_can_be_read_but_not_written():
    script = """
import os, sys
from eccr.store.state import State
if os.getuid() == 0:
    os.setuid(65534)  # permissions do not bind root
print(len(State(sys.argv[1]).rules()))
State(sys.argv[1]).remove_rule(1)
"""
    with tempfile.TemporaryDirectory() as folder:
        state = State(folder)
        state.add_rule(Rule("never", other_id="a"))
        state.file.chmod(0o444)
        state.file.parent.chmod(0o555)
        done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "ModelError" in done.stderr and "readonly" in done.stderr


def test_damage_and_newer_formats_are_named(tmp_path):
    state = State(tmp_path)
    with closing(sqlite3.connect(state.file)) as database:
        database.execute("PRAGMA user_version = 3")
    for use in (state.rules, lambda: state.set_stock({"a": True})):
        with pytest.raises(ModelError, match=r"state\.sqlite: written in the newer format 3"):
            use()
    state.file.write_bytes(b"x" * 4096)
    with pytest.raises(ModelError, match=r"state\.sqlite: .*not a database"):
        state.rules()
