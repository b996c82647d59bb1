"""The packed form against the paper's, on one backbone and one shop's queries of 21 candidates.

usage: python benchmarks/language_model_speed.py MODEL_DIR [BACKBONE]
"""

import json
import sys
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from eccr.language_model.items import ItemEncoder
from eccr.language_model.network import Network
from eccr.language_model.predictor import Predictor
from eccr.language_model.runtime import accelerator
from eccr.language_model.settings import TrainSettings
from eccr.language_model.tasks import Tasks
from eccr.language_model.teacher import Teacher
from eccr.language_model.trainer import Course, fine_tune
from eccr.paper.datasets import build_datasets
from eccr.paper.study import stored_study
from eccr.store.versions import open_version

TASK = "recommendation"
FORMS = {"packed": "packed", "paper": "p2v"}


def _training_rate(network, tasks, rows, checkpoint, steps):
    """Samples a second in the median step of the real training loop, so that saving a checkpoint does not count."""
    size, starts = tasks.batch_size(TASK, network.device), []

    def lesson(*arguments):
        starts.append(time.perf_counter())
        return tasks.lesson(*arguments)

    course = {TASK: Course(rows, size)}
    fine_tune("Timing", network, course, lesson, minutes=60, steps=steps, learning_rate=5e-4, checkpoint=checkpoint)
    return size / median(later - earlier for earlier, later in pairwise(starts))


def _ranking_rate(predictor, rows, rounds):
    rows, rates = rows.head(2 * predictor.tasks.batch_size(TASK, predictor.network.device)), []
    for _ in range(rounds):
        start = time.perf_counter()
        predictor.rank(rows)
        rates.append(len(rows) / (time.perf_counter() - start))
    return median(rates)


def measure(model, backbone="google-t5/t5-small", steps=12, rounds=5):
    """Queries a second for each form, in training and in ranking, and the two ratios."""
    rates = {"training": {}, "ranking": {}}
    with stored_study(open_version(model)) as study:
        datasets = build_datasets(study)
        encoder, rows = ItemEncoder.learn(datasets, companions=False), datasets.recommendation.filter(split="train")
        for form, indexing in FORMS.items():
            settings = TrainSettings(indexing=indexing)
            network = Network.for_training(backbone, indexing, study.config.seed).to(accelerator().device)
            tasks = Tasks(encoder.encode(datasets.visible, settings), indexing == "packed")
            rates["training"][form] = _training_rate(network, tasks, rows, study.counter.scratch / form, steps)
            predictor = Predictor(network, tasks, Teacher(settings.teacher, study.counter.scratch / "teacher"), {})
            rates["ranking"][form] = _ranking_rate(predictor, rows, rounds)
    return {job: rate | {"ratio": rate["packed"] / rate["paper"]} for job, rate in rates.items()}


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    print(json.dumps(measure(Path(sys.argv[1]), *sys.argv[2:]), indent=1))
