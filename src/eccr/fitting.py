"""`fit`: from a shop's files to a new version in its model folder."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from eccr.behaviour.graphs import Graphs
from eccr.blocks import together
from eccr.catalog.checks import check_names
from eccr.catalog.words import tokenise
from eccr.config import ConfigSource
from eccr.engines import Engine, workspace
from eccr.errors import ModelError
from eccr.inputs.read import read_shop
from eccr.inputs.shop import Shop
from eccr.inputs.tables import Source
from eccr.inputs.wording import count
from eccr.knowledge.folder import overruled_kinds, read_knowledge, unknown_products
from eccr.knowledge.tables import Knowledge
from eccr.lists import stages
from eccr.lists.saved import write_saved
from eccr.lists.schema import PINNED
from eccr.progress import stage
from eccr.refit.changes import check_changes
from eccr.refit.earlier import write_footing
from eccr.refit.following import follow_kinds
from eccr.refit.making import make_lists
from eccr.refit.memory import Memory
from eccr.scratch import Scratch
from eccr.serving import Model
from eccr.store.carried import carry_over, left_behind
from eccr.store.corrections import CorrectionLog
from eccr.store.layout import AMENDMENT, FORMAT, Folder, fingerprint
from eccr.store.shops import stored_data, stored_knowledge, write_shop, write_supplied
from eccr.store.state import State
from eccr.store.turns import turn_to_rebuild
from eccr.store.versions import Version, check_writable, current_id, latest_whole, new_version, open_version

Sources = Source | Sequence[Source] | None


def fit(
    catalog: Source | None = None,
    *,
    orders: Sources = None,
    events: Sources = None,
    links: Sources = None,
    compatible: Source | None = None,
    config: ConfigSource = None,
    knowledge: Folder | None = None,
    engine: str = "duckdb",
    model: Folder | None = None,
    fictional: bool = False,
    forget: str | Collection[str] = (),
    allow_shrink: bool = False,
    full: bool = False,
) -> Model:
    """Build every product's list from paths or pandas, Polars or Arrow tables.

    The model is saved in the folder `model`. Without one, it lasts as long as the returned object.
    `knowledge` is a folder of kinds, fits and relations, which the model keeps for later fits. It also keeps
    `config` and `compatible`, until they are given anew or named in `forget`. A refit on far less data than the last
    one is refused, unless `allow_shrink`. A refit on nearly the same data does only what changed, unless `full`.
    """
    started = time.time()
    temporary = Scratch() if model is None else None
    folder = temporary.path if temporary else Path(model or "")
    check_writable(folder)
    orders, events, links = _several(orders), _several(events), _several(links)
    previous, given = latest_whole(folder), None if knowledge is None else read_knowledge(Path(knowledge))
    last = None if previous and previous.json("about")["fictional"] else previous  # the demo has nothing to lose
    memory = Memory(last, forget, config=config, compatible=compatible)
    settings, supplied = memory.settings, stored_knowledge(last) if last and memory.keeps("knowledge") else Knowledge()
    with turn_to_rebuild(folder), memory.named_in_errors(), workspace(settings.behaviour, engine) as (counter, scratch):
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
        shop = memory.restored(shop)
        account += memory.account + check_changes(last, shop, has_catalog=catalog is not None, allow=allow_shrink)
        if not memory.keeps("config"):  # a remembered setting waits for its product's return, as a rule does
            check_names(shop.catalog, settings)
        if given is not None:
            supplied = supplied.updated(given)
            relations = count(given.relations["other_kind"].count(), "relation")
            account.append(f"{knowledge}: {count(len(given.products), 'product')} and {relations}.")
            account += unknown_products(given, shop.catalog.products["item_id"], Path(knowledge or ""))
            account += overruled_kinds(given, CorrectionLog(folder).table())
        about = {
            "platform": shop.catalog.platform,
            "fictional": fictional,
            "fitted_at": started,
            "has_catalog": catalog is not None,
            # Stock updates made after the catalog was exported still hold.
            "catalog_read_at": min([started, *(Path(file).stat().st_mtime for file in _files([catalog]))]),
            "inputs": [fingerprint(file) for file in _files([catalog, compatible, *orders, *events, *links])],
            "split": {"seed": settings.seed},
            "input_account": account,
        }
        _publish(folder, previous, shop, supplied, memory, counter, scratch, about, full=full)
        return Model(_followed(previous, folder), keep=temporary)


def refit(version: Version, knowledge: Knowledge, records: Mapping[str, pl.DataFrame] | None = None) -> Model:
    """New lists from a version's own data, with this supplied knowledge. `records` are more tables to keep in it."""
    shop, memory, about = stored_data(version), Memory(version), version.json("about")
    with workspace(memory.settings.behaviour) as (engine, scratch):
        _publish(version.folder, version, shop, knowledge, memory, engine, scratch, about, records, only_after=version)
    return Model(_followed(version, version.folder))


