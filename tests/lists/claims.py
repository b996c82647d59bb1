"""Checks reasons and evidence against a shop's raw files, with none of the product's own reading of them."""

import html
import re
import unicodedata
from collections import defaultdict
from functools import cache

import polars as pl

YOURS = r"your (?P<anchor>.+?)"
THIS = r"[Tt](?:his|hese)(?: (?P<other>.+?))??"
VALUE = r"(?P<value>.+)"
# Every form of sentence, and the evidence that it needs.
FORMS = [
    (rf"Fits the {VALUE}, like {YOURS}", "fit", "model"),
    (rf"Fits your {VALUE}", "fit", "model"),
    (rf"The {VALUE} that {YOURS} fits?", "fit", "model"),
    (rf"Shares the {VALUE} pattern of {YOURS}", "match", "pattern"),
    (rf"Shares the (?P<labelled>.+) with {YOURS}", "fit", None),
    (rf"From the {VALUE} range, like {YOURS}", "match", "range"),
    (rf"From {VALUE}, like {YOURS}", "match", "brand"),
    (rf"Comes in {VALUE} to match {YOURS}", "match", "colour"),
    (rf"In {VALUE}, like {YOURS}", "match", "material"),
    (rf"Has {VALUE} in its name, like {YOURS}", "match", "name"),
    (rf"Also {VALUE}, like {YOURS}", "match", None),
    (rf"Has the same .+ as {YOURS} \({VALUE}\)", "match", None),
    (rf"Has a detail in common with {YOURS}", "match|fit", None),
    (rf"Shoppers (?:often buy|have bought) {THIS} with {YOURS}", "bought_together", None),
    (rf"Shoppers who chose something like {YOURS} also picked something like {THIS}", "kinds", None),
    (rf"Shoppers who chose something like {YOURS} also picked {THIS}", "bought_with_similar", None),
    (rf"Shoppers have paired {YOURS} with something like {THIS}", "similar_to_bought", None),
    (rf"{THIS} go(?:es)? well with {YOURS}", "kinds", None),
]
ENDING = r", and (often bought with (?:it|them)|shoppers have bought the two together)$"
NUMERALS = {"iii": "3", "ii": "2", "iv": "4"}


def squashed(text):
    """Letters and digits alone, since "Nova 20", "NOVA-20" and "Nova20" are one name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", html.unescape(text)).lower())


def with_digits(text):
    return re.sub(r"(?i)(iii|ii|iv)(?![a-z])", lambda found: NUMERALS[found[1].lower()], text)


@cache
def stems(phrase):
    return [squashed(re.sub(r"(?i)(?<=\w\w)(ies|ves|es|['’]?s|y|ie|fe?|e)$", "", word)) for word in phrase.split()]


class RawShop:
    """`lines` has `order_id` and `item_id`; `links` has `item_id` and `other_id`, in both directions."""

    def __init__(self, catalog, lines=None, links=None, exact=True):
        self.exact, self.texts, self.baskets, parents = exact, defaultdict(str), defaultdict(set), {}
        for row in catalog.iter_rows(named=True):
            product = parents[row["item_id"]] = row.get("parent_id") or row["item_id"]
            text = " ".join(str(value) for name, value in row.items() if value and not name.endswith("_id"))
            self.texts[product] += f"{squashed(text)} {squashed(with_digits(text))} "
        if links is not None:
            pair = pl.concat_list("item_id", "other_id").list.sort().list.join(" ")
            lines = links.select("item_id", order_id=pair)
        for order, item in [] if lines is None else lines.select("order_id", "item_id").iter_rows():
            self.baskets[parents.get(item)].add(order)

    def together(self, one, other):
        return len(self.baskets[one] & self.baskets[other])

    def says(self, item, phrase):
        return all(stem in self.texts[item] for stem in stems(phrase))

    def names(self, item, model):
        """A title may leave out the maker, so the name counts from its last word before a number."""
        words = with_digits(model).split()
        first = next((at for at, word in enumerate(words) if re.search(r"\d", word)), len(words) - 1)
        return self.says(item, re.sub(r"(?i)[a-z]{3,}(?=\d)|(?<=\d)(st|nd|rd|th)\b", " ", " ".join(words[first:])))

    def holds(self, fact, item, other, kinds):
        match fact:
            case {"type": "bought_together", "orders": orders}:
                return orders == self.together(item, other) if self.exact else 0 < orders <= self.together(item, other)
            case {"type": "fit", "attribute": "model", "value": value}:
                return self.names(item, value) and self.names(other, value)
            case {"type": "fit" | "match", "value": value}:
                return self.says(item, value) and self.says(other, value)
            case {"type": "bought_with_similar", "item_id": like}:
                return like != item and self.together(like, other) > 0
            case {"type": "similar_to_bought", "item_id": like}:
                return like != other and self.together(item, like) > 0
            case {"type": "kinds", "source": source}:
                named = (fact["anchor"], fact["other"]) == (kinds[item], kinds[other])
                return named and (source == "general_knowledge" or self.kinds_met(kinds, kinds[item], kinds[other]))
        return False

    def kinds_met(self, kinds, one, other):
        if not hasattr(self, "_kind_baskets"):
            self._kind_baskets = defaultdict(set)
            for item, kind in kinds.items():
                self._kind_baskets[kind] |= self.baskets[item]
        return not self._kind_baskets[one].isdisjoint(self._kind_baskets[other])

    def faults(self, item, entry, kinds):
        """Each untrue thing in one recommendation."""
        other, evidence = entry.item_id, {fact["type"]: fact for fact in entry.evidence}
        yield from (f"evidence {fact}" for fact in evidence.values() if not self.holds(fact, item, other, kinds))
        orders = evidence.get("bought_together", {}).get("orders", 0)
        if (entry.basis == "bought_together") != (orders > 0):
            yield "basis"
        sentence, ending = (*re.split(ENDING, entry.reason.removesuffix(".")), "")[:2]
        if orders < (3 if re.match("often|Shoppers often", ending or sentence) else bool(ending)):
            yield "claims purchases"
        if len(entry.reason.split()) > 25:
            yield "too long"
        for form, types, attribute in FORMS:
            if found := re.fullmatch(form, sentence):
                fact = next((evidence[name] for name in types.split("|") if name in evidence), None)
                yield from self._wording_faults(found.groupdict(), fact, attribute, item, other, kinds)
                return
        yield "unknown form"

    def _wording_faults(self, said, fact, attribute, item, other, kinds):
        if fact is None or attribute not in (None, fact.get("attribute")):
            yield "no evidence"
        elif "value" in said and said["value"].lower() != fact["value"].lower():
            yield "another value"
        elif "labelled" in said and said["labelled"] != f"{fact['value']} {fact['attribute'].replace('_', ' ')}":
            yield "another column"
        for product, noun in ((item, said.get("anchor")), (other, said.get("other"))):
            if noun not in (None, "item", kinds[product]) and not self.says(product, noun):
                yield f"calls it {noun}"


def untruths(model, raw):
    """How many recommendations a full export has, and each untrue thing in them."""
    table, found = model.table(), []
    kinds = dict(model.products.frame.select("item_id", "kind").iter_rows())
    for item, reasons in table.group_by("item_id", maintain_order=True).agg("reason").iter_rows():
        entries = model.recommend(item)
        assert [entry.reason for entry in entries] == reasons
        found += [(item, e.item_id, e.reason, fault) for e in entries for fault in raw.faults(item, e, kinds)]
    return len(table), found
