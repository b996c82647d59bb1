"""Commands that change which version a model folder holds: `fit` and `rollback`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from eccr.cli.app import ModelDir, app
from eccr.cli.loading import loading
from eccr.cli.output import say, say_lines
from eccr.errors import ConfigError


def _file(what: str) -> object:
    return typer.Option(metavar="FILE", help=what, show_default=False)


def _one(option: str, files: list[Path] | None) -> Path | None:
    """Left to itself, Typer would keep the last file and drop the others without a word."""
    if files and len(files) > 1:
        raise ConfigError(f"{option} takes one file, but was given {len(files)}.")
    return files[0] if files else None


@app.command()
def fit(
    *,
    catalog: Annotated[list[Path] | None, _file("The products. Without it, they are taken from the orders.")] = None,
    orders: Annotated[list[Path] | None, _file("Order lines. Repeat it for several files.")] = None,
    events: Annotated[list[Path] | None, _file("Views and purchases by session. Repeatable.")] = None,
    links: Annotated[
        list[Path] | None, _file("Pairs already counted as bought or viewed together. Repeatable.")
    ] = None,
    compatible: Annotated[list[Path] | None, _file("Pairs that you know to fit, or not to.")] = None,
    config: Annotated[list[Path] | None, _file("Settings, in TOML.")] = None,
    knowledge: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR", help="Kinds, fits and relations, as `eccr knowledge` writes them. The model keeps them."
        ),
    ] = None,
    engine: Annotated[Literal["duckdb", "spark"], typer.Option(help="What counts and ranks the pairs.")] = "duckdb",
    forget: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT", help="Drop what the folder remembers: config, compatible or knowledge. Repeatable."
        ),
    ] = None,
    allow_shrink: Annotated[
        bool, typer.Option("--allow-shrink", help="Replace the model even if the files hold far less than last time.")
    ] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Learn everything anew, even if little changed since the last fit.")
    ] = False,
    model: ModelDir,
) -> None:
    """Learn what goes together from a shop's catalog and orders."""
    with loading():
        from eccr import fitting

    fitted = fitting.fit(
        _one("--catalog", catalog),
        orders=orders or (),
        events=events or (),
        links=links or (),
        compatible=_one("--compatible", compatible),
        config=_one("--config", config),
        knowledge=_one("--knowledge", knowledge),
        engine=engine,
        model=model,
        forget=forget or (),
        allow_shrink=allow_shrink,
        full=full,
    )
    say_lines(fitted.account)
    say(("Saved the model in ", "green"), (str(model), "bold green"), (".", "green"))


@app.command()
def rollback(model: ModelDir) -> None:
    """Go back to the version before the last fit, teaching or training. Rules, stock and corrections stay."""
    from eccr.store import layout, versions

    say(f"{model} is back at version {layout.number(versions.rollback(model).id)}.")
