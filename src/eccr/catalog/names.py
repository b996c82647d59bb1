"""Where the shipped names of kinds stand in a text, through inflection, compounds and scripts without spaces."""

from functools import cache

import polars as pl
import Stemmer

from eccr.catalog.words import (
    WordSet,
    folded,
    in_dictionary,
    joined,
    listed,
    neighbour,
    place_in,
    tokenise,
    with_word_facts,
)
from eccr.knowledge import shipped
from eccr.knowledge.shipped import ENGLISH

_SHORTEST_HEAD, _SHORTEST_MODIFIER = 3, 3  # letters, of a compound's parts
_WIDEST_GAP = 4  # words
_LINKING_ENDS = ("", "s", "e", "n", "en", "es", "er")  # "Hund-e-leine"


@cache
def _names(language: str) -> pl.DataFrame:
    """Each `name`'s kind by `number`, whether it is `weak` (a name only in its own trade) and the `usual` one.

    An `implied` name is not in the language's table, but follows from one that is.
    """
    table = shipped.translation(language).join(shipped.kinds().select("kind", "number"), on="kind")
    table = table.select("number", name="names", first=pl.col("names").list.first()).explode("name").drop_nulls()
    name = pl.col("name")
    names = table.select(
        "number", name.str.strip_suffix("?"), weak=name.str.ends_with("?"), usual=name == pl.col("first"), implied=False
    )
    implied = []
    if language != ENGLISH:  # a loanword keeps its English senses
        implied.append(_names(ENGLISH).filter(~pl.col("weak"), name.is_in(names["name"].implode())))
    if shipped.languages()[language].head == "first":
        # A specialist shop leaves its trade unsaid, and writes "funda" for "funda de móvil".
        bare = names.with_columns(name.str.extract(r"^(\p{L}{4,}) "))
        implied.append(bare.filter(~_is_adjective(name, language)).drop_nulls())
    names = pl.concat([names, *(more.with_columns(weak=True, usual=False, implied=True) for more in implied)])
    return names.unique(["number", "name"], keep="first").sort("number", "name")


def _is_adjective(word: pl.Expr, language: str) -> pl.Expr:
    endings = shipped.languages()[language].adjectives
    return word.str.contains(f"(?i)({endings})$") if endings else pl.lit(False)


def _linking(language: str) -> frozenset[str]:
    return listed(f"prepositions.{language}", f"conjunctions.{language}")


def _stemmed(tokens: pl.DataFrame, language: str) -> pl.DataFrame:
    grammar = shipped.languages()[language]
    if grammar.stemmer is None:
        return tokens.with_columns(stem="word")
    forms = tokens["written"].unique()
    singular = forms.str.to_lowercase().str.strip_suffix(grammar.plural)
    cut = pl.Series(Stemmer.Stemmer(grammar.stemmer, 0).stemWords(singular.to_list()), dtype=pl.String)
    plain = pl.select(folded(pl.lit(cut)).str.replace_all("ı", "i")).to_series()
    return tokens.with_columns(stem=pl.col("written").replace_strict(forms, plain, return_dtype=pl.String))


@cache
def _name_tokens(language: str) -> pl.DataFrame:
    return _stemmed(tokenise(_names(language)["name"]).filter(~pl.col("mark")), language)


@cache
def known_words(language: str) -> frozenset[str]:
    return frozenset(_name_tokens(language)["stem"].unique().to_list())


@cache
def english_names() -> pl.Series:
    """As stems, joined by spaces."""
    return joined(_name_tokens(ENGLISH), "stem", len(_names(ENGLISH))).drop_nulls().unique()


@cache
def _english_name_set() -> WordSet:
    return WordSet(english_names())


def is_english_name(phrase: pl.Expr) -> pl.Expr:
    return _english_name_set().holds(phrase)


def _compound_parts(stem: str, known: frozenset[str]) -> list[str]:
    """A compound ends in its head, the longest known word there. Names and titles are split alike."""
    for cut in range(_SHORTEST_MODIFIER, len(stem) - _SHORTEST_HEAD + 1):
        before, head = stem[:cut], stem[cut:]
        if head in known:
            modifier = next((word for end in _LINKING_ENDS if (word := before.removesuffix(end)) in known), None)
            if modifier or len(head) > _SHORTEST_HEAD + 1:  # a short head ends many words by chance
                return [*_compound_parts(modifier or before, known), *_compound_parts(head, known)]
    return [stem]


