"""Everything that a shop gives `fit`, read into one `Shop`, with an account of it."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from eccr.engines import Engine
from eccr.errors import InputError
from eccr.inputs.amazon import is_amazon_metadata, read_amazon_metadata
from eccr.inputs.catalog import read_plain_catalog
from eccr.inputs.choices import FreeLines
from eccr.inputs.columns import Columns, Section, find_columns, open_table
from eccr.inputs.files import find_encoding, first_text, is_text
from eccr.inputs.history import read_history
from eccr.inputs.implied import implied_catalog
from eccr.inputs.lines import Lines
from eccr.inputs.matching import Matcher
from eccr.inputs.pairs import merge_links, read_compatible, read_links
from eccr.inputs.platforms import read_feed, read_platform_catalog
from eccr.inputs.settings import InputSettings
from eccr.inputs.shapes import as_order_lines
from eccr.inputs.shop import COMPATIBLE, COMPATIBLE_IDS, Catalog, History, Shop
from eccr.inputs.tables import EmptyFileError, Source, Table, reading
from eccr.inputs.wording import account, count, examples
from eccr.progress import stage


def read_shop(
    *,
    catalog: Source | None,
    orders: Sequence[Source],
    events: Sequence[Source],
    links: Sequence[Source],
    compatible: Source | None,
    settings: InputSettings,
    engine: Engine,
    scratch: Path,
) -> tuple[Shop, list[str]]:
    """The shop, and lines that say what was read, what was left out and why. Its history is written to `scratch`."""
    if catalog is None and not orders and not events:
        raise InputError("Nothing to read: give a catalog, orders or events.")
    if catalog is None and not links and compatible is None:
        settings = settings.model_copy(update={"least_matched": 0})

    def opened(section: Section, sources: Sequence[Source], at: int) -> Columns:
        label = f"{section} table {at + 1}" if len(sources) > 1 else ""
        return find_columns(open_table(sources[at], section, settings, label), section)

    folder = scratch / "inputs"
    folder.mkdir(parents=True, exist_ok=True)
    products, history, free = None, History(), FreeLines()
    told: list[str] = []
    inside: list[Columns] = []
    if catalog is not None:
        with stage("Reading the catalog"):
            products, told, inside = _read_catalog(catalog, settings)
    with stage("Reading the history"):
        files: list[Lines] = []
        matcher, quiet = Matcher(products) if products else None, []
        for at in range(len(orders)):
            columns = as_order_lines(opened("orders", orders, at), matcher, at)
            files.append(Lines(columns, f"orders_{at}", engine, folder, for_catalog=products is None))
        for at in range(len(events)):
            try:
                columns = opened("events", events, at)
                files.append(Lines(columns, f"events_{at}", engine, folder, for_catalog=products is None))
            except EmptyFileError as error:
                quiet.append(f"{error} It was skipped.")
                if len(quiet) == len(events) and not files:
                    raise
        if matcher is None:
            matcher = Matcher(implied_catalog(files))
            stand_ins = count(len(matcher.catalog.products), "product")
            told = [f"No catalog was given, so the history's {stand_ins} stand in."]
        told += quiet + [
            line for lines in files for line in _encoding(lines.table, None if products else matcher.catalog)
        ]
        if files:
            history, free, lines = read_history(files, matcher, engine, folder)
            told += lines
        pairs = inside + [opened("links", links, at) for at in range(len(links))]
        linked = [read_links(columns, matcher) for columns in pairs]
        told += [line for _, lines in linked for line in lines]
        verdicts, awaited = COMPATIBLE.to_frame(), COMPATIBLE_IDS.to_frame()
        if compatible is not None:
            verdicts, awaited, lines = read_compatible(opened("compatible", [compatible], 0), matcher)
            told += lines
    history = replace(history, links=merge_links([found for found, _ in linked]))
    return free.applied_to(Shop(matcher.catalog, history, verdicts, awaited=awaited)), told


def _read_catalog(source: Source, settings: InputSettings) -> tuple[Catalog, list[str], list[Columns]]:
    """The catalog, its lines of the account, and the links that came inside it."""
    start, links = "", []
    if isinstance(source, str | PathLike) and Path(source).is_file():
        path = Path(source)
        with reading(str(path)):
            start = first_text(path, settings.encoding or find_encoding(path)) if is_text(path) else ""
            if is_amazon_metadata(start):
                source, inside = read_amazon_metadata(path)
                settings = settings.model_copy(update={"least_matched": 0})
                links = [find_columns(open_table(inside, "links", settings, str(path)), "links")] * bool(len(inside))
            elif start.startswith("<"):
                catalog = read_feed(path, settings)
                return catalog, account(str(path), _contents(catalog), []), links
    table = open_table(source, "catalog", settings, str(path) if start else "")
    on_platform = read_platform_catalog(table, settings)
    catalog, left_out = (on_platform, []) if on_platform else read_plain_catalog(table)
    return catalog, account(table.name, _contents(catalog), left_out) + _encoding(table, catalog), links


def _encoding(table: Table, catalog: Catalog | None) -> list[str]:
    """An encoding is a guess, which a person can check by one of the titles that came from the file."""
    if table.encoding == "utf-8":
        return []
    titles = [title for title in catalog.products["title"] if not title.isascii()] if catalog else []
    shown = f", which gives {examples(titles, 1)}" if titles else ""
    return [f"{Path(table.name).name} was read as {table.encoding}{shown}. If that is wrong, set inputs.encoding."]


def _contents(catalog: Catalog) -> str:
    products = catalog.products
    read = count(len(products), "product")
    if len(catalog.variants):
        read += f" with {count(len(catalog.variants), 'variant')}"
    if catalog.platform != "plain":
        read += f" in the {catalog.platform} format"
    withheld = {
        "out of stock": (products["sellable"] & ~products["available"]).sum(),
        "not for sale (drafts, archived or gift cards)": (~products["sellable"]).sum(),
    }
    return read + "".join(f"; {number:,} {reason}" for reason, number in withheld.items() if number)
