"""The folder in which a lesson waits between commands."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from eccr.errors import ModelError
from eccr.progress import stage
from eccr.store.versions import Version
from eccr.teaching.desk import Desk
from eccr.teaching.lesson import Lesson, plan_lesson
from eccr.teaching.settings import Plan, TeachSettings

UNFINISHED_TEACHING = ".eccr-teaching"
_PLAN = "plan.json"  # written last, so a lesson without it was never whole


@contextmanager
def only_teaching(model: Path) -> Iterator[Path]:
    """Be the model's only teaching, so that nothing is paid for twice."""
    folder = model / UNFINISHED_TEACHING
    folder.mkdir(exist_ok=True)
    try:
        with FileLock(folder / "lock", blocking=False):
            yield folder
    except Timeout as error:
        raise ModelError(f"{model}: another command is teaching this model. Try again when it ends.") from error


def resume(folder: Path, version: Version, settings: TeachSettings, *, answering: bool) -> tuple[Plan, Lesson, Desk]:
    """The lesson under way, or a new one if there is none or the settings ask for other products."""
    given = settings.model_dump(include=settings.model_fields_set & set(Plan.model_fields))
    try:
        kept = json.loads((folder / _PLAN).read_bytes())
        old, planned_on, lesson = Plan.model_validate(kept["plan"]), kept["version"], Lesson.load(folder)
    except (FileNotFoundError, ValueError, LookupError, TypeError, pl.exceptions.PolarsError):
        old, planned_on, lesson = Plan(), None, None
    plan = old.model_copy(update=given)
    desk = Desk(folder, plan.teacher)
    outdated = planned_on != version.id and not answering and not desk.replies.texts
    if lesson is None or outdated or (plan.budget, plan.read) != (old.budget, old.read):
        with stage("Choosing products"):
            planned_on, lesson = version.id, plan_lesson(version, plan)
        (folder / _PLAN).unlink(missing_ok=True)
        lesson.save(folder)
    (folder / _PLAN).write_text(json.dumps({"plan": plan.model_dump(), "version": planned_on}), "utf-8")
    return plan, lesson, desk


def finish(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
