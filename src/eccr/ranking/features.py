"""What the ranker sees of each pair, and the score that needs no training."""

import numpy as np
from scipy.special import expit

from eccr import sparse
from eccr.catalog.audiences import clash
from eccr.ranking.candidates import Candidates
from eccr.ranking.factors import Factors
from eccr.ranking.signals import Signals
from eccr.sparse import Floats, Ints, overlaps, values_at

Features = dict[str, np.ndarray]
_TWIN_COST = 0.6


def describe_pairs(signals: Signals, pairs: Candidates) -> Features:
    items = signals.profiles.fits.owners[pairs.lists]
    features: Features = {name: pairs.sums[:, at] for at, name in enumerate(signals.walks)}
    features |= {f"{name}_relative": pairs.relative[:, at] for at, name in enumerate(signals.walks)}
    features["blend"] = pairs.blend
    return features | _behaviour(signals, items, pairs.others) | _catalog(signals, pairs.lists, items, pairs.others)


def _behaviour(signals: Signals, items: Ints, others: Ints) -> Features:
    purchases, standing = signals.graphs.co_purchase, signals.standing
    count, recent = values_at(purchases.counts, items, others), values_at(signals.recent, items, others)
    expected, lately = purchases.expected(items, others), standing["recent_share"]
    own, borrowed = signals.factors, signals.borrowed_factors
    return {name: values[others] for name, values in standing.items()} | {
        **{f"anchor_{name}": standing[name][items] for name in ("sales", "trend", "company", "closest", "age", "idle")},
        "age_gap": np.abs(standing["age"][items] - standing["age"][others]),
        "count": count,
        "confidence": count / (standing["sales"][items] + 2),
        "expected": expected,
        "lift": (count + 0.5) / (expected + 0.5),
        "plain_lift": purchases.lift(count + 0.5, items, others),
        "recent": recent,
        "recent_lift": (recent + 0.03) / (purchases.totals["recent"][items] * lately[others] + 0.03),
        "viewed": values_at(signals.graphs.co_view.counts, items, others),
        "factors": own.scores(items, others),
        "factors_of_lookalikes": borrowed.scores(items, others),
        "factors_from_lookalikes": Factors(borrowed.anchors, own.others).scores(items, others),
        "factors_to_lookalikes": Factors(own.anchors, borrowed.others).scores(items, others),
    }


def _catalog(signals: Signals, lists: Ints, items: Ints, others: Ints) -> Features:
    profiles, links, titles = signals.profiles, signals.kind_links, signals.titles
    kinds, types = (profiles.kinds[items], profiles.kinds[others]), (profiles.types[items], profiles.types[others])
    fit = profiles.fit(lists, others)
    return {
        "title": overlaps(titles.vectors, titles.vectors, items, others)[0],
        "affinity": overlaps(signals.affinity, signals.affinity, items, others)[0],
        "distance": np.abs(items - others),
        "kinship": overlaps(titles.traits, titles.traits, items, others)[0],
        "kind_wanted": values_at(links.wanted, *kinds),
        "kind_known": values_at(links.known, *kinds),
        "kind_lift": values_at(links.rates.lift, *kinds),
        "type_share": values_at(signals.type_rates.share, *types),
        "type_lift": values_at(signals.type_rates.lift, *types),
        "fit": fit > 0,
        "anchor_bound": profiles.fits.bound[lists],
        "bound": profiles.fits.bound[others],
        "fit_doubt": (fit == 0) & profiles.fits.doubtful(lists, others),
        "at_odds": profiles.fits.at_odds(lists, others),
        "match": profiles.matches.shared(items, others)[0],
        "audience_clash": clash(profiles.products["audience"].to_numpy(), items, others),
    }


def prior_score(features: Features) -> Floats:
    """Log-odds from the walks' blend and common sense. The learnt ranker starts from it."""
    return sparse.floats(
        1.5 * np.log(features["blend"] + 0.05)
        + 0.4 * np.log(features["kind_wanted"] + 0.01)
        + 0.6 * features["fit"]
        + 0.25 * np.log1p(features["match"])
        + features["affinity"]
        - 1.5 * features["audience_clash"]
        - 3.5
    )


def cautious(chances: Floats | float, features: Features) -> Floats:
    """Scores that allow for pairs of one kind and wrong fits, which behaviour cannot teach.

    A near twin has a fixed cost, so strong evidence outweighs a doubt and weak evidence does not.
    """
    twin = expit(6 * np.sqrt(features["kinship"].clip(0)) - 3.3) - expit(-3.3)
    gain = chances * (1 - twin)
    doubtful = features["fit_doubt"] | features["at_odds"]
    return sparse.floats(np.maximum(gain - _TWIN_COST * twin, 0.03 * gain) * np.where(doubtful, 0.15, 1))
