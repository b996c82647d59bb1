import pytest

from eccr.evaluation.run import evaluate
from eccr.paper.study import stored_study
from eccr.sample.run import demo


@pytest.fixture(scope="session")
def demo_model(tmp_path_factory):
    return demo(tmp_path_factory.mktemp("evaluated"))


@pytest.fixture(scope="session")
def demo_pipeline(demo_model):
    with stored_study(demo_model.version) as study:
        yield study


@pytest.fixture(scope="session")
def demo_report(tmp_path_factory):
    return tmp_path_factory.mktemp("report") / "report.html"


@pytest.fixture(scope="session")
def demo_result(demo_model, demo_report):
    return evaluate(demo_model, report=demo_report)
