"""A shop's clean data inside a version, so that later commands need no input files."""

from eccr.config import Config
from eccr.inputs.shop import PARTS, Catalog, History, Shop
from eccr.knowledge.tables import Knowledge
from eccr.store.versions import Draft, Version

_CATALOG = ("products", "variants", "attributes", "listings")


def write_shop(draft: Draft, shop: Shop) -> None:
    for name in _CATALOG:
        draft.write_table(name, getattr(shop.catalog, name))
    draft.write_json("displayed", shop.catalog.displayed)
    draft.write_table("withheld_variants", shop.catalog.withheld_variants.to_frame())
    draft.write_table("compatible", shop.compatible)
    draft.write_table("parts", shop.parts)
    draft.write_table("links", shop.history.links)
    for name, lines in (("purchases", shop.history.purchases), ("views", shop.history.views)):
        if lines is not None:
            draft.add(name, lines)


def stored_shop(version: Version) -> tuple[Shop, Config]:
    """The data and settings that `fit` was given."""
    return stored_data(version), Config.model_validate(version.json("about")["config"])


def stored_data(version: Version) -> Shop:
    about = version.json("about")
    products, variants, attributes, listings = map(version.table, _CATALOG)
    purchases, views = (version.path(name) if version.has(name) else None for name in ("purchases", "views"))
    displayed = tuple(version.json("displayed")) if version.has("displayed") else ()
    ids = {name: version.table(name)["id"] for name in ("unknown_stock", "withheld_variants") if version.has(name)}
    return Shop(
        Catalog(products, variants, attributes, listings, about["platform"], displayed, **ids),
        History(purchases, views, version.table("links")),
        version.table("compatible"),
        version.table("parts") if version.has("parts") else PARTS.to_frame(),
    )


def write_supplied(draft: Draft, knowledge: Knowledge) -> None:
    for name, table in knowledge.tables().items():
        draft.write_table(f"supplied_{name}", table)


def stored_knowledge(version: Version) -> Knowledge:
    """What a teacher or the merchant has supplied."""
    names = [name for name in Knowledge().tables() if version.has(f"supplied_{name}")]
    return Knowledge(**{name: version.table(f"supplied_{name}") for name in names})
