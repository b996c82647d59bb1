"""The gate: the chance that a shopper finds a pair sensible. It alone decides whether the pair is shown.

Two logistic models ship with eccr, one for pairs that a relation calls for and one for the rest.
`scripts/train_gate.py` fits them to model-labelled shops.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from eccr import sparse
from eccr.catalog.profiles import RANGES, Profiles
from eccr.ranking.features import Features, Together, by_slices
from eccr.ranking.kind_rates import KindRates
from eccr.sparse import Floats, Ints, values_at

Weights = dict[str, dict[str, float]]
WEIGHTS = Path(__file__).with_name("gate.json")
VOUCHED = 0.97  # the confidence of a pair that a person or a teacher called good
_LEAST_SURE = 0.2
_SLACK_ORDERS = 5  # added to a product's sales, so that one order of one is no strong pair


def gate_features(
    profiles: Profiles, rates: KindRates, lists: Ints, others: Ints, together: Together, likeness: Floats
) -> Features:
    """`likeness` is the cosine of each pair's titles."""
    items, relations, fits = profiles.fits.owners[lists], profiles.relations, profiles.fits
    mine, theirs = profiles.kinds[items], profiles.kinds[others]
    sure, other_sure = profiles.sureness[items], profiles.sureness[others]
    # How far our tables can speak of the pair: they know both kinds, and what goes with the anchor's.
    known, supplied = sure * other_sure * relations.stated[mine], relations.supplied[mine]
    sets, sales = profiles.sets, profiles.products["sales"].to_numpy()
    named = profiles.matches.share(items, others, *RANGES)
    branded, fit = profiles.matches.share(items, others, "brand"), profiles.fit(lists, others) > 0
    agree = fit | (sparse.overlaps(fits.families, fits.families, lists, others)[0] > 0)
    ranged = profiles.in_ranges[items] & profiles.in_ranges[others]
    beyond = (together.orders - together.expected - 1).clip(0) * (together.is_link == 0)
    particular = np.sqrt(beyond / np.sqrt((sales[items] + _SLACK_ORDERS) * (sales[others] + _SLACK_ORDERS)))
    # In large baskets everything meets. What makes a pair convincing is its part in all that the anchor is bought with.
    dominant = beyond / (together.company + 2 * _SLACK_ORDERS) * (1 - likeness) ** 2
    lift, share = np.log(values_at(rates.lift, mine, theirs).clip(1)), values_at(rates.learnt, mine, theirs)
    company = sparse.overlaps(relations.company, relations.company, mine.clip(0), theirs.clip(0))[0]
    return {
        "related": profiles.relation(items, others) >= 0,
        "base": np.ones(len(items)),
        "supplied": supplied,
        "place": values_at(relations.wanted, mine, theirs) * ~supplied,
        "agreed": values_at(relations.agreed, mine, theirs) * ~supplied,
        "same_trade": (profiles.trades[items] == profiles.trades[others]) * known * ~supplied,
        "mutual": (relations.rows(theirs, mine) >= 0) * known,
        "mutual_agreed": values_at(relations.agreed, theirs, mine) * known * ~supplied,
        "company": company * known,
        "anchor_sure": np.log(sure.clip(_LEAST_SURE)),
        "other_sure": np.log(other_sure.clip(_LEAST_SURE)),
        "guessed": (profiles.guessed[items] | profiles.guessed[others]) & ~supplied,
        "stray": profiles.stray[items] | profiles.stray[others],
        "known": known,
        "at_home": np.log(profiles.at_home[items] * profiles.at_home[others]),
        "supplied_set": (sets[items] >= 0) & (sets[items] == sets[others]),
        "same_name": named * known,
        "name_bought": named * known * (together.orders > 2 * together.expected + 1),
        "words": np.sqrt(likeness) * ~supplied,
        "same_range": named & ranged,
        "same_brand": branded,
        # A case and a battery for one phone do not go together. A shared model speaks only where the tables cannot.
        "fit": fit * (1 - known) * ~supplied,
        "agree": agree * (1 - known) * ~supplied,
        "back_to_device": profiles.by_model[items] & profiles.devices[others] & ~supplied,
        "other_range": ranged & ~named & ~branded & ~supplied,
        "model_unproven": profiles.by_model[others] & ~agree & ~branded & ~supplied,
        "anchor_by_model": profiles.by_model[items] & ~agree & ~supplied,
        "size_unproven": (sparse.overlaps(profiles.sized, profiles.sized, items, others)[1] >= 0) & ~agree & ~supplied,
        "alike": likeness**2 * ~supplied,
        "namesakes": (sparse.overlaps(relations.namesakes, relations.namesakes, mine.clip(0), theirs.clip(0))[1] >= 0)
        * known
        * ~supplied,
        "same_head": (relations.heads[mine] == relations.heads[theirs]) * known * ~supplied,
        "same_type": (profiles.types[items] >= 0) & (profiles.types[items] == profiles.types[others]) & ~supplied,
        "link": together.is_link,
        "bought": particular,
        "bought_alike": particular * likeness,
        "dominant": dominant,
        "dominant_unknown": dominant * (1 - known),
        "kind_lift": lift,
        "kind_share": np.sqrt(share),
        "kind_share_unknown": share * lift.clip(0, 1) * (1 - known),
    }


@cache
def _shipped_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS.read_text("utf-8"))
    return weights


def contributions(features: Features, weights: Weights | None = None) -> Features:
    """What each feature adds to the log-odds."""
    related, unrelated = ((weights or _shipped_weights())[model] for model in ("related", "unrelated"))
    return {name: features[name] * np.where(features["related"], related[name], unrelated[name]) for name in related}


def confidence(features: Features) -> Floats:
    related, unrelated = (_shipped_weights()[model] for model in ("related", "unrelated"))
    weights = sparse.floats([[model[name] for name in related] for model in (related, unrelated)])

    def odds(some: Features) -> Floats:
        both = weights @ np.array([some[name] for name in related], np.float32)
        return sparse.floats(np.where(some["related"], *both))

    return sparse.floats(expit(by_slices(odds, features)))
