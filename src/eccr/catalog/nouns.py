"""What to call a product in a sentence. A wrong noun is a false statement, so doubt gives none."""

import polars as pl

from eccr.catalog.heads import senses
from eccr.catalog.words import listed, neighbour

_SINGULAR = r"(?i)([su']s|lens|canvas|atlas|gas|chamois|tennis|thermos|series|[^s])$"


def _places(tokens: pl.DataFrame, mentioned: pl.Series) -> pl.DataFrame:
    """For each token, what its place in the title says. `mentioned` are the tokens that end a possible head."""
    word, before, after = pl.col("word"), neighbour("word", -1), neighbour("word", 1)
    pairs = (pl.concat_str(pair, separator=" ") for pair in ([before, word], [word, after]))
    measure = before.str.contains(r"^[\d.]+$") & (word == "in")  # "3 in 1", "10 in"
    particle = pl.any_horizontal(measure, *(pair.is_in(listed("particles")) for pair in pairs)).fill_null(False)
    prepositions = listed("prepositions.en", "fit_cues.en") - {"of", "to", "fit", "suit"} | {"+"}
    conjunctions = listed("conjunctions.en") | {"&"}
    serial = (word == ",") & neighbour("word", 2).is_in(conjunctions).fill_null(False)  # "ham, egg and chips"
    tokens = tokens.with_row_index("at").with_columns(
        preposition=word.is_in(prepositions) & ~particle, joins=word.is_in(conjunctions) | serial
    )
    preposition, joins = pl.col("preposition"), pl.col("joins")
    describing = word.is_in(listed("colours", "materials", "patterns", "units", "audiences", "marketing", "sizes"))
    tokens = tokens.with_columns(
        clause=(preposition | (pl.col("mark") & ~joins & (word != "/")) | before.is_null()).cum_sum(),
        telling=word.str.contains(r"^\p{L}{3,}$") & ~describing & ~joins & ~preposition,
    )

    def later(flag: pl.Expr) -> pl.Expr:
        return pl.when(flag).then("at").max().over("clause").fill_null(0) > pl.col("at")

    tokens = tokens.with_columns(last=~later(pl.col("telling")))
    known = pl.col("at").is_in(mentioned.implode()) & (pl.col("telling") | word.is_in(senses()["phrase"].implode()))
    # A word that mostly ends its clause is a noun, whether or not we know it: "badge" in "head tube badge".
    tokens = tokens.with_columns(known=known, closes=pl.col("telling") & (pl.col("last").mean().over("word") > 0.5))
    return tokens.select(
        "last",
        modifies=later(pl.col("known")) | neighbour("closes", 1).fill_null(False),
        # What follows "with" or "in" is another thing: "pencils in a tube". "By" brings in a maker.
        aside=(preposition & (word != "by")).cum_sum().over("row") > 0,
        # The second of two things is not the whole product: "mac and cheese", "cabinet 2 drawers".
        second=(neighbour("joins", -1) | (before.str.contains(r"^\d$") & neighbour("known", -2))).fill_null(False),
        shouted=~pl.col("written").str.contains(r"\p{Ll}").any().over("row"),
    )


def _standing_as_heads(found: pl.DataFrame, tokens: pl.DataFrame) -> pl.DataFrame:
    """The proposals of titles that stand where English puts a head."""
    places = _places(tokens, found["at"])
    second = places["second"].gather(found["at"] - found["length"] + 1)
    return found.hstack(places[found["at"]]).filter(~second, ~pl.col("aside"), ~pl.col("modifies"))


def _from_titles(heads: pl.DataFrame) -> pl.DataFrame:
    # A title that ends in "banana" is about one, though most titles with that word are not.
    closing = pl.col("last") & pl.col("named") & pl.col("at_home")
    trusted = pl.col("agreed") & (pl.col("reliability") >= pl.when("last").then(0.05).otherwise(0.4))
    best = heads.filter(closing | trusted).sort(trusted, "share", "phrase").group_by("row").last()
    return best.select("row", "written", "shouted")


def _from_types(types: pl.DataFrame, heads: pl.DataFrame) -> pl.DataFrame:
    """A type's own name, where that is one known thing and the title names no other."""
    credible = pl.col("at_home") | (pl.col("reliability") >= 0.05)
    rivals = heads.filter("named", credible, ~pl.col("won").any().over("mention"))
    shouted = not types["written"].str.contains(r"\p{Ll}").any()
    found = types.filter("whole", "agreed", pl.col("name").is_not_null()).join(rivals, on="row", how="anti")
    # The table knows that one of "Beanies" is a beanie, and that one of "Goggles" is goggles.
    return found.select("row", written=pl.when("plural").then("name").otherwise("written"), shouted=shouted)


def _in_a_sentence() -> pl.Expr:
    """The `written` form in lower case. "USB" keeps its capitals, unless everything is `shouted`."""
    word, written = pl.element(), pl.col("written")
    acronym = word.str.contains(r"^\p{Lu}[\p{Lu}\d]{1,3}$") & ~word.str.contains(r"[AEIOU].*[AEIOU]|^.[AEIOU]..")
    words = pl.when("shouted").then(written.str.to_lowercase()).otherwise(written).str.split(" ")
    words = words.list.eval(pl.when(acronym).then(word).otherwise(word.str.to_lowercase()))
    return words.list.join(" ").str.replace(r"^(\p{L}) ", "${1}-")


def choose_nouns(proposals: pl.DataFrame, tokens: pl.DataFrame, chosen: pl.Series) -> pl.DataFrame:
    """Each product's `noun` and whether it is `plural`, from the settled proposals and the config's kinds."""
    won = pl.col("won")
    proposals = proposals.with_columns(
        agreed=won & ((pl.col("share") * won).sum().over("row") >= 0.55),
        named=(pl.col("prior") >= 0.3) & (pl.col("weight") >= 0.9),
        at_home=pl.col("department") == pl.col("department").filter(won).first().over("row"),
    )
    heads = _standing_as_heads(proposals.filter("in_title"), tokens)
    found = pl.concat([_from_titles(heads), _from_types(proposals.filter("is_type"), heads)])
    found = found.unique("row", keep="first").select("row", noun=_in_a_sentence())
    read = pl.repeat(None, len(chosen), dtype=pl.String, eager=True).scatter(found["row"], found["noun"])
    noun = pl.coalesce(chosen, read)
    return pl.select(noun=noun, plural=~noun.str.contains(_SINGULAR).fill_null(True))
