"""Each import file's columns, limits and escapes."""

import liquid
import polars as pl
import pytest
from platforms.mock_shops import Google, Magento, Shopify, WooCommerce, fit_with_lists, read_rows, write_rows

import eccr
from eccr.errors import ConfigError
from eccr.exports.platforms import formats

COMPLEMENTARY = (
    "Complementary products (product.metafields.shopify--discovery--product_recommendation.complementary_products)"
)
SHOPIFY_CELLS = {f"Option{number} {part}": "" for number in (2, 3) for part in ("Name", "Value")} | {
    "Status": "active",
    "Option1 Name": "Title",
    "Option1 Value": "Default Title",
    "Links by eccr (product.metafields.eccr.links)": "pegs; lamp",
}
WOO_MARKS = "id:101, pegs, id:103, lamp"
HOSTILE = {"tent": "<script>alert(1)</script>", "pegs": "'; drop table x; --", "lamp": 'A "B",\nC &amp;  D'}


@pytest.mark.parametrize(
    ("platform", "slot", "row"),
    [
        (Shopify, "page", {"Handle": "tent", "Title": "Ridge Tent", COMPLEMENTARY: "pegs; lamp"} | SHOPIFY_CELLS),
        (WooCommerce, "page", {"SKU": "tent", "Upsells": "pegs, lamp", "Meta: eccr_links": WOO_MARKS}),
        (WooCommerce, "cart", {"SKU": "tent", "Cross-sells": "pegs, lamp", "Meta: eccr_cart_links": WOO_MARKS}),
        (Magento, "page", {"sku": "tent", "related_skus": "pegs,lamp", "related_position": "1,2"}),
        (Magento, "cart", {"sku": "tent", "crosssell_skus": "pegs,lamp", "crosssell_position": "1,2"}),
        (Google, "page", {"id": "tent", "related_product": "often_bought_with:id:pegs,accessory:id:lamp"}),
    ],
)
def test_only_the_columns_that_the_update_needs(platform, slot, row, tmp_path):
    shop = platform(tmp_path).fit(tent=["pegs", "lamp"])
    assert "Wrote 2 links for 1 product" in shop.write(slot=slot)
    assert read_rows(shop.out) == [row]


@pytest.mark.parametrize("platform", [Shopify, WooCommerce, Magento, Google])
def test_no_lists_give_a_file_without_rows(platform, tmp_path):
    shop = platform(tmp_path).fit()
    assert "Wrote 0 links" in shop.write()
    assert read_rows(shop.out) == []


@pytest.mark.parametrize(("platform", "most"), [(Shopify, 10), (Google, 30)])
def test_the_platforms_limit_counts_the_merchants_links_and_never_cuts_them(platform, most, tmp_path):
    skus = [f"p{number:02}" for number in range(45)]
    shop = platform(tmp_path, {sku: f"Thing {sku}" for sku in skus})
    shop.links["page"] = {"p00": ["p44", "p43"], "p01": skus[2 : most + 4]}
    shop.fit(p00=skus[1:], p01=["p44"]).write(k=50)
    shop.import_()
    assert shop.links["page"] == {"p00": ["p44", "p43", *skus[1 : most - 1]], "p01": skus[2 : most + 4]}


def test_shopify_titles_return_untouched_and_formulas_are_not_written(tmp_path):
    shop = Shopify(tmp_path, HOSTILE | {"sum": "=SUM(A1)", "cmd": "@SUM(1)|x", "sale": "-40% Jacket (Red)"})
    titles = dict(shop.titles)
    said = shop.cycle(tent=["sum"], pegs=["tent"], lamp=["pegs"], sum=["tent"], cmd=["tent"], sale=["cmd"])
    assert shop.links["page"] == {"tent": ["sum"], "pegs": ["tent"], "lamp": ["pegs"], "sale": ["cmd"]}
    assert "no list for 2 products ('cmd', 'sum')" in said
    assert shop.titles == titles


def test_woocommerce_escapes_skus_where_it_has_no_ids(tmp_path):
    skus = ["a,b", "=1+1", "123", "-5", "0", "id:7", "end\\"]
    shop = WooCommerce(tmp_path, {sku: f"Thing {number}" for number, sku in enumerate(skus)})
    shop.with_ids = False
    shop.links["page"]["123"] = ["a,b"]
    said = shop.cycle(**{"=1+1": ["0", "-5", "a,b", "id:7", "end\\", "123"], "123": ["=1+1"], "0": ["123"]})
    assert shop.links["page"] == {"=1+1": ["-5", "a,b", "123"], "123": ["a,b", "=1+1"]}
    assert ("'=1+1", "'-5, a\\,b, 123") in [(row["SKU"], row["Upsells"]) for row in read_rows(shop.out)]
    assert "no list for 1 product ('0')" in said
    assert "no link to 3 products" in said
    shop.cycle()
    assert shop.links["page"] == {"=1+1": [], "123": ["a,b"]}


@pytest.mark.parametrize(("platform", "odd"), [(Magento, "a,b"), (Magento, "__EMPTY__VALUE__"), (Google, "a:b c")])
def test_an_id_that_cannot_be_expressed_is_named_and_its_place_refilled(platform, odd, tmp_path):
    shop = platform(tmp_path, {"tent": "Ridge Tent", odd: "Steel Pegs", "lamp": "Storm Lamp"})
    said = shop.fit(**{"tent": [odd, "lamp"], odd: ["tent"]}).write(k=1)
    shop.import_()
    assert shop.links["page"] == {"tent": ["lamp"], odd: ["tent"]}
    assert f"no link to 1 product ({odd!r})" in said


