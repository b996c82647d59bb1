"""Language models to be scored on the paper's protocol. Nothing here changes a model's lists."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

from eccr.language_model.network import Network
from eccr.language_model.predictor import Predictor
from eccr.language_model.settings import TrainSettings
from eccr.language_model.student import TEACHER_CACHE, Student, fingerprint, work_folder
from eccr.language_model.teacher import Teacher
from eccr.paper.datasets import Datasets
from eccr.store.carried import CARD
from eccr.store.versions import Version


def train_on(
    datasets: Datasets,
    settings: TrainSettings,
    folder: Path | None = None,
    announce: Callable[[str], None] = lambda line: None,
) -> Predictor:
    """Train the paper's four tasks. A run that was killed resumes from what it left in `folder`."""
    folder = folder or Path(mkdtemp(dir=datasets.study.counter.scratch))
    network = Network.for_training(settings.backbone, settings.indexing, datasets.study.config.seed)
    teacher, work = Teacher(settings.teacher, folder / TEACHER_CACHE, announce), work_folder(folder, datasets, settings)
    student = Student.train(network, datasets, settings, teacher, work)
    shutil.rmtree(work, ignore_errors=True)
    return student.predictor(datasets.visible)


def stored_predictor(version: Version, datasets: Datasets) -> Predictor | None:
    """The model that `train` saved, unless it may have seen pairs that these datasets hold out."""
    if not version.has(CARD) or version.json(CARD)["held_out"] != fingerprint(datasets):
        return None
    return Student.load(version).predictor(datasets.visible)
