"""The installed command, run as a user runs it."""

import json
import os
import pty
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pytest
from serving.small_models import contents, full_disk, write_camp_shop

ECCR = Path(sys.executable).with_name("eccr")


@pytest.fixture
def eccr(tmp_path):
    write_camp_shop(tmp_path / "m")

    def run(line, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        done = subprocess.run([ECCR, *shlex.split(line)], cwd=tmp_path, text=True, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in (done.stderr or "")
        assert status or not done.stderr
        return done.stderr if status else done.stdout

    return run


def listed(eccr):
    return [entry["item_id"] for entry in json.loads(eccr("recommend --model m tent -k 2 --json"))["items"]]


def test_help_and_version_import_nothing_heavy(eccr):
    assert eccr("--version") == f"eccr {version('eccr')}\n"
    done = subprocess.run([sys.executable, "-X", "importtime", ECCR, "--help"], capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "rollback" in done.stdout
    assert not imported & {"numpy", "polars", "pyarrow", "pydantic", "duckdb", "torch", "fastapi"}


def test_a_fit_without_orders_or_events_does_not_import_duckdb(tmp_path):
    (tmp_path / "catalog.csv").write_text("id,title\nmug,Mug\ntea,Tea\npot,Pot\n")
    (tmp_path / "links.csv").write_text("item_id,other_id,relation\nmug,tea,co_purchase\n")
    fit = [ECCR, "fit", "--catalog", "catalog.csv", "--links", "links.csv", "--model", "m"]
    done = subprocess.run([sys.executable, "-X", "importtime", *fit], cwd=tmp_path, capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "polars" in imported and "Saved the model" in done.stdout
    assert not imported & {"duckdb", "pandas", "httpx", "torch"}


def test_titles_are_neither_markup_nor_escapes(eccr):
    shown = eccr("recommend --model m tent") + eccr("explain --model m tent 17") + eccr("recommend --model m malet", 1)
    assert shown.count("=SUM(A1) [bold]Mallet[/bold]") == 3 and "\x1b" not in shown
    assert "F?r 6?0." in eccr("recommend --model m tent", env=os.environ | {"PYTHONIOENCODING": "ascii"})


def test_explain_words_the_evidence(eccr):
    shown = eccr("explain --model m tent 0017")
    assert "Tent Pegs is recommended with Ridge Tent." in shown and "Bought together 7 times." in shown
    answer = json.loads(eccr("explain --model m tent Lamp -k 2 --json"))
    assert (answer["recommended"], answer["rank"]) == (False, 3)


def test_rules_are_added_listed_and_removed(eccr):
    assert eccr("rules --model m block tent 0017") == "Added rule 1: block Tent Pegs (0017) for Ridge Tent (tent)\n"
    eccr("rules never-kind Lighting --model m")
    assert "Rule 2: never recommend the kind lighting (2 products)" in eccr("rules --model m")
    assert listed(eccr) == ["17", "mat"]
    eccr("rules --model m remove 1")
    assert listed(eccr) == ["0017", "17"]


def test_stock_from_the_line_and_from_a_file(eccr, tmp_path):
    eccr("stock --model m out 0017 17")
    assert listed(eccr) == ["Lamp", "mat"]
    (tmp_path / "stock.csv").write_text("SKU;Qty\n17;4\nlamp;0\ngone;1\n")
    assert "1, such as gone" in eccr("stock --model m --file stock.csv")
    assert listed(eccr) == ["17", "mat"]


def test_export_and_rollback(eccr, tmp_path):
    assert "2 recommendations" in eccr("export --model m --out lists.csv --new-only")
    assert (tmp_path / "lists.csv").read_text().startswith("item_id,rank,recommended_id,score,basis,reason,")
    write_camp_shop(tmp_path / "m")
    assert "version 1" in eccr("rollback --model m")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("recommend --model none tent", "none: no such model folder"),
        ("export --model m --out lists.txt", "lists.txt: the name must end in"),
        ("rules --model m pin tent", "pin ITEM OTHER"),
        ("rules --model m price-ceiling cheap", "'cheap' is not a number"),
        ("rules --model m never-kind lamps", "The nearest: 'lamp'"),
        ("stock --model m out tent gone", "'gone'"),
        ("stock --model m --file none.csv", "none.csv"),
        ("rollback --model m", "no earlier version"),
        ("fit --catalog none.csv --model new", "none.csv"),
        ("fit --catalog a.csv --catalog b.csv --model new", "--catalog takes one file"),
        ("fit --catalog a.csv --model .", "holds other files"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(eccr, tmp_path, line, cause):
    before = contents(tmp_path)
    [message] = eccr(line, 1).splitlines()
    assert message.startswith("Error: ") and cause in message
    assert contents(tmp_path) == before


@pytest.mark.parametrize("line", ["recommend --model m tent", "recommend --model m tent --json"])
def test_a_closed_pipe_ends_quietly(eccr, line):
    reader, writer = os.pipe()
    os.close(reader)
    assert eccr(line, 1, stdout=writer) == ""
    os.close(writer)


def test_a_full_disk_gets_one_message(eccr, tmp_path):
    with (tmp_path / "out.json").open("w") as out, full_disk():
        [message] = eccr("recommend --model m tent --json", 1, stdout=out).splitlines()
    assert "could not be written" in message


def test_the_demo_and_the_commands_that_it_suggests(eccr):
    shown = eccr("demo")
    assert "fictional" in shown and shown.count("  3. ") == 3
    suggested = [line.removeprefix("  eccr ") for line in shown.splitlines() if "--model demo-model" in line]
    assert len(suggested) == 3
    for line in suggested:
        assert eccr(line)


def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(tmp_path):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([ECCR, "demo"], cwd=tmp_path, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        while b"0:00:" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # how Linux reports the terminal's end
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert process.returncode == 130
    assert shown.rstrip().endswith(b"Interrupted.") and b"Traceback" not in shown
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("prefix", "signals"),
    [([], [signal.SIGTERM]), ([], [signal.SIGHUP]), (["nohup"], [signal.SIGHUP, signal.SIGTERM])],
    ids=["killed", "terminal closed", "nohup"],
)
def test_a_terminated_fit_leaves_nothing(tmp_path, prefix, signals):
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path)}, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([*prefix, ECCR, "demo"], stderr=subprocess.PIPE, **options) as process:
        while not list(tmp_path.glob("eccr-*/files/inputs")) and process.poll() is None:
            time.sleep(0.005)
        for number in signals:
            process.send_signal(number)
        assert process.stderr.read().endswith(b"Interrupted.\n")
    assert process.returncode == 128 + signals[-1]
    assert list(tmp_path.iterdir()) == []