def test_a_large_shopify_file_comes_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(formats.Shopify, "most_bytes", 70)
    shop = Shopify(tmp_path)
    shop.variants["mat"] = [{"Size": size} for size in ("Short", "Regular", "Long", "Double", "Wide")]
    said = shop.fit(**{sku: ["mug"] for sku in shop.titles if sku != "mug"}).write()
    parts = sorted(tmp_path.glob("import*.csv"))
    assert len(parts) > 1
    assert all(str(part) in said for part in parts)
    handles = [handle for part in parts for handle in {row["Handle"] for row in read_rows(part)}]
    assert sorted(handles) == sorted(set(shop.titles) - {"mug"})
    monkeypatch.undo()
    shop.write()
    assert [bool(read_rows(part)) for part in parts] == [part == shop.out for part in parts]


def test_a_feeds_variants_link_to_variants_that_fit_and_are_in_stock(tmp_path):
    def item(sku, title, group="", related="", **more):
        return {"id": sku, "title": title, "item_group_id": group, "related_product": related} | more

    rows = [
        item("case-a", "Slim Case - Alpha", "case", mount="Alpha"),
        item("case-b", "Slim Case - Beta", "case", "substitute:id:strap-red,required_part:gtin:1", mount="Beta"),
        item("case-c", "Slim Case - Gamma", "case", mount="Gamma"),
        item("film-a", "Screen Film - Alpha", "film", mount="Alpha"),
        item("film-b", "Screen Film - Beta", "film", mount="Beta"),
        item("strap-blue", "Wrist Strap - Blue", "strap"),
        item("strap-red", "Wrist Strap - Red", "strap"),
    ]
    feed, out = write_rows(tmp_path / "feed.tsv", rows, "\t"), tmp_path / "out.tsv"
    model = fit_with_lists(feed, tmp_path / "model", {"case": ["film", "strap"]}, {"fit": {"columns": ["mount"]}})
    model.stock.update({"strap-blue": False})
    model.export(out, format="google")
    assert {row["id"]: row["related_product"] for row in read_rows(out)} == {
        "case-a": "often_bought_with:id:film-a,accessory:id:strap-red",
        "case-b": "substitute:id:strap-red,required_part:gtin:1,often_bought_with:id:film-b",
        "case-c": "accessory:id:strap-red",
    }


@pytest.mark.parametrize(
    ("platform", "column", "cell", "snippet"),
    [
        (Shopify, "Reasons (product.metafields.eccr.reasons)", "pegs: Why pegs.\nlamp: Why lamp.", "liquid"),
        (WooCommerce, "Meta: eccr_reasons", "pegs: Why pegs.\nlamp: Why lamp.", "php"),
        (Magento, "eccr_reasons", "pegs: Why pegs.\nlamp: Why lamp.", "phtml"),
    ],
)
def test_reasons_go_along_with_a_snippet(platform, column, cell, snippet, tmp_path):
    shop = platform(tmp_path)
    shop.links["page"]["tent"] = ["mug"]
    shop.fit(tent=["pegs", "lamp"]).write(reasons=True)
    assert read_rows(shop.out)[0][column] == cell
    assert "reasons" in (tmp_path / f"import.snippet.{snippet}").read_text()


def test_the_shopify_snippet_shows_each_reason_as_text(tmp_path):
    shop = Shopify(tmp_path, HOSTILE).fit(pegs=["tent", "lamp"])
    shop.write(slot="cart", reasons=True)
    *_, links, _, reasons = read_rows(shop.out)[0].values()
    others = [{"handle": h, "title": HOSTILE[h], "url": f"/products/{h}", "available": True} for h in links.split("; ")]
    fields = {"cart_products": {"value": others}, "cart_reasons": {"value": reasons.replace("Why lamp", "<b>: hi")}}
    snippet = (tmp_path / "import.snippet.liquid").read_text()
    page = liquid.render(snippet, slot="cart", product={"metafields": {"eccr": fields}})
    assert '&lt;script&gt;alert(1)&lt;/script&gt;</a><p class="eccr-reason">Why tent.</p></li>' in page
    assert '<p class="eccr-reason">&lt;b&gt;: hi.</p>' in page


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("x.csv", {"format": "shopify"}, "did not come from Shopify.*use the format google"),
        ("x.csv", {"format": "etsy"}, "no format 'etsy'"),
        ("x.tsv", {"format": "google", "slot": "cart"}, "no slot 'cart'"),
        ("x.tsv", {"format": "google", "reasons": True}, "no place for reasons"),
        ("x.xml", {"format": "google"}, "must end in .tsv"),
        ("catalog.tsv/x.tsv", {"format": "google"}, "cannot be written"),
    ],
)
def test_a_refused_export_writes_and_records_nothing(name, options, message, tmp_path):
    shop = Google(tmp_path).fit(tent=["pegs"])
    with pytest.raises(ConfigError, match=message):
        shop.model.export(tmp_path / name, **options)
    assert not (tmp_path / name).exists()
    assert shop.model.state.exported("google", "page").is_empty()


def test_a_woocommerce_catalog_that_hides_the_present_links_is_refused(tmp_path):
    catalog = pl.read_csv(WooCommerce(tmp_path).export()).drop("Upsells")
    with pytest.raises(ConfigError, match="no Upsells column"):
        eccr.fit(catalog).export(tmp_path / "x.csv", format="woocommerce")