def _run_together(stem: str, known: frozenset[str]) -> list[str]:
    """English shops leave out the space between two whole words: "almondmilk"."""
    cuts = () if stem in known else range(_SHORTEST_HEAD + 1, len(stem) - _SHORTEST_HEAD + 1)
    return next(([stem[:cut], stem[cut:]] for cut in cuts if stem[:cut] in known and stem[cut:] in known), [stem])


def _split(tokens: pl.DataFrame, language: str) -> pl.DataFrame:
    known, forms, stem = known_words(language), tokens.select(pl.col("stem").unique()), pl.col("stem")
    if language == ENGLISH:
        forms, split = forms.filter(stem.str.contains(r"^\p{L}{7,}$"), ~in_dictionary(stem)), _run_together
    elif shipped.languages()[language].compounds:
        split = _compound_parts
    else:
        return tokens
    parts = pl.Series([" ".join(split(form, known)) for form in forms["stem"].to_list()], dtype=pl.String)
    forms = forms.with_columns(parts=parts.str.split(" ")).filter(pl.col("parts").list.len() > 1)
    if forms.is_empty():
        return tokens
    tokens = tokens.join(forms, on="stem", how="left", maintain_order="left").explode("parts")
    return tokens.with_columns(stem=pl.coalesce("parts", "stem"), word=pl.coalesce("parts", "word")).drop("parts")


@cache
def _name_words(language: str) -> pl.DataFrame:
    """One row for each word of each `name` (a row of `_names`), with its `offset` and the name's `length`."""
    words = _name_tokens(language)
    if language != ENGLISH:  # "funda de móvil" is also written "funda para móvil" and "funda móvil"
        words = words.filter(~pl.col("word").is_in(_linking(language)))
    words = _split(words, language).select("stem", name="row", spelt="word")
    return words.with_columns(offset=place_in("name"), length=pl.len().over("name").cast(pl.Int64))


def prepare_names() -> None:
    """Every catalog is read in English, so its names can be made ready beside other work."""
    _name_words(ENGLISH)
    _english_name_set()


def _placed_words(tokens: pl.DataFrame, language: str) -> pl.DataFrame:
    """Each word's place (`at`) and `clause`. It is an `aside` after a preposition, and `open` if a noun may follow."""
    word = pl.col("word")
    cues = listed(f"prepositions.{language}", f"fit_cues.{language}") - {"fit", "suit", "of", "to", "de", "di"}
    dull = word.is_in(listed("colours", "materials", "patterns", "units", "audiences", "marketing", "sizes"))
    tokens = with_word_facts(
        tokens.drop("folded"),
        cue=word.is_in(cues | {"+"}),
        numeral=word.str.contains(r"^[\d.]+$"),
        parts=~word.is_in(["/", "&"]),  # "laptop & tablet bag" is one phrase
        dull=dull | word.str.contains(r"\d"),
        noun=word.str.contains(r"^\p{L}{3,}$") & ~dull,
        named=is_english_name(word),
    )
    # The preposition of "snap on case" and "3 in 1" brings in no other thing.
    paired = pl.concat_str(word, neighbour("word", 1), separator=" ").is_in(listed("particles"))
    particle = pl.any_horizontal("paired", neighbour("paired", -1), neighbour("numeral", -1) & (word == "in"))
    first = neighbour("row", -1).is_null()
    tokens = tokens.with_columns(paired=paired).with_columns(cue=pl.col("cue") & ~particle.fill_null(False) & ~first)
    tokens = tokens.with_columns(clause=(pl.col("cue") | (pl.col("mark") & pl.col("parts")) | first).cum_sum())
    is_open = ((pl.col("clause").shift(-1) == pl.col("clause")) & pl.col("noun").shift(-1)).fill_null(False)
    tokens = tokens.select(
        *("row", "written", "word", "mark", "clause", "dull"),
        aside=pl.col("cue").any().over("clause"),
        open=is_open,
        modifies=is_open & pl.col("named").shift(-1),
    )
    kept = ~pl.col("mark") & (~word.is_in(_linking(language)) if language != ENGLISH else True)
    words = _split(_stemmed(tokens.filter(kept), language), language)
    # Where the noun comes first, what follows it describes it: "champú para cabello seco" is no dry shampoo.
    noun = (place_in("clause") == 0) | (shipped.languages()[language].head == "last")
    return words.with_columns(at=pl.int_range(pl.len()), place=place_in("row"), purpose=pl.col("aside") & noun)


