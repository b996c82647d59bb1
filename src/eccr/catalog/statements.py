"""What titles, options, descriptions and columns say that a product fits."""

import polars as pl

from eccr.catalog.model_learning import learn_lexicon
from eccr.catalog.models import VAGUE, Lexicon, plain_words, texts
from eccr.catalog.words import find_phrases, having, listed, stems, tokenise
from eccr.config import FitSettings
from eccr.inputs.headers import snake_case
from eccr.inputs.shop import Catalog
from eccr.knowledge import shipped
from eccr.sparse import Ints

STATED = pl.Schema(
    {"item": pl.Int32(), "variant": pl.Int32(), "attribute": pl.String(), "key": pl.String(), "shown": pl.String()}
    | {"cued": pl.Boolean(), "negated": pl.Boolean(), "explicit": pl.Boolean()}
)
_NOTHING = STATED.to_frame()
_NO_MODELS = pl.DataFrame(schema={"row": pl.Int32()} | dict(STATED))
_NAMES_MODELS = r"model|device|compat|kompat|^fits|fitment|works_with|vehicle|passend|geschikt"
_OFFERS_MODELS = r"^(model+|modele|modèle|modelo|phone|tablet|handy)$"


def _cells(catalog: Catalog, settings: FitSettings) -> pl.DataFrame:
    """Each single value in a column that states fit, as `shown`."""
    if catalog.attributes.is_empty() and not settings.products:
        return _NOTHING.select("item", "variant", "attribute", "shown", phrase="key")
    wanted = shipped.words("fit_columns").union(map(snake_case, settings.columns))
    wanted = wanted.difference(map(snake_case, settings.ignore))
    empty = listed("placeholders") | {"", "all", "any"}
    cells = catalog.attributes.filter(pl.col("name").is_in(wanted))
    cells = cells.filter(~stems(cells["value"]).is_in(empty))  # before "N/A" is read as two values
    cells = cells.with_columns(attribute=pl.when(pl.col("name").str.contains(_NAMES_MODELS)).then(pl.lit("model")))
    given = pl.DataFrame(
        {"item_id": list(settings.products), "value": [";".join(v) for v in settings.products.values()]}
    )
    given = catalog.products.with_row_index("item").join(given.cast(pl.String), on="item_id")
    cells = pl.concat(
        [
            cells.filter(pl.col("attribute").is_null() | ~pl.col("item").is_in(given["item"].cast(pl.Int32).implode())),
            given.select(pl.col("item").cast(pl.Int32), "value", attribute=pl.lit("model")),
        ],
        how="diagonal",
    )
    # In a list of models a slash abbreviates ("iPhone 4/4S"), and the model reader expands it.
    pieces = pl.when(pl.col("attribute").is_null()).then(pl.col("value").str.replace_all(r"(\D)/|/(\D)", "$1;$2"))
    cells = cells.select(
        "item",
        "variant",
        attribute=pl.coalesce("attribute", "name"),
        shown=pl.coalesce(pieces, "value").str.extract_all(r"(?:\d,\d\b|[^,;|\n])+"),
    ).explode("shown")
    cells = cells.with_columns(pl.col("shown").str.strip_chars()).drop_nulls("shown")
    cells = cells.with_columns(phrase=stems(cells["shown"]))
    return cells.filter(~pl.col("phrase").is_in(empty))


def _read_models(lexicon: Lexicon, sources: pl.DataFrame, tokens: pl.DataFrame) -> pl.DataFrame:
    """The models in the text of each row of `sources` (item, variant), whose `tokens` are given."""
    line = pl.col("word").str.extract(r"^(\p{L}+)")
    if tokens.is_empty() or (named := having(tokens, line.is_in(list(lexicon.parents)))).is_empty():
        return _NO_MODELS
    found = [
        (row, *mention[:4]) for row, text in texts(plain_words(named, lexicon.heads)) for mention in lexicon.read(text)
    ]
    schema = {"row": pl.Int32()} | {name: STATED[name] for name in ("key", "shown", "cued", "negated")}
    table = pl.DataFrame(found, schema=schema, orient="row")
    table = table.hstack(sources.select("item", "variant")[table["row"]])
    return table.with_columns(attribute=pl.lit("model"), explicit=False).select("row", *STATED)


def _read_cells(lexicon: Lexicon, cells: pl.DataFrame) -> pl.DataFrame:
    """Column values as keys. A model that the lexicon reads to its end gets the key that titles give it."""
    if cells.is_empty():
        return _NOTHING
    cells = cells.with_columns(cued=True, negated=False, explicit=True).with_row_index("row")
    models = cells.filter(pl.col("attribute") == "model")
    read = _read_models(lexicon, models, tokenise(models["shown"])).with_columns(cued=True, explicit=True)
    last_word = pl.col("shown").str.to_lowercase().str.extract(r"([^\s/]+)$")
    read = read.with_columns(
        row=models["row"].gather(read["row"]), end=models.select(last_word).to_series()[read["row"]]
    )
    read = read.filter((last_word.last() == pl.col("end").last()).over("row"))
    key = pl.col("shown").str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}+.]", "")
    rest = cells.join(read, on="row", how="anti", maintain_order="left").with_columns(
        key=pl.when(pl.col("attribute") == "model").then("phrase").otherwise(key)
    )
    return pl.concat([read.select(*STATED), rest.select(*STATED)])


