"""A refit says what changed, and does not replace a good model with the remains of one."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from refit.camping import catalog, orders

import eccr
from eccr.errors import InputError
from eccr.store.versions import current_id

VIEWS = orders().select("item_id", session_id="order_id", event=pl.lit("view"))
WHOLE = {"catalog": catalog(), "orders": orders(), "events": VIEWS}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return eccr.fit(**WHOLE, model=tmp_path_factory.mktemp("model")).version.folder


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"catalog": catalog().head(6)}, "products from 10 to 6"),
        ({"catalog": catalog(stock=0)}, "products on sale and in stock from 10 to 0"),
        ({"catalog": None}, "no catalog"),
        ({"orders": orders(45)}, "purchases from 180 to 90"),
        ({"orders": None}, "purchases from 180 to 0"),
        ({"events": None}, "views from 180 to 0"),
    ],
)
def test_a_collapse_is_refused(folder, change, said):
    before = current_id(folder)
    with pytest.raises(InputError, match=f"{said}.*--allow-shrink"):
        eccr.fit(**WHOLE | change, model=folder)
    assert current_id(folder) == before


def test_an_ordinary_change_is_told_and_a_meant_collapse_is_saved(tmp_path):
    eccr.fit(**WHOLE, model=tmp_path / "m")
    said = "\n".join(eccr.fit(**WHOLE | {"catalog": catalog().head(9)}, model=tmp_path / "m").account)
    assert "Since the last fit: products from 10 to 9" in said and "Gone: 1 product ('Ink Bottle')" in said
    catalog().write_csv(tmp_path / "catalog.csv")
    command = [Path(sys.executable).with_name("eccr"), "fit", "--catalog", "catalog.csv", "--model", "m"]
    for more, status in (([], 1), (["--allow-shrink", "--forget", "config"], 0)):
        done = subprocess.run(command + more, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status and "purchases from 165 to 0" in done.stdout + done.stderr
