"""Shops that export and import by each platform's documented rules, written apart from eccr's readers and writers."""

import csv
import re
from itertools import groupby
from operator import itemgetter

import polars as pl

import eccr
from eccr.lists.schema import LISTS
from eccr.store.versions import new_version

TITLES = ["Ridge Tent", "Steel Pegs", "Rubber Mallet", "Storm Lamp", "Foam Mat", "Camp Stove", "Head Torch", "Tin Mug"]


def write_rows(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        headers = list(dict.fromkeys(name for row in rows for name in row))
        writer = csv.DictWriter(file, headers, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def fit_with_lists(catalog, folder, lists, config=None):
    """A real fit, whose lists are then set to `lists`: item ids by item id, best first."""
    version = eccr.fit(catalog, config=config, model=folder).version
    ids = version.table("products")["item_id"].to_list()
    rows = [
        dict.fromkeys(LISTS)
        | {"list": ids.index(anchor), "other": ids.index(other), "score": 1 / rank, "reason": f"Why {other}."}
        | {"basis": "bought_together" if rank == 1 else "catalog"}
        for anchor in sorted(lists, key=ids.index)
        for rank, other in enumerate(lists[anchor], 1)
    ]
    with new_version(folder, base=version) as draft:
        draft.write_table("lists", pl.DataFrame(rows, schema=LISTS))
    return eccr.load(folder)


class Shop:
    """`titles` and each slot's `links` are by SKU, which is also the handle or the feed's id."""

    ending = ".csv"

    def __init__(self, folder, titles=None):
        self.folder = folder
        self.titles = titles or {title.split()[1].lower(): title for title in TITLES}
        self.links = {"page": {}, "cart": {}}
        self.out = folder / f"import{self.ending}"

    def shown(self, slot, sku):
        return self.links[slot].get(sku, [])

    def export(self):
        rows = [row for sku in self.titles for row in self.rows(sku)]
        return write_rows(self.folder / f"catalog{self.ending}", rows, "," if self.ending == ".csv" else "\t")

    def fit(self, **lists):
        self.model = fit_with_lists(self.export(), self.folder / "model", lists)
        return self

    def write(self, **options):
        return "\n".join(self.model.export(self.out, format=self.format, **options))

    def import_(self):
        for row in read_rows(self.out):
            self.update(row)

    def cycle(self, **lists):
        said = self.fit(**lists).write()
        self.import_()
        return said

    def known(self, skus):
        assert set(skus) <= set(self.titles), "the import would create a product"
        return list(skus)


class Shopify(Shop):
    """`cells` are more cells of a product's rows, and `variants` its options' values, where it has options."""

    format = "shopify"
    slots = (
        ("page", "shopify--discovery--product_recommendation.complementary_products"),
        ("cart", "eccr.cart_products"),
    )

    def __init__(self, *given):
        super().__init__(*given)
        self.status, self.variants, self.cells = {}, {}, {}
        self.defined = {"eccr.links": {}, "eccr.cart_links": {}}  # other metafields are neither imported nor exported

    def options(self, sku):
        return self.variants.get(sku, [{"Title": "Default Title"}])

    def rows(self, sku):
        fields = {name: "; ".join(self.shown(slot, sku)) for slot, name in self.slots}
        fields |= {name: values.get(sku, "") for name, values in self.defined.items()}
        first = {"Title": self.titles[sku], "Status": self.status.get(sku, "active")}
        first |= {f"Option{n} Name": name for n, name in enumerate(self.options(sku)[0], 1)}
        first |= {f"Dazu (product.metafields.{name})": cell for name, cell in fields.items()}
        stock = {"Variant Price": 5, "Variant Inventory Tracker": "shopify", "Variant Inventory Qty": 3}
        for at, chosen in enumerate(self.options(sku)):
            values = {f"Option{n} Value": value for n, value in enumerate(chosen.values(), 1)}
            yield {"Handle": sku} | ({} if at else first) | values | stock | self.cells.get(sku, {})

    def import_(self):
        for handle, rows in groupby(read_rows(self.out), itemgetter("Handle")):
            first, *_ = rows = list(rows)
            assert first.get("Option1 Name"), "Product options input is required when updating variants"
            self.known([handle])
            self.titles[handle], self.status[handle] = first["Title"], first.get("Status") or "active"
            named = {n: first[f"Option{n} Name"] for n in (1, 2, 3) if first.get(f"Option{n} Name")}
            self.variants[handle] = [{name: row[f"Option{n} Value"] for n, name in named.items()} for row in rows]
            fields = {header.partition("metafields.")[2][:-1]: cell for header, cell in first.items()}
            for slot, name in self.slots:
                if name in fields:
                    self.links[slot][handle] = self.known(fields[name].split("; ") if fields[name] else [])
            for name in self.defined.keys() & fields.keys():
                self.defined[name][handle] = fields[name]


class WooCommerce(Shop):
    """`skus` holds those that are not the product's key here. `meta` is by key, then by product."""

    format = "woocommerce"
    columns = (("page", "Upsells"), ("cart", "Cross-sells"))
    with_ids = with_meta = True

    def __init__(self, *given):
        super().__init__(*given)
        self.skus, self.meta, self.trash = {}, {}, set()

    def number(self, key):
        return str(100 + list(self.titles).index(key))

    def sku(self, key):
        return self.skus.get(key, key)

    def rows(self, key):
        row = {"ID": self.number(key)} if self.with_ids else {}
        row |= {"Type": "simple", "SKU": self.sku(key), "Name": self.titles[key], "Published": "1"}
        for slot, name in self.columns:
            names = (self.sku(other) or f"id:{self.number(other)}" for other in self.shown(slot, key))
            row[name] = ", ".join(other.replace(",", "\\,") for other in names)
        row |= {f"Meta: {name}": values.get(key, "") for name, values in self.meta.items() if self.with_meta}
        if key not in self.trash:
            yield {name: "'" + cell if cell[:1] in tuple("=+-@") else cell for name, cell in row.items()}

    def find(self, name):
        """None where the importer would make a placeholder, and so lose the link."""
        if not re.fullmatch(r"id:\d+", name):
            return next((key for key in self.titles if self.sku(key) == name and key not in self.trash), None)
        by_number = {self.number(key): key for key in self.titles}
        return (by_number | {number: key for key, number in self.meta.get("_original_id", {}).items()})[name[3:]]

    def import_(self):
        for file in sorted(self.folder.glob("import.part*.csv")):
            for row in read_rows(file):
                self.update(row)
        super().import_()

    def update(self, row):
        row = {name: re.sub(r"^'(?=[=+\-@])", "", cell) for name, cell in row.items()}
        (key,) = self.known([self.find(f"id:{row['ID']}" if row.get("ID") else row["SKU"])])
        self.skus[key] = row.get("SKU", self.sku(key))
        for slot, name in self.columns:
            if name in row:
                parts = [part.strip().replace("\\,", ",") for part in re.split(r"(?<!\\),", row[name]) if part]
                self.links[slot][key] = self.known(list(map(self.find, parts)))
        for header in (header for header in row if header.startswith("Meta: ")):
            self.meta.setdefault(header.removeprefix("Meta: "), {})[key] = row[header]


class Magento(Shop):
    format = "magento"
    columns = (("page", "related"), ("cart", "crosssell"))

    def rows(self, sku):
        row = {"sku": sku, "product_type": "simple", "name": self.titles[sku], "product_online": 1}
        for slot, name in self.columns:  # in no useful order, as the positions tell it
            row[f"{name}_skus"] = ",".join(reversed(self.shown(slot, sku)))
            row[f"{name}_position"] = ",".join(map(str, range(len(self.shown(slot, sku)), 0, -1)))
        yield row

    def update(self, row):
        (sku,) = self.known([row["sku"]])
        for slot, name in self.columns:
            if row.get(f"{name}_skus"):
                positions = map(int, row[f"{name}_position"].split(","))
                given = self.known([s for _, s in sorted(zip(positions, row[f"{name}_skus"].split(","), strict=True))])
                self.links[slot][sku] = list(dict.fromkeys(given + self.shown(slot, sku)))


class Google(Shop):
    format, ending = "google", ".tsv"

    def rows(self, sku):
        related = ",".join(f"accessory:id:{other}" for other in self.shown("page", sku))
        yield {"id": sku, "title": self.titles[sku], "image_link": "", "related_product": related}

    def update(self, row):
        links = [link.split(":") for link in row["related_product"].split(",") if link]
        assert all(relation in ("accessory", "often_bought_with") and by == "id" for relation, by, _ in links)
        self.links["page"][self.known([row["id"]])[0]] = self.known([other for *_, other in links])
