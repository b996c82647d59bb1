"""`train`: fine-tune the language model on a fitted model, and publish a version whose lists use it."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from eccr.errors import ConfigError, ModelError
from eccr.language_model import require_llm
from eccr.language_model.settings import TrainSettings, read_settings
from eccr.lists.stages import TABLES
from eccr.paper.study import stored_study
from eccr.progress import stage
from eccr.serving import Model
from eccr.store.carried import CARD, WEIGHTS
from eccr.store.layout import Folder
from eccr.store.versions import Version, check_writable, new_version, open_version

UNFINISHED_TRAINING = ".eccr-training"


def train(model: Model | Folder, *, announce: Callable[[str], None] = lambda line: None, **options: object) -> Model:
    """Train for `minutes`, then re-rank and reword the lists. With `minutes=0`, apply the weights that are stored.

    The options are those of `TrainSettings`. `announce` is told how many calls a teacher needs before they start, and
    at the end what was gained.
    """
    settings = read_settings(options)
    folder = model.version.folder if isinstance(model, Model) else Path(model)
    version = open_version(folder)
    check_writable(folder)
    if not settings.minutes and not version.has(CARD):
        raise ModelError(f"{folder}: has no language model to apply. Train one first, for more than 0 minutes.")
    if not settings.minutes and (unused := sorted(settings.model_fields_set - {"minutes", "patience"})):
        raise ConfigError(f"train: 0 minutes applies the stored model as it is, so {unused[0]} cannot be set.")
    require_llm("Training")
    _run(version, settings, announce)
    return Model(open_version(folder), keep=model)


def _run(version: Version, settings: TrainSettings, announce: Callable[[str], None]) -> None:
    with stage("Loading torch"):
        from eccr.language_model.job import Job
        from eccr.language_model.runtime import accelerator
        from eccr.language_model.student import Student, fingerprint

    unfinished, fresh = version.folder / UNFINISHED_TRAINING, settings.minutes > 0
    with stored_study(version) as study:
        if version.table("list_owners")["item"].to_list() != study.profiles.fits.owners.tolist():
            raise ModelError(f"{version.folder}: this release reads its variants differently. Run `eccr fit` again.")
        job = Job(version, study)
        student = job.train(settings, unfinished, announce) if fresh else Student.load(version)
        if not accelerator().is_main_process:
            return
        # Stored weights may have met the pairs that are held out now, so those can lower their share but not raise it.
        most = dict.fromkeys(TABLES, 1.0) if fresh else version.json(CARD)["weights"]
        blends = job.blends(student, most, settings.patience, fresh=fresh)
        job.apply(student, blends, settings.patience, fresh=fresh)
        with stage("Saving"), new_version(version.folder, base=version) as draft:
            for name, table in job.tables.items():
                draft.write_table(name, table)
            blended = {table: asdict(blend) for table, blend in blends.items()}
            draft.write_json("training", {"account": job.account, "blends": blended})
            if fresh:
                weights = {table: blend.weight for table, blend in blends.items()}
                student.save(draft.path(WEIGHTS), weights=weights, held_out=fingerprint(job.datasets))
    if fresh:
        shutil.rmtree(unfinished, ignore_errors=True)
    for line in (*job.account, f"Saved the model in {version.folder}."):
        announce(line)
