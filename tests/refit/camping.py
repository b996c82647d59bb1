"""A small shop whose orders pair plainly related goods."""

import polars as pl

PAIRS = [
    ("Tent", "Tent Pegs"),
    ("Teapot", "Tea Strainer"),
    ("Camping Stove", "Gas Canister"),
    ("Sleeping Bag", "Sleeping Mat"),
    ("Tent", "Sleeping Bag"),
    ("Fountain Pen", "Ink Bottle"),
]
NAMES = list(dict.fromkeys(name for pair in PAIRS for name in pair))


def catalog(**columns):
    """The title is the id. A column is one value for all, or some products' values by id."""
    cells = {name: list(map(by.get, NAMES)) if isinstance(by, dict) else by for name, by in columns.items()}
    return pl.DataFrame({"item_id": NAMES, "title": NAMES, "product_type": NAMES} | cells)


def orders(count=90):
    lines = [(order, item) for order in range(count) for item in PAIRS[order % len(PAIRS)]]
    return pl.DataFrame(lines, schema=["order_id", "item_id"], orient="row")


def listed(model, item="Tent"):
    return [entry.item_id for entry in model.recommend(item)]
