"""The datasets of the paper's four tasks, from a shop's graphs and profiles."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from eccr import sparse
from eccr.errors import ConfigError
from eccr.lists.facts import Describer
from eccr.paper.hiding import among, as_matrix, as_pairs, without
from eccr.paper.negatives import draw_negatives
from eccr.paper.splits import SPLITS, split_pairs, stratified_sample, unseen_threshold
from eccr.paper.study import Study
from eccr.sparse import Flags, Matrix

TASKS = ("recommendation", "complement", "substitution", "explanation")
_MOST_QUERIES = 400_000  # in each split, so that memory is bounded in any shop
_HELD_OUT = pl.col("split") != "train"


@dataclass(frozen=True)
class Datasets:
    """Every table has `item` (the anchor), `other` and `split`."""

    study: Study  # sees everything: for labels only
    pairs: pl.DataFrame  # the coherent set
    recommendation: pl.DataFrame  # `candidates`: the answer `other` and its negatives, shuffled
    complement: pl.DataFrame  # `label`
    substitution: pl.DataFrame  # `label`
    explanation: pl.DataFrame  # the columns of `LISTS`; `reason` is the evidence sentence
    hidden: Matrix  # every complement and substitute pair outside `train`, both ways round
    fewest_complements: int  # anchors with fewer are unseen

    @cached_property
    def visible(self) -> Study:
        """The shop without the held-out pairs. Whatever is scored on them must be built from this."""
        return without(self.study, self.hidden) if self.hidden.nnz else self.study

    def statistics(self) -> pl.DataFrame:
        """The paper's table 1, for each split."""
        rows = []
        for split in SPLITS.categories:
            parts = {task: getattr(self, task).filter(split=split) for task in TASKS}
            anchors, candidates = (parts["recommendation"][name].to_numpy() for name in ("item", "candidates"))
            sizes = {"items": len(np.union1d(anchors, candidates)), "anchors": len(np.unique(anchors))}
            rows.append({"split": split} | sizes | {task: len(part) for task, part in parts.items()})
        return pl.DataFrame(rows)

    def write(self, folder: Path) -> None:
        """One Parquet file a task, in the shop's own ids, with the products' titles and the statistics."""
        folder.mkdir(parents=True, exist_ok=True)
        products = self.study.shop.catalog.products
        ids = products["item_id"]
        for task in TASKS:
            table = getattr(self, task)
            named = table.select("split", item_id=ids[table["item"]], other_id=ids[table["other"]])
            if task == "recommendation":
                listed = table["candidates"].to_numpy()
                named = named.with_columns(candidates=ids[listed.ravel()].reshape((-1, listed.shape[1])))
            else:
                named = named.with_columns(table["reason" if task == "explanation" else "label"])
            named.write_parquet(folder / f"{task}.parquet")
        products.select("item_id", "title", "product_type").write_parquet(folder / "products.parquet")
        self.statistics().write_csv(folder / "statistics.csv")


def _anchors(study: Study, product_type: str | None, popular: int | None) -> Flags:
    products = study.profiles.products
    chosen = products["is_product"]
    if product_type is not None:
        names = study.shop.catalog.products["product_type"], products["kind_name"]
        types, kinds = (name.str.to_lowercase().eq_missing(product_type.lower()) for name in names)
        chosen &= types if types.any() else kinds
        if not chosen.any():
            raise ConfigError(f"The catalog has no product type or kind {product_type!r}.")
    if popular is not None:
        chosen &= ((products["sales"] + 1) * chosen).rank("ordinal", descending=True) <= popular
    return chosen.to_numpy()


def _explained(pairs: pl.DataFrame, study: Study) -> pl.DataFrame:
    orders = sparse.values_at(study.graphs.co_purchase.counts, sparse.ints(pairs["item"]), sparse.ints(pairs["other"]))
    unknown = pl.lit(None, pl.Int32)
    rows = pairs.with_columns(
        list="item", score=0.0, confidence=None, orders=np.ceil(orders), via=unknown, via_other=unknown
    )
    kinds = int(study.profiles.kinds.max(initial=0)) + 1
    describer = Describer(study.profiles, sparse.empty(kinds, kinds), study.wording)
    return describer.with_facts(rows).hstack(pairs.select("item", "split"))


