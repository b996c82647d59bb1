"""All that a model believes about its goods, as the folder that `fit --knowledge` reads."""

from pathlib import Path

import polars as pl

from eccr.errors import ConfigError
from eccr.exports import replacing
from eccr.exports.table import without_formulas
from eccr.inputs.wording import count
from eccr.knowledge.folder import FILES, SENTENCES, checks, read_knowledge
from eccr.knowledge.templates import po_text
from eccr.lists.beliefs import beliefs
from eccr.lists.saved import Saved
from eccr.store.shops import stored_knowledge
from eccr.store.versions import Version


def _has_new_edits(out: Path, version: Version) -> bool:
    if not any((out / file).exists() for file in (*FILES.values(), SENTENCES)):
        return False
    there, kept = (known.of_source("merchant").tables() for known in (read_knowledge(out), stored_knowledge(version)))
    return any(
        len(there[name].join(kept[name], on=there[name].columns, how="anti", nulls_equal=True)) for name in there
    )


def write_knowledge(version: Version, out: Path) -> list[str]:
    """Returns a line that says what was written."""
    if _has_new_edits(out, version):
        raise ConfigError(f"{out}: holds edits that the model lacks. Fit with --knowledge first, or write elsewhere.")
    known = beliefs(version)
    titles = version.table("products", ["item_id", "title"])
    for name in FILES:
        table = known.tables()[name].with_columns(checks(name, known.tables()[name]))
        if name == "products":
            table = titles.join(table, on="item_id", how="right", maintain_order="right")
            table = table.select("item_id", pl.exclude("item_id")).with_columns(pl.col("sureness").round(2))
        texts = [column for column, dtype in table.schema.items() if dtype == pl.String]
        yes_or_no = pl.col(pl.Boolean).replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
        with replacing(out / FILES[name]) as aside, aside.open("wb") as file:
            table.with_columns(without_formulas(*texts), yes_or_no).write_csv(file, include_bom=True)
    wording = Saved(version).wording
    with replacing(out / SENTENCES) as aside:
        aside.write_text(po_text(wording.language, wording.templates), "utf-8")
    relations = count(known.relations["other_kind"].count(), "relation")
    return [f"Wrote {count(len(known.products), 'product')} and {relations} to {out}."]
