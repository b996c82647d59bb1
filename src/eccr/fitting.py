"""`fit`: from a shop's files to a new version in its model folder."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import polars as pl

from eccr import sparse
from eccr.catalog.checks import check_names
from eccr.config import ConfigSource, read_config
from eccr.engines import workspace
from eccr.inputs.read import read_shop
from eccr.inputs.tables import Source
from eccr.language_model.stored import carry_over
from eccr.lists.account import account_of
from eccr.pipeline import LABELS, Pipeline
from eccr.progress import stage
from eccr.serving import Model
from eccr.store.layout import Folder, fingerprint
from eccr.store.scratch import Scratch
from eccr.store.shops import write_shop
from eccr.store.state import State
from eccr.store.versions import Draft, check_writable, new_version, open_version

Sources = Source | Sequence[Source] | None


def fit(
    catalog: Source | None = None,
    *,
    orders: Sources = None,
    events: Sources = None,
    links: Sources = None,
    compatible: Source | None = None,
    config: ConfigSource = None,
    engine: str = "duckdb",
    model: Folder | None = None,
    fictional: bool = False,
) -> Model:
    """Build every product's list from paths or pandas, Polars or Arrow tables.

    The model is saved in the folder `model`. Without one, it lasts as long as the returned object.
    """
    settings, started = read_config(config), time.time()
    temporary = Scratch() if model is None else None
    folder = temporary.path if temporary else Path(model or "")
    check_writable(folder)
    orders, events, links = _several(orders), _several(events), _several(links)
    with workspace(settings.behaviour, engine) as (counter, scratch):
        shop, account = read_shop(
            catalog=catalog,
            orders=orders,
            events=events,
            links=links,
            compatible=compatible,
            settings=settings.inputs,
            engine=counter,
            scratch=scratch,
        )
        check_names(shop.catalog, settings)
        pipeline = Pipeline(shop, settings, counter, scratch, _labels(folder, shop.catalog.products["item_id"]))
        account += account_of(pipeline)
        about = {
            "platform": shop.catalog.platform,
            "config": settings.model_dump(mode="json"),
            "fictional": fictional,
            # Stock updates made after the catalog was exported still hold.
            "catalog_read_at": min([started, *(Path(file).stat().st_mtime for file in _files([catalog]))]),
            "inputs": [fingerprint(file) for file in _files([catalog, compatible, *orders, *events, *links])],
            "split": {"seed": settings.seed},
        }
        with stage("Saving"), new_version(folder) as draft:
            account += carry_over(folder, draft)
            draft.write_json("about", about | {"account": account})
            _write(draft, pipeline)
    return Model(open_version(folder), keep=temporary)


def _several(sources: Sources) -> list[Source]:
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]  # type: ignore[list-item]


def _files(sources: Sequence[Source | None]) -> list[Folder]:
    return [source for source in sources if isinstance(source, str | PathLike)]


def _labels(folder: Path, item_ids: pl.Series) -> pl.DataFrame:
    """What people said of pairs on the review page, for the products that are still in the catalog."""
    number = {
        name: pl.col(f"{name}_id").replace_strict(item_ids, pl.int_range(len(item_ids), eager=True), default=None)
        for name in ("item", "other")
    }
    return State(folder).labelled_pairs().select(**number, good="good").drop_nulls().cast(LABELS)


def _write(draft: Draft, pipeline: Pipeline) -> None:
    write_shop(draft, pipeline.shop)
    tables = pipeline.profiles.to_tables() | {
        "bought": sparse.to_table(pipeline.graphs.co_purchase.counts).filter(pl.col("row") < pl.col("column")),
        "kind_sources": sparse.to_table(pipeline.ranked.kind_sources),
    }
    for name, table in tables.items():
        draft.write_table(name, table)
    for name, scan in zip(("lists", "new_lists"), pipeline.ranked.scans, strict=True):
        draft.write_table(name, scan)
    draft.write_json("lexicon", asdict(pipeline.understanding.lexicon))
