"""What each product is, at the level where two of them replace each other."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.heads import is_english
from eccr.catalog.kind_proposals import propose_kinds, shop_labels
from eccr.catalog.kind_voting import settle, traits
from eccr.catalog.nouns import choose_nouns
from eccr.catalog.words import incidence, listed, number_wordings, numbered, terms
from eccr.config import KindSettings
from eccr.sparse import Flags, Ints, Matrix


@dataclass(frozen=True)
class Kinds:
    names: pl.Series
    traits: Matrix  # the dot product of two rows is near 1 for products that may be of one kind after all
    kind: Ints  # the likeliest kind, or -1
    shop_type: Ints  # the shop's own type, corrected where a product is clearly filed under the wrong one; or -1
    nouns: pl.DataFrame  # what to call each product in a sentence: `noun` (or null) and `plural`
    heads: frozenset[str]  # the phrases that name products in this catalog
    in_title: Flags  # whether the product's own title names its kind

    @property
    def kind_name(self) -> pl.Series:
        """The name of each product's kind, or null."""
        return self.names.gather(pl.Series(self.kind).replace(-1, None))


def _corrected_types(types: Ints, kind: Ints, belief: Matrix) -> Ints:
    """Move a headset filed under cases to the type where headsets are, when both types are about one kind."""
    sure = sparse.values_at(belief, np.arange(len(kind), dtype=np.int32), kind) >= 0.7
    table = pl.DataFrame({"type": types, "kind": kind, "sure": sure})
    cells = table.filter(pl.col("type") >= 0, pl.col("kind") >= 0).group_by("type", "kind").len()
    main = cells.filter(pl.col("len") >= 0.6 * pl.col("len").sum().over("type"), pl.col("len") >= 5)
    homes = main.sort("len", "type").group_by("kind").agg(home=pl.col("type").last())
    table = table.join(main.select("type", main="kind"), on="type", how="left", maintain_order="left")
    table = table.join(homes, on="kind", how="left", maintain_order="left")
    misfiled = (pl.col("sure") & (pl.col("main") != pl.col("kind")) & pl.col("home").is_not_null()).fill_null(False)
    # In a large type that is otherwise tidy, a stray is likelier our misreading than the shop's mistake.
    misfiled &= misfiled.mean().over("type") >= 0.02
    return sparse.ints(table.select(pl.coalesce(pl.when(misfiled).then("home"), "type")).to_series())


def _cores(tokens: pl.DataFrame, size: int, first: int) -> Ints:
    """One number, from `first`, for titles that differ only in colour, pattern or size."""
    varying = listed("colours", "patterns", "units", "sizes", "prepositions.en", "conjunctions.en")
    cores = number_wordings(tokens.filter(pl.col("word").str.contains(r"^\p{L}"), ~pl.col("word").is_in(varying)), size)
    return np.where(cores >= 0, cores + first, -1)


def _chosen(products: pl.DataFrame, settings: KindSettings) -> pl.Series:
    """The kinds that the config gives."""
    by_type = {name.lower(): kind for name, kind in settings.types.items()}
    return products.select(
        pl.coalesce(
            pl.col("item_id").replace_strict(settings.products, default=None, return_dtype=pl.String),
            pl.col("product_type").str.to_lowercase().replace_strict(by_type, default=None, return_dtype=pl.String),
        ).str.to_lowercase()
    ).to_series()


def infer_kinds(products: pl.DataFrame, tokens: pl.DataFrame, settings: KindSettings) -> Kinds:
    size, labels, chosen = len(products), shop_labels(products), _chosen(products, settings)
    read_titles = settings.infer and is_english(tokens)
    proposals = propose_kinds(tokens, labels if read_titles else labels.filter("is_type"), read_titles)
    numbers, names = numbered(pl.concat([proposals["kind"], chosen]))
    proposals, chosen_numbers = proposals.with_columns(number=numbers.head(len(proposals))), numbers.tail(size)

    # Word pairs stand in for a missing type: "jumbo bag" says more than either word.
    words = terms(tokens if read_titles else tokens.clear())
    words = words.filter(~pl.col("term").str.contains(" ") | ~pl.col("row").is_in(labels["row"].implode()))
    words = words.join(
        proposals.filter("served", "in_title").select("row", term="phrase"), on=["row", "term"], how="anti"
    )
    features, _ = incidence(pl.concat([words, labels.select("row", term="=" + pl.col("label"))]), size)
    belief, share, reliability = settle(proposals, features, len(names))
    fixed = sparse.ints(chosen.is_not_null().arg_true())
    belief = sparse.scale_rows(belief, chosen.is_null()) + sparse.matrix(fixed, chosen_numbers[fixed], 1, belief.shape)
    kind = sparse.best_columns(sparse.with_values(belief, belief.data * (belief.data >= 0.3)))

    typed = labels.filter("is_type")
    types = np.full(size, -1, np.int32)
    types[typed["row"]] = numbered(typed["label"])[0]
    types = _corrected_types(types, kind, belief)
    types = np.where(types >= 0, types, _cores(tokens, size, types.max(initial=-1) + 1) if settings.infer else -1)
    types[fixed] = -1

    proposals = proposals.with_columns(
        share=share, reliability=reliability, won=pl.col("number") == kind[proposals["row"]]
    )
    naming = proposals.filter("in_title", "won")["row"]
    return Kinds(
        names,
        traits(features, belief, len(typed) / size),
        kind,
        types,
        choose_nouns(proposals, tokens, chosen),
        frozenset(proposals.filter("in_title", pl.col("reliability") > 0.25)["phrase"]),
        np.bincount(naming, minlength=size) > 0,
    )
