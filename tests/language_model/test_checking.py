import pytest

from eccr.language_model.checking import objection
from eccr.lists.schema import LISTS

PAIR = dict.fromkeys(LISTS) | {
    "anchor_title": "Zorbix Waterproof Black Case for Zeta Q4",
    "other_title": "Quillo Red Tempered Glass Screen Protector for Zeta Q4 and Zeta Q5",
    "anchor_noun": "case",
    "other_noun": "screen protector",
}
FIT = PAIR | {"fit_on": "model", "fit_value": "Zeta Q4", "reason": "Fits the Zeta Q4, like your case."}
BRAND = PAIR | {"match_on": "brand", "match_value": "Zorbix", "orders": 1, "reason": "From Zorbix, like your case."}
SIMILAR = PAIR | {"via": 3, "reason": "Shoppers who chose something like your case also picked this screen protector."}


@pytest.mark.parametrize(
    ("row", "sentence"),
    [
        (FIT, FIT["reason"]),
        (SIMILAR, SIMILAR["reason"]),
        (FIT, "Like your case, this screen protector is made for the Zeta Q4."),
        (FIT, "This tempered glass screen protector fits the Zeta Q4, like your black case."),
        (BRAND, "Both are from Zorbix, and shoppers have bought the two together."),
        (BRAND | {"orders": 9}, "Shoppers often buy this screen protector with your case."),
    ],
)
def test_supported_sentences_pass(row, sentence):
    assert objection(sentence, row) is None


@pytest.mark.parametrize(
    ("row", "sentence"),
    [
        (FIT, ""),
        (FIT, "Fits the Zeta Q4, like your"),
        (FIT, "Fits the Zeta Q4, your case."),
        (FIT, "Fits the Zeta Q4, like your."),
        (FIT, "fits the Zeta Q4, like your case."),
        (FIT, "Fits the Zeta Q4, fits the Zeta Q4."),
        (FIT, "Fits the <fit>, like your case."),
        (FIT, "Fits the Zeta Q5, like your case."),
        (FIT, "Fits the Zeta Q4 Pro, like your case."),
        (FIT, "Fits the Zeta Q4+, like your case."),
        (FIT, "Fits the Zeta, like your case."),
        (FIT, "Does not fit the Zeta Q4."),
        (FIT, "Fits the Zeta Q4, like your screen protector."),
        (FIT, "The Zeta Q4 that your case fits."),
        (FIT, "This waterproof screen protector fits the Zeta Q4."),
        (FIT, "Fits the Zeta Q4, like your red case."),
        (FIT, "From Zorbix, like your case."),
        (FIT, "Fits the Zeta Q4, and shoppers have bought the two together."),
        (FIT, "Fits the Zeta Q4 and matches your case."),
        (FIT, "Fits the Zeta Q4, with a lifetime warranty."),
        (FIT, "This is a good product."),
        (BRAND, "Fits your case, and is from Zorbix."),
        (BRAND, "From Quillo, like your case."),
        (BRAND, "Comes in Zorbix to match your case."),
        (BRAND, "From the Zorbix range, like your case."),
        (BRAND, "From Zorbix, and often bought with it."),
        (BRAND, "From Zorbix, and 1 shopper bought the two together."),
        (BRAND, "The same as your case."),
        (BRAND, "A great one for your case, made in Zorbix."),
        (SIMILAR, "Shoppers who chose your case also picked this screen protector."),
        (
            FIT | {"other_title": "Not Shatterproof Screen Protector"},
            "This shatterproof screen protector fits the Zeta Q4.",
        ),
    ],
)
def test_broken_or_unsupported_sentences_fail(row, sentence):
    assert objection(sentence, row)
