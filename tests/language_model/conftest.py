import shutil

import pytest
from language_model.planted import planted_shop, save_tiny_backbones

import eccr
from eccr.paper.datasets import build_datasets
from eccr.paper.study import stored_study

pytest.importorskip("torch")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbones")
    save_tiny_backbones(folder)
    return {path.name: str(path) for path in folder.iterdir()}


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    catalog, links = planted_shop()
    return eccr.fit(catalog, links=links, model=tmp_path_factory.mktemp("planted") / "model")


@pytest.fixture
def folder(fitted, tmp_path):
    """A copy of the fitted model that a test may change."""
    return shutil.copytree(fitted.version.folder, tmp_path / "model")


@pytest.fixture(scope="session")
def datasets(fitted):
    with stored_study(fitted.version) as study:
        yield build_datasets(study)
