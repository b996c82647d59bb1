"""Reads a shop from text or tables, and gives its history back under the shop's own ids."""

from itertools import count

import polars as pl

from eccr.config import BehaviourSettings
from eccr.engines import DuckDB
from eccr.inputs.read import read_shop
from eccr.inputs.settings import InputSettings

CATALOG = "item_id,title\nmug,Mug\ntea,Tea\npot,Pot\nlid,Lid\n"


def parquet(path):
    return pl.read_parquet(path / "*.parquet" if path.is_dir() else path).sort(pl.all())


class Read:
    def __init__(self, shop, account):
        self.shop, self.catalog, self.account = shop, shop.catalog, "\n".join(account)
        self.ids = shop.catalog.products["item_id"].to_list()
        self.titles = dict(shop.catalog.products.select("item_id", "title").rows())
        self.purchases = shop.history.purchases and parquet(shop.history.purchases)
        self.views = shop.history.views and parquet(shop.history.views)

    def _groups(self, rows, by):
        groups = rows.drop_nulls(by).group_by(by).agg("item")["item"].to_list()
        return sorted(sorted(self.ids[item] for item in group) for group in groups)

    @property
    def baskets(self):
        return self._groups(self.purchases, "basket")

    @property
    def sessions(self):
        return self._groups(self.views, "session")

    @property
    def days(self):
        return sorted(set(self.purchases["day"].cast(pl.Date).cast(str)))

    def pairs(self, rows):
        return [(self.ids[item], self.ids[other], *rest) for item, other, *rest in rows.rows()]


class Reader:
    """Text and bytes become files; anything else is passed on as it is."""

    def __init__(self, folder):
        self.folder, self._numbers = folder, count()

    def file(self, content, name="file.csv"):
        if not isinstance(content, str | bytes):
            return content
        path = self.folder / f"{next(self._numbers)}" / name
        path.parent.mkdir()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def __call__(self, catalog=CATALOG, *, compatible=None, config=None, engine=DuckDB, **histories):
        scratch = self.folder / f"scratch{next(self._numbers)}"
        scratch.mkdir()
        lists = {}
        for role in ("orders", "events", "links"):
            given = histories.pop(role, [])
            lists[role] = [self.file(one, f"{role}.csv") for one in (given if isinstance(given, list) else [given])]
        assert not histories
        return Read(
            *read_shop(
                catalog=self.file(catalog, "catalog.csv"),
                compatible=self.file(compatible, "compatible.csv"),
                settings=InputSettings(**config or {}),
                engine=engine(scratch, BehaviourSettings()),
                scratch=scratch,
                **lists,
            )
        )