def catalog_lexicon(
    catalog: Catalog, tokens: pl.DataFrame, kinds: Ints, heads: list[str], settings: FitSettings
) -> Lexicon:
    """The model names of a catalog, from its titles and from the columns and options that list models."""
    if not settings.infer:
        return Lexicon()
    options = catalog.attributes.filter(pl.col("variant").is_not_null(), pl.col("name").str.contains(_OFFERS_MODELS))
    listed_models = _cells(catalog, settings).filter(pl.col("attribute") == "model")["shown"]
    listed_models = "for " + pl.concat([listed_models, options["value"]])
    titles = plain_words(tokens, heads).with_columns(kind=kinds[tokens["row"]])
    cells = plain_words(tokenise(listed_models), heads).with_columns(pl.col("row") + len(kinds), kind=-1)
    return learn_lexicon(pl.concat([titles, cells]), heads)


def _spelt(tokens: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """The titles that spell out a `phrase` of `known`, as statements of its `attribute` and `key`."""
    if known.is_empty() or (found := find_phrases(tokens, known["phrase"])).is_empty():
        return _NOTHING
    found = found.select("phrase", item="row", shown="written")
    found = found.join(known.select("phrase", "attribute", "key").unique(), on="phrase").sort(
        "item", "attribute", "key"
    )
    return found.with_columns(variant=None, cued=False, negated=False, explicit=False).select(*STATED).cast(STATED)


def with_spelt_values(
    stated: pl.DataFrame, tokens: pl.DataFrame, kinds: pl.Series, known: pl.DataFrame
) -> pl.DataFrame:
    """Fills an empty cell, such as `socket`, from a title that names a value which is `known` for its `kind`."""
    if not known["kind"].is_in(kinds.implode()).any():
        return stated
    values = known.select("attribute", "key", "shown").unique()
    found = _spelt(tokens, values.with_columns(phrase=stems(values["shown"])))
    found = found.with_columns(kind=kinds[found["item"]]).join(known, on=["attribute", "kind"], how="semi")
    found = found.join(stated, on=["item", "attribute"], how="anti").sort("item", "attribute", "key")
    return pl.concat([stated, found.drop("kind")])


def _key_of(name: str, lexicon: Lexicon) -> str:
    found = [
        mention.key for _, text in texts(plain_words(tokenise(pl.Series([name])), [])) for mention in lexicon.read(text)
    ]
    return found[0] if found else stems([name]).item()


def read_statements(catalog: Catalog, tokens: pl.DataFrame, lexicon: Lexicon, settings: FitSettings) -> pl.DataFrame:
    """Every statement of fit. A column wins over titles and options, and those over a description."""
    stated = _read_cells(lexicon, _cells(catalog, settings))
    renamed = {alias: _key_of(name, lexicon) for alias, name in settings.aliases.items()}
    if settings.infer:
        listing = stated.filter(pl.col("attribute") == "model")
        # A title that spells out a column's value, or an alias, names that very model.
        known = listing.filter(pl.col("key").str.contains(" ")).select("key", phrase="key")
        aliases = pl.DataFrame({"key": pl.Series(list(renamed.values()), dtype=pl.String), "phrase": stems(renamed)})
        mined = _mine(catalog, tokens, lexicon, pl.concat([known, aliases]).with_columns(attribute=pl.lit("model")))
        stated = pl.concat([stated, mined.join(listing, on="item", how="anti", maintain_order="left")])
    stated = stated.with_columns(
        pl.col("key").replace({_key_of(alias, lexicon): key for alias, key in renamed.items()})
    )
    return stated.filter(~pl.col("key").is_in([_key_of(name, lexicon) for name in settings.ignore]))


def _mine(catalog: Catalog, tokens: pl.DataFrame, lexicon: Lexicon, known: pl.DataFrame) -> pl.DataFrame:
    """The models in titles and options, or else in descriptions. `known` has more names than the lexicon reads."""
    products = catalog.products.select(item=pl.int_range(pl.len(), dtype=pl.Int32), variant=pl.lit(None, pl.Int32))
    titles = _read_models(lexicon, products, tokens).select(*STATED)
    whole = _spelt(tokens, known.filter(~pl.col("phrase").is_in(titles["key"].implode())))
    titles = pl.concat([titles.join(whole, on="item", how="anti", maintain_order="left"), whole])

    options = catalog.attributes.filter(pl.col("variant").is_not_null()).select(
        "item", "variant", text=pl.concat_str("name", "value", separator=" ").str.replace_all("_", " ")
    )
    options = pl.concat(
        [options, catalog.variants.select("item", variant=pl.row_index(), text="title")], how="vertical_relaxed"
    )
    options = _read_models(lexicon, options.cast({"variant": pl.Int32}), tokenise(options["text"])).select(*STATED)
    silent = ~products["item"].is_in(pl.concat([titles["item"], options["item"]]).implode())
    described = _read_models(lexicon, products.filter(silent), tokenise(catalog.products["description"].filter(silent)))
    return pl.concat([titles, options, described.filter("cued", pl.col("key") != VAGUE).select(*STATED)])
