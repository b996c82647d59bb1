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
TITLES = list(dict.fromkeys(title for pair in PAIRS for title in pair))


def catalog(**columns):
    """The title is the id. A column is one value for all, or some products' values by title."""
    cells = {name: [by.get(title) for title in TITLES] if isinstance(by, dict) else by for name, by in columns.items()}
    return pl.DataFrame({"item_id": TITLES, "title": TITLES, "product_type": TITLES} | cells)


def orders(count=90):
    lines = [(order, item) for order in range(count) for item in PAIRS[order % len(PAIRS)]]
    return pl.DataFrame(lines, schema=["order_id", "item_id"], orient="row")


def listed(model, item="Tent"):
    return [entry.item_id for entry in model.recommend(item)]
