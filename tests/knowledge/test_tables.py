import gzip
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from eccr.knowledge import shipped
from eccr.knowledge.tables import RESTRICTIONS

WORDNET = Path("/usr/share/wordnet")


def meanings(name):
    names = pl.col("names").list.eval(pl.element().str.strip_suffix("?"))
    return set(shipped.translation("en").filter(names.list.contains(name))["kind"])


def test_goods_are_high_and_descriptions_low():
    share = dict(shipped.goods().iter_rows())
    assert all(share[word] > 0.5 for word in ["mug", "candle", "necklace", "kettle", "cheese"])
    assert all(share[word] < 0.1 for word in ["red", "vintage", "large", "love", "quickly"])
    assert "xyzzy" not in share
    assert all(0 <= value <= 1 for value in share.values())


@pytest.mark.skipif(not (WORDNET / "cntlist.rev").exists(), reason="needs Debian's wordnet-base")
def test_the_script_rebuilds_the_shipped_goods_table(tmp_path):
    script = Path(__file__).parents[2] / "scripts/build_goods_table.py"
    subprocess.run([sys.executable, script, WORDNET, "--out", tmp_path], check=True)
    built, kept = (gzip.decompress((folder / "goods.tsv.gz").read_bytes()) for folder in [tmp_path, shipped.DATA])
    assert built == kept
    assert "Princeton University" in (tmp_path / "WORDNET_LICENSE").read_text()


def test_kinds_are_unique_and_go_with_other_known_kinds():
    kinds = shipped.kinds()
    assert kinds.filter(pl.col("kind").is_duplicated())["kind"].to_list() == []
    relations = shipped.relations()
    assert set(relations["other_kind"]) <= set(kinds["kind"])
    assert relations.filter(
        (pl.col("kind") == pl.col("other_kind")) | pl.struct("kind", "other_kind").is_duplicated()
    ).is_empty()
    assert kinds.filter(~pl.col("purpose").fill_null("").str.contains(r"^[A-Z].*[^.]$"))["kind"].to_list() == []


def test_every_mark_is_known():
    valued = {"audience": "women men kids baby", "animal": "dog cat bird fish horse rodent reptile poultry"}
    valued["restricted"] = " ".join(RESTRICTIONS)
    known = {"audience", "animal", "device", "model", "range", *shipped.dimensions()}
    known |= {f"{mark}={value}" for mark, values in valued.items() for value in values.split()}
    assert set(shipped.kinds()["marks"].explode().drop_nulls()) <= known


@pytest.mark.parametrize("language", shipped.languages())
def test_a_language_names_nearly_every_kind_in_lower_case(language):
    table = shipped.translation(language)
    assert set(table["kind"]) <= set(shipped.kinds()["kind"]) and table["kind"].is_unique().all()
    assert (table["names"].list.len() > 0).sum() >= 0.98 * len(shipped.kinds())
    assert [name for name in table["names"].explode().drop_nulls() if name != name.lower()] == []


@pytest.mark.parametrize("names", [("wallet case", "bumper", "phone cover"), ("sandal", "boot", "sneaker")])
def test_substitutes_share_a_kind(names):
    assert len(set.intersection(*map(meanings, names))) == 1


@pytest.mark.parametrize("pair", [("necklace", "earrings"), ("car charger", "wall charger"), ("ski boots", "shoes")])
def test_complements_do_not(pair):
    one, other = map(meanings, pair)
    assert one and other and not one & other


def test_an_ambiguous_name_stands_under_each_meaning():
    assert {"shoes", "bike pump", "breast pump"} <= meanings("pump")


@pytest.mark.parametrize(
    ("name", "member"),
    [
        ("colours", "rose gold"),
        ("patterns", "polka dot"),
        ("materials", "oak"),
        ("services", "frais de port"),
        ("placeholders", "n/a"),
        ("fit_columns", "lens_mount"),
        ("units", "mah"),
        ("marketing", "premium"),
        ("fit_cues", "für"),
        ("prepositions", "avec"),
        ("conjunctions", "und"),
        ("negations", "não"),
    ],
)
def test_word_lists_hold_clean_phrases(name, member):
    words = shipped.words(name)
    assert member in words
    # A semicolon missing at the end of a line would join two phrases.
    assert all(word == " ".join(word.lower().split()) for word in words)


def test_one_language_can_be_asked_for():
    assert "of" in shipped.words("conjunctions.nl") - shipped.words("conjunctions.en")


def test_each_audience_word_has_one_meaning():
    audiences = shipped.meanings("audiences")
    assert (audiences["ladies"], audiences["herren"]) == ("women", "men")
    assert sum(len(shipped.words(f"audiences.{group}")) for group in set(audiences.values())) == len(audiences)
