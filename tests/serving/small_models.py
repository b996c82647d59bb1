"""Versions written straight through the store, for tests that choose every row."""

import resource
import time
from contextlib import contextmanager

import polars as pl

from eccr.inputs.shop import ATTRIBUTES, PRODUCTS, VARIANTS
from eccr.lists.schema import LISTS
from eccr.store.versions import new_version


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def full_disk(room=100):
    """Writes fail beyond `room` bytes of a file."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def _frame(rows, schema, **defaults):
    return pl.DataFrame([dict.fromkeys(schema) | defaults | row for row in rows], schema=schema)


def write_model(folder, products, lists, variants=(), new_lists=None):
    """`lists` maps list numbers to their rows, best first: product numbers, or dicts of LISTS columns."""

    def rows(by_list):
        for number in sorted(by_list):
            for place, row in enumerate(by_list[number]):
                row = row if isinstance(row, dict) else {"other": row}
                yield {"list": number, "score": 0.9 / (place + 1), "reason": f"Für {number}→{row['other']}."} | row

    products = [{"title": f"Title of {product['item_id']}"} | product for product in products]
    profiles = pl.Schema({"kind": pl.Int32, "kind_name": pl.String, "is_product": pl.Boolean, "sales": pl.Int32})
    with new_version(folder) as draft:
        draft.write_table("products", _frame(products, PRODUCTS, available=True, sellable=True))
        draft.write_table("profiles", _frame(products, profiles, is_product=True, sales=0))
        draft.write_table("attributes", ATTRIBUTES.to_frame())
        draft.write_table("variants", _frame(variants, VARIANTS, available=True))
        numbers = [variant.get("list", variant["item"]) for variant in variants]
        draft.write_table("variant_lists", pl.DataFrame({"list": numbers}, schema={"list": pl.Int32}))
        draft.write_table("lists", _frame(rows(lists), LISTS, basis="catalog"))
        draft.write_table("new_lists", _frame(rows(new_lists or {}), LISTS, basis="catalog"))
        draft.write_json(
            "about", {"account": ["Written by a test."], "fictional": True, "catalog_read_at": time.time()}
        )
    return folder


def write_camp_shop(folder):
    """Eight products; the tent has two variants, and the large one has a list of its own."""
    products = [
        {"item_id": "0017", "title": "Tent Pegs", "kind_name": "peg", "price": 5.0, "sales": 9},
        {"item_id": "17", "title": "=SUM(A1) [bold]Mallet[/bold] \x1b[31m", "kind_name": "mallet", "price": 12.0},
        {"item_id": "Lamp", "title": "Storm Lamp", "kind_name": "lamp", "product_type": "Lighting", "price": 59.97},
        {"item_id": "MAT", "title": "Foam Mat", "kind_name": "mat", "price": 30.0, "available": False},
        {"item_id": "mat", "title": "Air Mat", "kind_name": "mat"},
        {"item_id": "stove", "title": "Camp Stove", "kind_name": "stove", "price": 80.0},
        {"item_id": "tent", "title": "Ridge Tent", "kind_name": "tent", "price": 19.99, "sales": 20},
        {"item_id": "torch", "title": "Head Torch", "kind_name": "torch", "product_type": "Lighting", "price": 15.0},
    ]
    variants = [
        {"item": 6, "variant_id": "tent-s", "title": "Ridge Tent, Small"},
        {"item": 6, "variant_id": "tent-l", "title": "Ridge Tent, Large", "price": 100.0},
        {"item": 5, "variant_id": "stove-gas", "list": 9},
    ]
    pegs = {"other": 0, "basis": "bought_together", "orders": 7, "match_on": "brand", "match_value": "Fell"}
    lists = {0: [6, 1], 5: [2, 7], 6: [pegs, 3, {"other": 1, "via": 5}, 2, 4, 5, 7], 9: [7]}
    return write_model(folder, products, lists, variants, new_lists={6: [1, 2]})
