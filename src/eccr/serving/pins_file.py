"""Pins from a file."""

from eccr.errors import InputError
from eccr.inputs.tables import Source, read_table

_ITEMS = ("item_id", "item", "product_id", "sku", "handle")
_OTHERS = ("other_id", "other", "recommended_id", "pinned_id")


def read_pins(source: Source) -> list[tuple[str, str]]:
    """Each anchor's id with the id to pin to it, in the file's order."""
    table = read_table(source, "the table of pins", known=(*_ITEMS, *_OTHERS))
    item, other = table.find(*_ITEMS), table.find(*_OTHERS)
    if not item or not other:
        raise InputError(f"{table.name}: needs one of the columns {', '.join(_OTHERS if item else _ITEMS)}.")
    rows = table.frame([item, other])
    if rows.is_empty() or len(rows.drop_nulls()) < len(rows):
        raise InputError(f"{table.name}: needs at least one row, and both ids in every row.")
    return rows.unique(maintain_order=True).rows()