def find_names(tokens: pl.DataFrame, language: str) -> pl.DataFrame:
    """Each name in each text (`row`), with its kind's `number`. The likeliest head is first in `order`.

    A name's words may stand `apart`, as in "cycling winter gloves". One inside a longer name does not count.
    """
    grammar, words = shipped.languages()[language], _placed_words(tokens, language)
    present = words.group_by("stem").len("uses").with_row_index("code")
    codes = words.select("row", "stem", "at", "aside", "purpose").join(present, on="stem").drop("stem", "uses")
    name_words = _name_words(language).join(present, on="stem").filter(pl.len().over("name") == pl.col("length"))
    rarest = name_words.sort("uses").unique("name", keep="first").select("name", "code")
    tried = codes.select("row", "code").join(rarest, on="code").select("row", "name").unique()
    hits = tried.join(name_words.drop("stem", "spelt", "uses").with_row_index("part"), on="name")
    hits = hits.join(codes, on=["row", "code"])
    hits = hits.filter(pl.col("offset").n_unique().over("row", "name") == pl.col("length"))
    hits = hits.with_columns(start=pl.col("at") - pl.col("offset"))
    hits = hits.with_columns(apart=pl.len().over("name", "start") < pl.col("length"))
    head = 0 if grammar.head == "first" else pl.col("length") - 1
    found = hits.filter(pl.col("offset") == head, grammar.spaced | ~pl.col("apart"))
    # A name's other words stand near its head, or say what the product is for: "case for the new tablet".
    others = found.filter("apart").select("row", "name", head="at").join(hits, on=["row", "name"])
    close = (pl.col("at") - pl.col("head")).abs() <= _WIDEST_GAP
    others = others.filter(pl.col("purpose") | close & (~pl.col("aside") | (pl.col("at") == pl.col("head"))))
    near = others.filter(pl.col("offset").n_unique().over("name", "head") == pl.col("length")).select("name", at="head")
    found = pl.concat([found.filter(~pl.col("apart")), found.filter("apart").join(near, on=["name", "at"], how="semi")])
    found = found.with_columns(
        start=pl.when("apart").then("at").otherwise("start"),
        end=pl.when("apart").then("at").otherwise(pl.col("start") + pl.col("length") - 1),
    )
    spans = found.select("start", "end").unique().sort("start", "end", descending=[False, True])
    outer = spans.filter(pl.col("end") > pl.col("end").cum_max().shift(1).fill_null(-1))
    # Words that stand apart can make a name of the same head more exact: "road bike winter inner tube".
    heads = outer.select(at="start" if grammar.head == "first" else "end", whole=pl.col("end") - pl.col("start") + 1)
    found = found.join(heads, on="at").filter(pl.col("length") >= pl.col("whole") + pl.col("apart"))
    found = found.hstack(words.select("stem", "word", "clause", "dull", "open", "modifies", "place")[found["at"]])
    found = found.drop("name").hstack(_names(language)[found["name"]])
    spelt = found.select(row=pl.row_index(), at=pl.int_ranges("start", pl.col("end") + 1)).explode("at").drop_nulls()
    spelt = spelt.hstack(words.select("written", "word")[spelt["at"]])
    found = found.with_columns(
        said=joined(spelt, "written", len(found)).str.to_lowercase(),
        phrase=joined(spelt, "word", len(found)),
        spelt=name_words["spelt"][found["part"]],
    )
    inflected = pl.col("word") != pl.col("spelt")
    side = 1 if grammar.head == "first" else -1
    return found.select(
        *("row", "number", "weak", "usual", "implied", "length", "apart", "aside", "name", "said", "phrase", "stem"),
        words_before="place",
        order=pl.col("clause").cast(pl.Int64) * len(words) + side * pl.col("at"),
        dull=(pl.col("dull") | inflected & _is_adjective(pl.col("said"), language)) & (pl.col("length") == 1),
        open=pl.col("open") & (language == ENGLISH),
        modifies=pl.col("modifies") & pl.col("weak") & (language == ENGLISH),
        inflected=inflected,
        by_chance=inflected
        & (pl.col("length") == 1)
        & (pl.col("stem").str.len_chars() <= _SHORTEST_HEAD)
        & in_dictionary(pl.col("word")),
    )
