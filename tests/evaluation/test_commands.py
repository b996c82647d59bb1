import json
import shutil
import subprocess
import sys

import polars as pl
import pytest

from eccr import fit, load
from eccr.errors import ConfigError
from eccr.evaluation.run import evaluate, store_baseline
from eccr.store.versions import current_id

WITHOUT_TORCH = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "torch" else find(name, *rest)
from eccr.cli import main
main()
"""


def run_without_torch(*arguments):
    return subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)], capture_output=True, text=True)


def test_the_default_needs_no_torch_and_gives_the_same_figures(demo_model, demo_result):
    done = run_without_torch("evaluate", "--model", demo_model.version.folder, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == dict(demo_result)
    assert current_id(demo_model.version.folder) == demo_model.version.id


def test_the_paper_protocol_prints_its_rules_without_torch(demo_model):
    done = run_without_torch("evaluate", "--model", demo_model.version.folder, "--protocol", "paper")
    assert (done.returncode, done.stderr) == (0, "")
    assert all(text in done.stdout for text in ("HR@5", "shared-attribute", "chance", "`eccr train` adds eccr-lm"))


def test_a_torch_baseline_names_the_missing_extra(demo_model):
    done = run_without_torch("evaluate", "--model", demo_model.version.folder, "--method", "PMSC")
    assert done.returncode == 1 and done.stderr.startswith("Error: PMSC needs the extra eccr[llm]")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "offline"}, "use catalog or paper"),
        ({"methods": "bpr"}, "Unknown method 'bpr'"),
        ({"queries": 5}, "at least 50"),
        ({"report": "orders.csv"}, "must end in .html"),
        ({"report": "orders.csv/report.html"}, "cannot be written"),
    ],
)
def test_bad_options_are_refused_and_lose_nothing(demo_model, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders.csv").write_text("kept")
    with pytest.raises(ConfigError, match=message):
        evaluate(demo_model, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]


def test_the_stored_baseline_leaves_our_lists_alone(demo_model, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("eccr.evaluation.methods.descent._ROUNDS", 1)
    folder = shutil.copytree(demo_model.version.folder, tmp_path / "model")
    assert store_baseline(folder) > 250
    model = load(folder)
    stored = model.version.table("p_companion")
    assert stored.schema == {"item": pl.Int32, "other": pl.Int32}
    assert set(stored["item"].value_counts()["count"]) == {10}
    assert model.table().equals(demo_model.table())
    with pytest.raises(ConfigError, match="this model has none"):
        store_baseline(fit(pl.DataFrame({"item_id": ["a", "b"], "title": ["Tent", "Tent pegs"]})))


def test_the_datasets_are_written_without_torch_and_over_nothing(demo_model, tmp_path):
    command = "datasets", "--model", demo_model.version.folder, "--out", tmp_path, "--popular", 40
    assert run_without_torch(*command).returncode == 0
    queries = pl.read_parquet(tmp_path / "recommendation.parquet")
    assert queries["item_id"].n_unique() <= 40
    assert len(queries) == pl.read_csv(tmp_path / "statistics.csv")["recommendation"].sum() > 0
    assert "holds other files" in run_without_torch(*command).stderr
