"""What a catalog teaches about fit: which models are one, and which kinds are bound to theirs."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from eccr import sparse
from eccr.catalog.aliases import families
from eccr.catalog.kinds import Kinds
from eccr.catalog.models import LINE, SUFFIXES, VAGUE, Lexicon
from eccr.catalog.words import YEAR, in_dictionary, numbered, tokenise, wordings
from eccr.sparse import Flags, Matrix

_TEXT = pl.String()
NAMES = pl.Schema({"attribute": _TEXT, "key": _TEXT, "shown": _TEXT, "family": _TEXT, "fame": pl.Int64()})
BINDINGS = pl.Schema(
    {
        "kind": _TEXT,
        "group": pl.Int32(),  # products of one group's kinds must share a model
        "bound": pl.Boolean(),  # a model in the title binds; one in a column always does
        "expected": pl.Boolean(),  # a product that names no model is in doubt
        "usual": pl.Float64(),  # how many models a product names
        "device": pl.Boolean(),
    }
)
COLUMN_VALUES = pl.Schema({"kind": _TEXT, "attribute": _TEXT, "key": _TEXT, "shown": _TEXT})
_SPEAKS_OF_FIT = r"(?i)[ck]ompatib|\bfits\b"
# Shares of a kind's products: that name one or two models, that name any, and the same for a kind known to need one.
_FOCUSED, _NAMING, _NAMING_AS_KNOWN = 2 / 3, 0.85, 0.6
_SHARED_LINES = 0.3  # of one kind's models, whose lines another kind must name too
_KEPT_TO, _KEPT_TO_PRIOR, _PRIOR_PAIRS = 0.6, 0.7, 10  # of their co-purchases, that share a model
_EARNEST = 0.2  # of a kind's statements
_CUED = 0.1  # a kind whose titles say "for" that often is made for devices, and is none
_FEWEST_ALIKE = 3  # titles, for a wording to stand in for a kind


@dataclass(frozen=True)
class FitRules:
    lexicon: Lexicon = field(default_factory=Lexicon)
    names: pl.DataFrame = field(default_factory=NAMES.to_frame)
    bindings: pl.DataFrame = field(default_factory=BINDINGS.to_frame)
    column_values: pl.DataFrame = field(default_factory=COLUMN_VALUES.to_frame)
    not_models: list[str] = field(default_factory=list)  # families such as "beginners"
    makers: list[str] = field(default_factory=list)


def fit_classes(kinds: Kinds, tokens: pl.DataFrame, lexicon: Lexicon) -> pl.Series:
    """Each product's kind or, where that is unknown, its title without the model."""
    word = pl.col("word")
    own = word.str.contains(r"^\p{L}+$") & ~word.is_in([*lexicon.parents, *SUFFIXES])
    unknown = tokens.filter(kinds.kind[tokens["row"]] < 0).filter(own)
    return kinds.kind_name.fill_null(wordings(unknown, len(kinds.kind))).alias("kind")


def learn_names(stated: pl.DataFrame) -> pl.DataFrame:
    """One `shown` name for each key, and its `family`."""
    is_model = pl.col("attribute") == "model"
    titles = stated.filter(is_model, ~pl.col("explicit"), ~pl.col("negated")).group_by("item", "variant").agg("key")
    family = families(map(set, titles["key"].to_list()))
    names = stated.group_by("attribute", "key", "shown").len().sort("len", "shown")
    names = names.group_by("attribute", "key").agg(pl.col("shown").last(), fame=pl.col("len").sum())
    names = names.with_columns(family=pl.when(is_model).then(pl.col("key").replace(family)).otherwise("key"))
    return names.select(*NAMES).cast(NAMES).sort("attribute", "key")


def real_models(models: pl.DataFrame, titles: pl.Series, english: Flags, lexicon: Lexicon) -> pl.DataFrame:
    """The statements that name a model, where "for dry hair" and "for beginners" name a purpose."""
    models = models.filter(pl.col("key") != VAGUE)
    # A word that was never learnt as a name ("LG Electronics") is a model only if other kinds name it too.
    guessed = ~pl.col("explicit") & pl.col("key").str.contains(r"^\p{L}+$") & ~pl.col("key").is_in([*lexicon.parents])
    models = models.filter(~guessed | (pl.col("kind").n_unique().over("family") > 1))
    words = tokenise(models["shown"]).filter(~in_dictionary(pl.col("word")), ~pl.col("mark"))
    coined = pl.int_range(pl.len()).is_in(words["row"].implode()) & pl.Series(english[models["item"]])
    spoken = titles.str.contains(_SPEAKS_OF_FIT).gather(models["item"])
    models = models.with_columns(earnest=pl.col("explicit") | pl.col("key").str.contains(r"\d") | coined | spoken)
    earnest = pl.col("earnest")
    return models.filter((earnest | (earnest.mean().over("kind") >= _EARNEST)).any().over("family"))


