"""`teach`: have a large language model read the catalog."""

from pathlib import Path
from typing import Annotated, Literal

from eccr.cli.app import ModelDir, app
from eccr.cli.output import say
from eccr.cli.train import given, option

_ENDPOINT, _FILES = "By an endpoint", "By files in OpenAI's batch format"


@app.command()
def teach(
    model: ModelDir,
    teacher: Annotated[str | None, option("NAME", "The language model, as its service names it.")] = None,
    budget: Annotated[
        int | None,
        option("TOKENS", "Read as many products as this pays for. By default 1,500 and a tenth of the rest."),
    ] = None,
    read: Annotated[
        Literal["new", "unread", "all"] | None,
        option(None, "After a first teaching: new and changed products (the default), those passed over too, or all."),
    ] = None,
    teacher_url: Annotated[
        str | None, option("URL", "An OpenAI-compatible endpoint. The key is read from ECCR_TEACHER_KEY.", _ENDPOINT)
    ] = None,
    at_once: Annotated[int | None, option("N", "How many calls run side by side: 4 by default.", _ENDPOINT)] = None,
    timeout: Annotated[float | None, option("SECONDS", "The wait for one reply: 600 by default.", _ENDPOINT)] = None,
    questions: Annotated[Path | None, option("FILE", "Write the next round's requests to this .jsonl.", _FILES)] = None,
    answers: Annotated[Path | None, option("FILE", "Read a round's replies. Repeat both until done.", _FILES)] = None,
) -> None:
    """Have a large language model read the catalog once, and rebuild the lists with what it knows of the goods."""
    from eccr.teaching import run

    options = given(teacher=teacher, url=teacher_url, budget=budget, read=read, at_once=at_once, timeout=timeout)
    run.teach(model, questions=questions, answers=answers, announce=say, **options)
