import shutil

import polars as pl
import pytest
from teaching.school import answer, catalog, completion, endpoint

import eccr

# Three orders hold a pair that no relation explains, and two orders hold another.
BASKETS = [("brastow-0", "mulgrin-0")] * 3 + [("brastow-1", "tessock-1")] * 2


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    lines = [{"order_id": f"order-{n}", "item_id": item} for n, basket in enumerate(BASKETS) for item in basket]
    return eccr.fit(catalog(), orders=pl.DataFrame(lines), model=tmp_path_factory.mktemp("school") / "model")


@pytest.fixture
def folder(fitted, tmp_path):
    return shutil.copytree(fitted.version.folder, tmp_path / "model")


@pytest.fixture
def server():
    with endpoint(lambda body: completion(answer(body))) as server:
        yield server