def models_named(models: pl.DataFrame, size: int) -> tuple[np.ndarray, Flags]:
    """How many models each product names, whatever their years, and whether it lists them in a column or as options."""
    named = models.select("item", pl.col("family").str.replace(rf" {YEAR}$", "")).unique()["item"]
    listing = models.filter(pl.col("explicit") | pl.col("variant").is_not_null())["item"]
    return np.bincount(named, minlength=size), np.bincount(listing, minlength=size) > 0


def learn_bindings(
    models: pl.DataFrame, classes: pl.Series, kinds: Kinds, related: pl.DataFrame, bought: Matrix
) -> pl.DataFrame:
    """Rows of `BINDINGS`. `related` has the kinds that go together, and `bought` the strongest co-purchases.

    A kind is bound when it is known to be made for one model, or most of its products name one or two. It also takes a
    partner: a related kind that is known to be so too, or one that names the same lines and whose co-purchases agree.
    """
    size, common = (
        len(classes),
        (kinds.kind >= 0) | (classes.to_frame().select(pl.len().over("kind") >= _FEWEST_ALIKE)).to_series().to_numpy(),
    )
    numbers, names = numbered(classes.clone().scatter(np.flatnonzero(~common), None))
    width = len(names) + 1
    kind = np.where(numbers < 0, width - 1, numbers)

    def share(flags: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(kind, flags, width) / np.bincount(kind, minlength=width).clip(1))

    def holding(values: pl.Series) -> Matrix:
        columns, distinct = numbered(values)
        return sparse.matrix(models["item"], columns, 1, (size, len(distinct))).sign()

    held, lines = holding(models["family"]), holding(models["family"].str.extract(LINE))
    named, listing = models_named(models, size)
    naming, device = share(named > 0), share(kinds.marked("device")) > 0.5
    known = (device | (share(kinds.marked("model")) > 0.5)) & (naming > 0)
    seen = (share((named > 0) & ((named <= 2) | listing)) >= _FOCUSED) | (naming >= _NAMING)
    candidate = (seen | known) & (np.arange(width) < width - 1)

    counted = np.flatnonzero((candidate[kind] & (named > 0)) | listing)
    by_kind = sparse.matrix(kind[counted], counted, 1, (width, size)) @ lines
    overlap = sparse.shares(by_kind) @ sparse.transpose(by_kind.sign())
    one, two = sparse.row_numbers(overlap), overlap.indices
    bought = sparse.scale_columns(sparse.scale_rows(bought, named > 0), named > 0)
    items, others = sparse.row_numbers(bought), bought.indices
    checked, kept = (
        sparse.values_at(sparse.matrix(kind[items], kind[others], pairs, overlap.shape), one, two)
        for pairs in (1, sparse.overlaps(held, held, items, others)[0] > 0)
    )
    agreeing = (kept + _KEPT_TO_PRIOR * _PRIOR_PAIRS) / (checked + _PRIOR_PAIRS) >= _KEPT_TO
    partners = sparse.with_values(overlap, (one != two) & (overlap.data >= _SHARED_LINES) & agreeing)
    related = related.filter(pl.all_horizontal(pl.col("kind", "other_kind").is_in(names.implode())))
    one, two = (sparse.ints(names.search_sorted(related[side])) for side in ("kind", "other_kind"))
    needing = known | (share(listing) > 0)
    partners = partners + sparse.matrix(
        one, two, needing[one] & needing[two] & ~(device[one] & device[two]), overlap.shape
    )
    group = connected_components(sparse.with_values(partners, partners.data), directed=False)[1]

    bound = candidate & (np.bincount(group)[group] > 1)
    cued = np.bincount(kind[models["item"]], models["cued"], width) / np.bincount(
        kind[models["item"]], minlength=width
    ).clip(1)
    accessories = np.bincount(group, bound & (cued >= _CUED), width)[group] > 0
    unlisted = share(kinds.general.is_null().to_numpy()) > 0.5
    table = {
        "kind": names.extend_constant(None, 1),
        "group": group,
        "bound": bound,
        "expected": bound & (seen | (naming >= _NAMING_AS_KNOWN)),
        "usual": share(named) / naming.clip(1e-9),
        "device": device | (bound & unlisted & (cued < _CUED) & accessories),
    }
    return pl.DataFrame(table).cast(BINDINGS).filter(naming > 0)