def _at_most(table: pl.DataFrame, most: pl.Expr | int, random: np.random.Generator) -> pl.DataFrame:
    return table[random.permutation(len(table))].filter(pl.int_range(pl.len()).over("split") < most)


def _labelled(yes: pl.DataFrame, no: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    both = pl.concat([part.select("item", "other", "split", label=part is yes) for part in (yes, no)])
    return both[random.permutation(len(both))]


def build_datasets(
    study: Study,
    *,
    product_type: str | None = None,
    popular: int | None = None,
    hold_out: bool = True,
    compatible: pl.DataFrame | None = None,
) -> Datasets:
    """Seeded by the study's config. Rows are shuffled, so the first of a split are a fair sample of it.

    Anchors may be limited to one `product_type` (or kind), and to the `popular` best sellers.
    Without `hold_out`, every pair is for training. `compatible` pairs count as fitting, beside the known ones.
    """
    profiles, random = study.profiles, np.random.default_rng(study.config.seed)
    anchors, size = _anchors(study, product_type, popular), len(profiles.kinds)
    complements = as_pairs(study.graphs.complements)
    is_coherent = profiles.coherent(sparse.ints(complements["item"]), sparse.ints(complements["other"]))
    if compatible is not None:
        is_coherent |= among(complements, as_matrix(compatible, size))
    is_coherent = among(complements, as_matrix(complements.filter(is_coherent), size))
    coherent, incoherent = complements.filter(is_coherent), complements.filter(~is_coherent)
    substitutes = as_pairs(study.substitutes)
    substitutes = substitutes.filter(~among(substitutes, study.graphs.complements))

    fewest = unseen_threshold(coherent, anchors)
    pairs, alike = split_pairs(coherent, anchors, fewest, random), split_pairs(substitutes, anchors, 0, random)
    if not hold_out:
        pairs, alike = (table.with_columns(split=pl.lit("train", SPLITS)) for table in (pairs, alike))
    hidden = as_matrix(pl.concat([pairs, alike]).filter(_HELD_OUT), size)

    related = (study.graphs.co_purchase.above_chance() + study.substitutes).tocsr()
    products, asked = sparse.ints(np.flatnonzero(profiles.products["is_product"])), []
    chosen = _at_most(pairs, _MOST_QUERIES, random)
    # A held-out substitute is no negative in training, or the model would have met it.
    for part, pool in ((chosen.filter(~_HELD_OUT), alike.filter(~_HELD_OUT)), (chosen.filter(_HELD_OUT), alike)):
        negatives = draw_negatives(sparse.ints(part["item"]), incoherent, pool, related, products, random)
        candidates = random.permuted(np.column_stack([part["other"], negatives]), axis=1)
        asked.append(part.with_columns(candidates=candidates, negative=negatives[:, 0]).filter(negatives.min(1) >= 0))
    queries = pl.concat(asked)

    # Both answers are equally common, so that F1 means the same in every shop.
    sizes = [table.group_by("split").len() for table in (pairs, alike)]
    fewer = sizes[0].join(sizes[1], on="split").select("split", pl.min_horizontal("len", "len_right").alias("len"))
    balanced = pl.col("split").replace_strict(fewer["split"], fewer["len"].clip(0, _MOST_QUERIES), default=0)
    types = np.where(profiles.types >= 0, profiles.types, -2 - profiles.kinds)
    explained = stratified_sample(chosen, types, 10, random)
    return Datasets(
        study,
        pairs,
        recommendation=queries.drop("negative"),
        complement=_labelled(queries, queries.with_columns(other="negative"), random),
        substitution=_labelled(_at_most(alike, balanced, random), _at_most(pairs, balanced, random), random),
        explanation=_explained(explained[random.permutation(len(explained))], study),
        hidden=hidden,
        fewest_complements=fewest,
    )
