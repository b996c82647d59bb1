"""All that a saved model believes, in the one shape of knowledge."""

import polars as pl

from eccr.catalog.audiences import audience_names
from eccr.knowledge.tables import NOT_A_PRODUCT, PAIRS, PRODUCTS, RELATIONS, Knowledge
from eccr.lists.saved import Saved
from eccr.store.shops import stored_knowledge
from eccr.store.versions import Version


def all_relations(saved: Saved) -> pl.DataFrame:
    """Rows of `RELATIONS` between the shop's kinds: the stated ones, and then those that its orders show."""
    relations = saved.profiles.relations
    others = relations.names.select(other_kind="kind", other_number="number")
    learnt = saved.learnt_relations.join(relations.names, on="number", maintain_order="left")
    learnt = learnt.join(others, on="other_number", maintain_order="left").with_columns(source=pl.lit("orders"))
    rows = pl.concat([relations.numbered, learnt], how="diagonal").select(*RELATIONS)
    return rows.unique(["kind", "other_kind"], keep="first", maintain_order=True).sort("kind", maintain_order=True)


def _fits(saved: Saved) -> pl.DataFrame:
    """Each `item`'s binding fits as text."""
    profiles = saved.profiles
    rows = profiles.fits.table.filter(pl.col("list") < len(profiles.kinds), pl.col("attribute") != "audience")
    rows = rows.drop_nulls("dimension").select(item="list", entry=pl.format("{}:{}", "attribute", "shown"))
    groups = [
        (item, f"audience:{name}")
        for item, bits in enumerate(profiles.products["audience"])
        for name in audience_names(bits)
    ]
    entries = pl.concat([rows, pl.DataFrame(groups, rows.schema, orient="row")])
    return entries.group_by("item").agg(fits=pl.col("entry").unique(maintain_order=True).str.join(";"))


def beliefs(version: Version) -> Knowledge:
    saved, supplied = Saved(version), stored_knowledge(version)
    profiles, ids = saved.profiles, version.table("products", ["item_id"])["item_id"]
    ranges = profiles.matches.table.filter(pl.col("attribute").is_in(["range", "name"]), pl.col("weight") > 0)
    ranges = ranges.sort("weight", "value").group_by("item").agg(range=pl.col("shown").last())
    rows = profiles.products.with_columns(ids, item=pl.row_index().cast(pl.Int32))
    for more in (_fits(saved), ranges):
        rows = rows.join(more, on="item", how="left", maintain_order="left")
    # Supplied rows are written back as they were given, so that none of our guesses comes to bear their source.
    given = supplied.by_product(ids)
    spoke = supplied.products.group_by("item_id").agg(by=pl.col("source").min())  # "merchant" before "teacher"
    told = given.join(spoke, on="item_id", how="left", maintain_order="left")["by"]
    own = {
        "kind": pl.when("is_product").then("kind_name").otherwise(pl.lit(NOT_A_PRODUCT)),
        "fits": pl.col("fits"),
        "set": pl.coalesce("set", "range"),
        "restricted": pl.col("restricted"),
    }
    cells = {name: pl.when(told.is_not_null()).then(given[name]).otherwise(guess) for name, guess in own.items()}
    products = rows.with_columns(**cells, source=pl.coalesce(told, "source")).select(*PRODUCTS)

    relations = all_relations(saved)
    relations = relations.with_columns(purpose=saved.wording.purposes(relations["other_kind"]))
    # A supplied list may name kinds that the shop has run out of, or none at all.
    stated = supplied.latest_relations()
    relations = (
        relations.with_columns(why=pl.coalesce("why", "purpose")).select(*RELATIONS).join(stated, on="kind", how="anti")
    )
    relations = pl.concat([stated, relations]).sort("kind", maintain_order=True)
    return Knowledge(products, relations.with_columns(pl.col("same_set").fill_null(False)), supplied.pairs.cast(PAIRS))
