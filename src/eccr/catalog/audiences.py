"""Whom a product is for, and for which animal. Both rule pairs out, and neither is a reason for one."""

from functools import cache

import numpy as np
import polars as pl

from eccr.catalog.kinds import Kinds
from eccr.catalog.words import find_phrases, stems, tokenise
from eccr.inputs.shop import Catalog
from eccr.knowledge import shipped
from eccr.sparse import Ints

_MEN, _WOMEN, _BOYS, _GIRLS, _BABIES, _UNISEX = (1 << place for place in range(6))
_ADULTS, _CHILDREN = _MEN | _WOMEN, _BOYS | _GIRLS | _BABIES
GROUPS = {"men": _MEN, "women": _WOMEN, "boys": _BOYS, "girls": _GIRLS, "kids": _BOYS | _GIRLS, "baby": _CHILDREN}
_BITS = GROUPS | {"unisex": _UNISEX}
_AUDIENCE_COLUMNS = r"gender|audience|geschlecht|^(sex|sexe|sexo|sesso|genre|g[eé]nero|geslacht|department|for_whom)$"
_AGE_COLUMNS = r"age_?group|^age$|altersgruppe"
_ANIMAL_COLUMNS = r"^(animal|pet|species|tierart)(_type)?$"
_UNSAID = pl.DataFrame(schema={"item": pl.Int32, "value": pl.String})


@cache
def _meanings(*lists: str) -> dict[str, str]:
    meanings = {word: value for name in lists for word, value in shipped.meanings(name).items()}
    return dict(zip(stems(meanings), meanings.values(), strict=True))


def _said(tokens: pl.DataFrame, *lists: str) -> pl.DataFrame:
    """The `item` and `value` of each word of some shipped lists in titles."""
    values = _meanings(*lists)
    if (found := find_phrases(tokens, values)).is_empty():
        return _UNSAID
    return found.select(item="row", value=pl.col("phrase").replace_strict(values, return_dtype=pl.String)).unique()


def _said_in(texts: pl.Series, items: pl.Series, *lists: str) -> pl.DataFrame:
    """The same for other texts of these `items`, which often share them."""
    if texts.is_empty() or (said := _said(tokenise(distinct := texts.unique()), *lists)).is_empty():
        return _UNSAID
    said = said.select("value", text=distinct[said["item"]])
    return pl.DataFrame({"item": items, "text": texts}).join(said, on="text").select("item", "value").unique()


def _in_columns(catalog: Catalog, pattern: str, *lists: str) -> pl.DataFrame:
    if catalog.attributes.is_empty():
        return _UNSAID
    cells = catalog.attributes.filter(pl.col("name").str.contains(pattern))
    return _said_in(cells["value"], cells["item"], *lists)


def _bits(said: pl.DataFrame, size: int) -> Ints:
    bits = np.zeros(size, np.int32)
    if len(said):
        named = said["value"].replace_strict(_BITS, default=0, return_dtype=pl.Int32)
        np.bitwise_or.at(bits, said["item"].to_numpy(), named.to_numpy())
    return bits


def _implied(kinds: Kinds, mark: str) -> pl.DataFrame:
    return shipped.mark_values(kinds.general, mark).to_frame("value").with_row_index("item").drop_nulls()


def find_audiences(
    catalog: Catalog, tokens: pl.DataFrame, labels: pl.DataFrame, kinds: Kinds, supplied: pl.DataFrame
) -> Ints:
    """One bit for each group that a product is for, and 0 for anyone. `supplied` has an `item` and a `value`."""
    size = len(catalog.products)
    sized = kinds.marked("audience") | shipped.mark_values(kinds.general, "audience").is_not_null().to_numpy()
    titled = _said(tokens, "audiences")
    titled = titled.filter((pl.col("value") != "baby") | sized[titled["item"]])  # "baby spinach"
    shelves = labels.filter(pl.col("field") != "tag"), labels.filter(field="tag")
    sources = [
        _said_in(supplied["value"].replace("any", "unisex"), supplied["item"], "audiences", "audience_codes"),
        _in_columns(catalog, _AUDIENCE_COLUMNS, "audiences", "audience_codes"),
        titled,
        *(_said_in(part["text"], part["row"], "audiences") for part in shelves),
        _implied(kinds, "audience"),
    ]
    found = np.zeros(size, np.int32)
    for said in sources:
        found = np.where(found > 0, found, _bits(said, size))
    # "Male" in a column is a boy where the title or the age group says that it is for children.
    young = (_bits(titled, size) | _bits(_in_columns(catalog, _AGE_COLUMNS, "audiences"), size)) & _CHILDREN
    young *= _bits(titled, size) & _ADULTS == 0
    found = np.where(found & _UNISEX, found & _CHILDREN, found)
    found = np.where((young > 0) & (found & _CHILDREN == 0), np.where(found > 0, found << 2, young), found)
    return np.where((found == 0) & kinds.table["restricted"].is_not_null().to_numpy(), _ADULTS, found).astype(np.int32)


def audience_names(bits: int) -> list[str]:
    """The broadest groups that together make up an audience."""
    held = {name: group for name, group in GROUPS.items() if group & bits == group}
    return [name for name, group in held.items() if not any(group | wider == wider != group for wider in held.values())]


def audience_values(audiences: Ints) -> pl.DataFrame:
    """`item` and `value`, for each single group."""
    single = {"men": _MEN, "women": _WOMEN, "boys": _BOYS, "girls": _GIRLS, "baby": _BABIES}
    groups, items = np.nonzero(audiences & np.c_[list(single.values())])
    return pl.DataFrame({"item": items, "value": pl.Series(list(single))[groups]})


def animal_values(catalog: Catalog, tokens: pl.DataFrame, labels: pl.DataFrame, kinds: Kinds) -> pl.DataFrame:
    """`item` and `value`. Words count only for goods that animals use: a dog on a mug is a picture."""
    for_animals = kinds.marked("animal") | shipped.mark_values(kinds.general, "animal").is_not_null().to_numpy()
    if catalog.attributes.is_empty() and not for_animals.any():
        return _UNSAID
    tokens, labels = (texts.filter(for_animals[texts["row"]]) for texts in (tokens, labels))
    titled, filed = _said(tokens, "animals"), _said_in(labels["text"], labels["row"], "animals")
    sources = [_in_columns(catalog, _ANIMAL_COLUMNS, "animals"), titled, filed, _implied(kinds, "animal")]
    said = pl.concat(source.cast({"item": pl.Int64}).with_columns(place=place) for place, source in enumerate(sources))
    return said.filter(pl.col("place") == pl.col("place").min().over("item")).drop("place")
