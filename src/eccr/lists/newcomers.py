"""A list for a product that the model has never seen, by the saved profiler and ranker."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
import scipy.sparse as sp

from eccr import sparse
from eccr.catalog.profiler import profile_newcomer, stored_students
from eccr.catalog.words import tokenise
from eccr.config import Config
from eccr.inputs.assemble import unescaped
from eccr.inputs.headers import snake_case
from eccr.inputs.shop import ATTRIBUTES, PRODUCTS, Catalog
from eccr.lists.building import for_selection
from eccr.lists.facts import Describer
from eccr.lists.saved import Saved
from eccr.lists.scoring import Scorer
from eccr.lists.selection import shortlist
from eccr.ranking.index import ProductIndex
from eccr.ranking.signals import sold_lookalikes
from eccr.ranking.titles import stand_ins, title_terms
from eccr.ranking.walks import Anchors, Paths
from eccr.store.shops import stored_knowledge


def _catalog_of(title: str, attributes: Mapping[str, str]) -> Catalog:
    texts = unescaped(pl.Series(list(attributes.values()), dtype=pl.String))
    cells = dict(zip(map(snake_case, attributes), texts, strict=True))
    own = {name: cells.pop(name, None) for name in ("product_type", "description")}
    product = pl.DataFrame([{"item_id": "", "title": title, "categories": [], "tags": []} | own], PRODUCTS)
    rows = [(0, None, name, value) for name, value in cells.items()]
    return Catalog(product, attributes=pl.DataFrame(rows, ATTRIBUTES, orient="row"))


class Newcomers:
    def __init__(self, saved: Saved) -> None:
        version, self._saved = saved.version, saved
        self._config, self._knowledge = (
            Config.model_validate(version.json("about")["config"]),
            stored_knowledge(version),
        )
        products = version.table("products", ["title", "product_type", "categories", "tags", "available"])
        known, _, _, signals = saved.reading
        self._students, self._about = stored_students(products, known), for_selection(products)
        self._index = ProductIndex(replace(known, fits=known.fits.of_products), signals)  # numbered as for a newcomer

    def list_for(self, title: str, attributes: Mapping[str, str]) -> pl.DataFrame:
        known, profiler, titles, signals = self._saved.reading
        newcomer, size, settings = _catalog_of(title, attributes), len(known.kinds), self._config.lists
        profiles = profile_newcomer(newcomer, profiler, self._students, known, self._knowledge, self._config)
        lists = np.array([size], np.int32)
        held = titles.holding(title_terms(tokenise(newcomer.products["title"]), profiles, size))
        vector = titles.weighted(held)
        # Anyone may ask, and a list borrowed from a draft would give it away.
        near = sparse.scale_columns(stand_ins(titles, vector, lists, profiles), known.products["sellable"].to_numpy())
        lookalikes = sold_lookalikes(near, signals.company)
        anchors = Anchors(lists, sparse.empty(1, size), lookalikes, signals.weighted(held))
        paths = Paths(profiles, self._index, sparse.empty(size, size))
        scorer = Scorer(paths, sp.vstack([titles.vectors, vector], format="csr"), sparse.empty(size + 1, size), None)
        scored = scorer.scored(anchors, self._saved.ranker, settings)
        scored = scored.hstack(self._about[scored["other"]]).with_columns(held=False)
        rows = shortlist(scored, settings.depth, settings.variety)
        return Describer(profiles, signals.kind_rates.learnt, self._saved.wording).with_facts(rows)
