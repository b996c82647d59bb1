"""What a plain table says of whether a product is on sale: a status, or flags such as `published` and `deleted`."""

import polars as pl

from eccr.inputs.tables import Table
from eccr.inputs.values import MISSING, YES, is_one_of, plain, word

_STATUSES = (
    "status", "product_status", "item_status", "post_status", "listing_status", "publish_status", "publication_status",
    "state", "lifecycle", "lifecycle_status", "visibility", "statut", "estado", "stato",
)  # fmt: skip
_FLAGS_ON = (
    "active", "published", "enabled", "visible", "is_live", "online", "public", "listed", "sellable", "saleable",
    "salable", "for_sale", "aktiv", "veröffentlicht", "actif", "publié", "activo", "publicado", "attivo", "ativo",
    "actief",
)  # fmt: skip
_FLAGS_OFF = (
    "draft",
    "inactive",
    "unpublished",
    "disabled",
    "hidden",
    "private",
    "archived",
    "discontinued",
    "deleted",
)
_FILLED_OFF = ("archived_at", "discontinued_at", "deleted_at", "post_password")

_NO = "0+|false|f|no|n|off|nein|non|nee|não|falsch|faux|falso"
_WITHDRAWN = (
    "(auto)?draft.*|inactive|deactivated|disabled|archived?|discontinued.*|deleted|removed|trash(ed)?|hidden|private"
    "|un(published|listed|released)|not(active|published|listed|visible.*|forsale)|delisted|offline|retired|obsolete"
    "|recalled|withdrawn|suspended|blocked|embargo(ed)?|pending.*|scheduled|future|comingsoon|eol|endoflife"
    "|entwurf|inaktiv|deaktiviert|archiviert|brouillon|inactif|archivé|borrador|inactivo|archivado|descatalogado"
    "|bozza|inattivo|archiviato|rascunho|inativo|arquivado|concept|inactief|gearchiveerd"
)
_LIVE = "active|publish(ed)?|live|enabled|online|aktiv|actif|publié|activo|publicado|attivo|ativo|actief"
_SOLD_OUT = "outofstock|soldout|(un|not)available"
_STILL_SOLD = f"1|{YES}|{_LIVE}|{_SOLD_OUT}|new|(on|for)?sale|clearance|featured|bestseller|limited|visible|public"


def sellable(table: Table, cells: pl.DataFrame, *stock: str) -> pl.Series:
    """False where any such column says no. The `stock` columns may say "discontinued" too."""
    if table.settings.catalog.get("status") == "":
        return pl.repeat(True, len(cells), eager=True).alias("sellable")

    def said(*names: str) -> list[pl.Expr]:
        return [_word(cells[header]) for header in _headers(table, *names)]

    def flags(names: tuple[str, ...]) -> list[pl.Expr]:
        return said(*names, *(f"is_{name}" for name in names))

    withheld = [
        *(_withdrawn(status) for status in _statuses(table, cells)),
        *(is_one_of(flag, f"{_NO}|{_WITHDRAWN}") for flag in flags(_FLAGS_ON)),
        *(is_one_of(flag, f"10?|{YES}|{_WITHDRAWN}") for flag in flags(_FLAGS_OFF)),
        *(~is_one_of(filled, _NO) for filled in said(*_FILLED_OFF)),
        *(is_one_of(state, _WITHDRAWN) for state in said(*stock)),
    ]
    return _any(withheld, len(cells)).not_().alias("sellable")


def sold_out(table: Table, cells: pl.DataFrame) -> pl.Series:
    """True where a status tells of the stock instead."""
    return _any([is_one_of(status, _SOLD_OUT) for status in _statuses(table, cells)], len(cells))


def _statuses(table: Table, cells: pl.DataFrame) -> list[pl.Expr]:
    named = table.settings.catalog.get("status")
    return [_word(cells[header]) for header in _headers(table, *(_STATUSES if named is None else [named]))]


def _withdrawn(status: pl.Expr) -> pl.Expr:
    # Where some products are "active", a word of the shop's own, such as "phase 2", is some other stage of life.
    other_stage = is_one_of(status, _LIVE).any() & ~is_one_of(status, f"{_STILL_SOLD}|({_LIVE}).*")
    return is_one_of(status, f"{_NO}|{_WITHDRAWN}") | other_stage


def _headers(table: Table, *names: str) -> set[str]:
    return set(filter(None, map(table.find, filter(None, names))))


def _word(cells: pl.Series) -> pl.Expr:
    return pl.when(~plain(pl.lit(cells)).is_in(MISSING)).then(word(pl.lit(cells)))


def _any(conditions: list[pl.Expr], rows: int) -> pl.Series:
    return pl.select(pl.any_horizontal(pl.repeat(False, rows), *conditions).fill_null(False)).to_series()
