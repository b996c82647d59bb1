"""A list for a product that the model has never seen, from the lists of the products most like it."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.models import Lexicon
from eccr.catalog.newcomer import profile_beside
from eccr.catalog.profiles import Profiles
from eccr.catalog.words import incidence, rarity, terms, tf_idf, tokenise
from eccr.config import Config
from eccr.lists.facts import with_facts
from eccr.lists.schema import LISTS
from eccr.lists.selection import shortlist
from eccr.ranking.neighbours import nearest, postings
from eccr.sparse import Matrix
from eccr.store.versions import Version

_LOOKALIKES = 100


class Newcomers:
    def __init__(self, version: Version, profiles: Profiles, kind_sources: Matrix) -> None:
        self._version, self._profiles, self._kind_sources = version, profiles, kind_sources
        self._config = Config.model_validate(version.json("about")["config"])
        self._lexicon = Lexicon(**version.json("lexicon"))
        self._products = version.table("products", ["item_id", "title", "product_type", "categories", "tags"])
        held, self._terms = incidence(terms(tokenise(self._products["title"])), len(self._products), least=1)
        self._rarity, self._vectors = rarity(held), tf_idf(held)
        self._postings = postings(self._vectors)

    def list_for(self, title: str, attributes: Mapping[str, str]) -> pl.DataFrame:
        asked = terms(tokenise(pl.Series([title])))["term"]
        words = self._terms.is_in(asked.implode()).arg_true()
        query = sparse.matrix(np.zeros(len(words)), words, self._rarity[words], (1, len(self._terms)))
        # Words that the catalog lacks make every title farther.
        query = sparse.unit_rows(query, slack=1e-12 + (len(asked) - len(words)) * self._rarity.max(initial=0) ** 2)
        found = nearest(query, self._vectors, self._postings, _LOOKALIKES, skip_self=False)
        near = pl.DataFrame({"list": sparse.ints(found.indices), "likeness": found.data})
        newcomer = profile_beside(title, attributes, self._products, self._profiles, near, self._lexicon, self._config)
        # The lists of its own kind are the ones to borrow, however far their titles are.
        kind = newcomer.product["kind"].item()
        kin = self._profiles.products.with_row_index("list").filter(pl.col("kind") == kind, kind >= 0)
        near = pl.concat(
            [
                near,
                kin.top_k(20, by=["sales", "list"]).select(
                    pl.col("list").cast(pl.Int32), likeness=pl.lit(0.1, pl.Float32)
                ),
            ]
        )
        near = near.unique("list", keep="first")
        near = near.filter(pl.lit(pl.Series(self._profiles.kinds[near["list"]])) == kind)
        borrowed = self._version.scan("lists").filter(pl.col("list").is_in(near["list"].implode())).collect()
        weight = pl.col("likeness") ** 2 / (near["likeness"] ** 2).sum()
        scored = (
            borrowed.join(near, on="list")
            .sort("likeness", "list")
            .group_by("other")
            .agg(
                score=(pl.col("score") * weight).sum(),
                via=pl.col("list").filter(pl.col("orders").is_not_null(), kind >= 0).last(),
            )
        )
        fitting = self._profiles.fits.table.filter(pl.col("list") < len(self._products))
        fitting = fitting.join(newcomer.fits, on=["attribute", "key"], how="semi").select(other=pl.col("list").unique())
        fitting = fitting.top_k(500, by=[self._profiles.products["sales"].gather(fitting["other"]), "other"])
        scored = scored.join(fitting, on="other", how="full", coalesce=True).sort("other")

        items = sparse.ints(scored["other"])
        profiles, anchor = newcomer.among(self._profiles, items), np.full(len(items), len(items), np.int32)
        others = np.arange(len(items), dtype=np.int32)
        fits = profiles.fit(anchor, others) > 0
        doubt = ~fits & profiles.fits.doubtful(anchor, others)
        unknown = pl.lit(None, pl.Int32)
        bonus = pl.Series(0.1 * fits + 0.01 * profiles.match(anchor, others))
        scored = scored.with_columns(
            list=anchor,
            other=others,
            score=(pl.col("score").fill_null(0) + bonus).clip(0, 1),
            orders=unknown,
            via_other=unknown,
            kind=profiles.kinds[others],
            title=self._products["title"].gather(items).str.to_lowercase().rank("dense"),
        ).filter(profiles.recommendable(anchor, others) & ~doubt)
        settings = self._config.lists
        rows = with_facts(shortlist(scored, settings.depth, settings.variety), profiles, self._kind_sources)
        return rows.with_columns(other=pl.Series(items).gather(rows["other"])).drop_nulls("reason").cast(LISTS)