def amend(version: Version, graphs: Graphs | None = None) -> Model:
    """New lists that follow the merchant's corrections. Only those that they touch are built again.

    Whoever amends often can keep the `graphs` of `count_history`.
    """
    if version.format != FORMAT:
        return refit(version, stored_knowledge(version))
    shop, memory, about = stored_data(version), Memory(version), version.json("about")
    knowledge, mark = stored_knowledge(version), {Path(AMENDMENT).stem: pl.DataFrame({"of": [version.id]})}
    with workspace(memory.settings.behaviour) as (engine, scratch):
        _publish(
            version.folder,
            version,
            shop,
            knowledge,
            memory,
            engine,
            scratch,
            about,
            mark,
            version,
            amending=True,
            graphs=graphs,
        )
    return Model(open_version(version.folder))


def count_history(version: Version) -> Graphs:
    shop, config = stored_data(version), Memory(version).settings
    with workspace(config.behaviour) as (engine, scratch):
        tokens = tokenise(shop.catalog.products["title"])
        return stages.make_counter(shop, tokens, config, engine, scratch).count(shop.history)


def _followed(before: Version | None, folder: Path) -> Version:
    """The version in use, once the merchant's corrections have followed the kinds that it calls something else."""
    version = open_version(folder)
    return amend(version).version if before and follow_kinds(before, version) else version


def _publish(
    folder: Path, previous: Version | None, shop: Shop, knowledge: Knowledge, memory: Memory, engine: Engine,
    scratch: Path, about: dict[str, Any], records: Mapping[str, pl.DataFrame] | None = None,
    only_after: Version | None = None, amending: bool = False, full: bool = False, graphs: Graphs | None = None,
) -> None:  # fmt: skip
    config, knowledge = memory.settings, replace(knowledge, corrections=CorrectionLog(folder).table())
    made = make_lists(folder, previous, shop, knowledge, config, engine, scratch, full=full, counted=graphs)
    account, wording = [*about.get("input_account", []), *made.account], made.understood.wording
    amended = previous if amending else None
    # An amendment keeps all that other commands added to the version, unless a language model had ordered its lists.
    with stage("Saving"), new_version(folder, None if amended and amended.has("ranker_lists") else amended) as draft:
        if only_after and current_id(folder) != only_after.id:
            raise ModelError(f"{folder}: the model changed while this command ran, so nothing was saved. Run it again.")
        if previous and any(rule.groups for rule in State(folder).rules()):
            Model(previous).rules.remember_members()
        account += carry_over(previous, draft, taught=bool(len(knowledge.of_source("teacher").products)))
        account += [] if amended and not amended.has("ranker_lists") else left_behind(previous)
        written = {"language": wording.language, "pinned_reason": wording.templates.get(PINNED, "")}
        draft.write_json("about", about | written | {"account": account, "config": config.model_dump(mode="json")})
        write_shop(draft, shop)
        memory.write(draft, shop)
        write_supplied(draft, knowledge)
        write_footing(draft, made.scorer, made.drift)
        for name, table in (records or {}).items():
            draft.write_table(name, table)
        together(
            lambda: [*map(draft.write_table, stages.TABLES, made.lists)],
            lambda: write_saved(draft, made.understood, made.scorer, made.ranker, made.verdicts),
        )


def _several(sources: Sources) -> list[Source]:
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]  # type: ignore[list-item]


def _files(sources: Sequence[Source | None]) -> list[Folder]:
    return [source for source in sources if isinstance(source, str | PathLike)]
