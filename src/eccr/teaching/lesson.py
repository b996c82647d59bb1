"""What one teaching reads. It is fixed at the start, so a refit between two rounds spoils no reply."""

import bisect
import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import polars as pl

from eccr.errors import ConfigError
from eccr.store.shops import stored_knowledge, stored_shop
from eccr.store.versions import Version
from eccr.teaching.choosing import most_telling, weights_of
from eccr.teaching.labelling import LABELS, TERMS
from eccr.teaching.relating import LINKS, VERDICTS
from eccr.teaching.settings import Plan
from eccr.teaching.sheet import cut, in_reading_order, public_text, with_lines

SOURCE = "teacher"
# What a version keeps for the next teaching: every product that was on sale, and the teacher's own terms and links.
RECORDS = {
    "taught_products": pl.Schema({"item_id": pl.String(), "fingerprint": pl.String()}),
    "taught_terms": TERMS,
    "taught_links": LINKS,
}
PRODUCTS_A_CALL, KINDS_A_CALL, PAIRS_A_CALL = 400, 130, 300  # each fits a context of 32,000 tokens, with its reply
_READ_WHOLE, _SHARE_OF_REST = 1500, 0.1  # past that, the student labels most products as the teacher would
_SAMPLE_BYTES, _SAMPLE_LINE_BYTES = 40_000, 90  # about 500 products show nearly every kind
_PAIRS_A_PRODUCT = 0.15
_LEAST_ORDERS = 3  # fewer may be chance, or one customer's basket
_FEWEST_READ = 50  # under that, a budget buys nothing of use
_PLANNED_SHARE = 0.8  # of a budget; the rest is for replies that must be asked again
# For the estimate, in tokens: the exam, a call's instruction, a product's labels, a kind's name, all else that a kind
# costs, and a pair. A shop has about six kinds for each unit of the square root of its size.
_EXAM, _CALL, _LABELS, _NAME, _KIND, _PAIR, _KINDS_A_ROOT = 2500, 1000, 8, 4, 75, 25, 6


@dataclass(frozen=True)
class Lesson:
    sheet: pl.DataFrame  # `item_id`, `title`, `filing` and `line` of the products to read, most telling first
    bought: pl.DataFrame  # `item_id`, `other_id` and `strength`, where one is on the sheet
    products: pl.DataFrame  # `item_id` and `fingerprint` of all on sale
    # What earlier teachings said that still holds.
    labels: pl.DataFrame
    terms: pl.DataFrame
    links: pl.DataFrame
    verdicts: pl.DataFrame

    def save(self, folder: Path) -> None:
        for name, table in vars(self).items():
            with (folder / f"{name}.parquet").open("wb") as file:
                table.write_parquet(file)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(pl.read_parquet((folder / f"{field.name}.parquet").read_bytes()) for field in fields(cls)))

    @property
    def most_pairs(self) -> int:
        return min(len(self.bought), math.ceil(_PAIRS_A_PRODUCT * len(self.sheet)))

    def sample(self) -> pl.DataFrame:
        """The lines from which the shop's kinds are drawn up. There is no need, once it has some."""
        rows = self.sheet.filter(self.terms.is_empty())
        rows = rows.with_columns(
            line=pl.Series([cut(line, _SAMPLE_LINE_BYTES) for line in rows["line"]], dtype=pl.String)
        )
        return in_reading_order(rows.filter(_line_bytes().cum_sum() <= _SAMPLE_BYTES))

    def estimate(self) -> tuple[int, int]:
        """About how many calls and tokens the whole lesson takes."""
        rows, sample = in_reading_order(self.sheet), self.sample()
        known, kinds = (
            min(size, round(_KINDS_A_ROOT * math.sqrt(size)))
            for size in (len(self.labels), len(self.labels) + len(rows))
        )
        listing = math.ceil(len(rows) / PRODUCTS_A_CALL) + math.ceil((kinds - known) / KINDS_A_CALL)
        listing += bool(len(sample)) + (len(rows) > PRODUCTS_A_CALL or known > 0)
        calls = listing + math.ceil(self.most_pairs / PAIRS_A_CALL)
        text = sum(part.select(_line_bytes().sum()).item() for part in (rows, sample)) // 4
        replies = _LABELS * len(rows) + _KIND * (kinds - known) + _PAIR * self.most_pairs
        return calls + 2, _EXAM + _CALL * calls + _NAME * kinds * listing + text + replies


def _line_bytes() -> pl.Expr:
    number_and_break = 6
    filing = pl.col("filing").str.len_bytes() * pl.col("filing").is_first_distinct()
    return pl.col("line").str.len_bytes() + number_and_break + filing


def _bought(version: Version, item_ids: pl.Series) -> pl.DataFrame:
    """Pairs by the cosine of their orders, so that a best seller is not paired with everything."""
    pairs, sales = version.table("bought").filter(pl.col("value") >= _LEAST_ORDERS), version.table("profiles")["sales"]
    ends = pairs["row"], pairs["column"]
    strength = pairs["value"] / ((sales[ends[0]] + 1.0) * (sales[ends[1]] + 1.0)).sqrt()
    return pl.DataFrame({"item_id": item_ids[ends[0]], "other_id": item_ids[ends[1]], "strength": strength})


def _among(item_ids: pl.Series) -> list[pl.Expr]:
    return [pl.col(side).is_in(item_ids.implode()) for side in ("item_id", "other_id")]


def plan_lesson(version: Version, plan: Plan) -> Lesson:
    catalog, said = stored_shop(version)[0].catalog, stored_knowledge(version)
    seen, terms, links = (
        version.table(name) if version.has(name) and plan.read != "all" else schema.to_frame()
        for name, schema in RECORDS.items()
    )
    products = public_text(catalog)
    products = products.with_columns(weight=weights_of(version.table("profiles"))[products["item"]])
    unchanged = products.join(seen, ["item_id", "fingerprint"], "semi")
    labels = (
        unchanged.join(said.products.filter(source=SOURCE), "item_id")
        .with_columns(pl.col("fits").str.split(";").fill_null([]))
        .select("item_id", "title", *LABELS)
        .sort("item_id")
    )
    verdicts = said.pairs.filter(*_among(labels["item_id"]), source=SOURCE).select(*VERDICTS)
    wanted = products.join(labels if plan.read == "unread" else unchanged, "item_id", "anti")
    usual = _READ_WHOLE + round(_SHARE_OF_REST * max(len(wanted) - _READ_WHOLE, 0))
    chosen = most_telling(wanted, min(len(wanted), max(plan.budget // _LABELS, _FEWEST_READ) if plan.budget else usual))
    sheet = with_lines(chosen, products).select("item_id", "title", "filing", "line")
    bought = _bought(version, catalog.products["item_id"])

    def reading(count: int) -> Lesson:
        read = sheet["item_id"].head(count)
        pairs = bought.filter(pl.any_horizontal(_among(read)), *_among(pl.concat([read, labels["item_id"]])))
        return Lesson(
            sheet.head(count), pairs, products.select("item_id", "fingerprint"), labels, terms, links, verdicts
        )

    def needs(count: int) -> int:
        return math.ceil(reading(count).estimate()[1] / _PLANNED_SHARE)

    if not plan.budget or sheet.is_empty():
        return reading(len(sheet))
    fewest = min(len(sheet), _FEWEST_READ)
    if plan.budget < needs(fewest):
        raise ConfigError(f"teach: a budget of {plan.budget:,} tokens is too small. The least is {needs(fewest):,}.")
    return reading(bisect.bisect_right(range(len(sheet) + 1), plan.budget, fewest, key=needs) - 1)
