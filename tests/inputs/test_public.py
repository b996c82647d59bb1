"""Which columns and products of a catalog a shopper may learn of."""

import polars as pl
import pytest
from inputs.reading import Reader
from refit.camping import catalog, orders

import eccr
from eccr.inputs.public import public_attributes


@pytest.fixture
def read(tmp_path):
    return lambda text, **config: Reader(tmp_path)(text, config=config).catalog


def public(products, *named):
    return set(public_attributes(products, named)["name"])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("id,title,Factory,EK,Remark,Supplier colour,Colour,Farbe\n1,Mug,a,b,c,d,e,f", {"colour", "farbe"}),
        ("id,title,Brand,Vendor,Manufacturer\n1,Mug,a,b,c", {"brand"}),
        ("id,title,Manufacturer\n1,Mug,a", {"manufacturer"}),
        (
            "Handle,Title,Vendor,Option1 Name,Option1 Value,A (product.metafields.custom.factory),"
            "B (product.metafields.custom.manufacturer),C (product.metafields.shopify.lid-type)\n"
            "mug,Mug,Fell,Rim,Gold,x,y,Screw",
            {"brand", "rim", "lid_type"},
        ),
        (
            "ID,Type,SKU,Name,Published,Attribute 1 name,Attribute 1 value(s),Attribute 1 visible,"
            "Attribute 2 name,Attribute 2 value(s),Attribute 2 visible,Meta: recall\n"
            "1,simple,a,Mug,1,Rim,Gold,1,Factory,x,0,y\n2,simple,b,Cup,1,Factory,x,1,,,,",
            {"rim"},
        ),
        ('sku,name,product_online,additional_attributes\na,Mug,1,"factory=x,color=Red"', {"color"}),
        ("id,title,image_link,factory,product_detail\na,Mug,,x,Top:Rim:Gold", {"rim"}),
    ],
)
def test_only_known_and_displayed_attributes_are_public(read, content, names):
    assert public(read(content)) == names


@pytest.mark.parametrize(
    "config",
    [
        None,
        {"inputs": {"public_columns": ["Factory"]}},
        {"matches": {"important": {"tent": ["factory"]}}},
    ],
)
def test_a_column_is_a_match_only_if_the_merchant_names_it(config):
    makers = {"Tent": "Kestrel", "Tent Pegs": "Kestrel", "Teapot": "Heron", "Tea Strainer": "Heron"}
    model = eccr.fit(catalog(factory=makers).drop("product_type"), orders=orders(), config=config)
    assert ("Kestrel" in str(eccr.inspect(model, "Tent")["matches"])) == bool(config)
    assert config or "Kestrel" not in str([entry.to_dict() for entry in model.recommend("Tent")])


@pytest.mark.parametrize(("column", "read_as_fit"), [("model", True), ("remark", False)])
def test_a_variants_private_cell_states_no_fit(column, read_as_fit):
    rows = [
        {"item_id": f"{thing} {n}", "title": f"{thing} for Nova {n}"}
        for n in (20, 30, 40)
        for thing in ("Case", "Charger")
    ]
    rows += [
        {"item_id": f"film-{n}", "title": "Screen Protector", "parent_id": "film", column: f"for Nova {n}"}
        for n in (20, 30)
    ]
    model = eccr.fit(pl.DataFrame(rows))
    assert any(fact["type"] == "fit" for fact in model.explain("Case 20", "film").evidence) == read_as_fit


@pytest.mark.parametrize(
    ("header", "sold", "withheld"),
    [
        ("status", ["active", "", "Out of stock", "On sale"], ["draft", "Archived", "DISCONTINUED", "phase 2"]),
        ("Product Status", ["new", "used", "A"], ["inactive", "Entwurf", "pending review"]),
        ("status", ["1"], ["0"]),
        ("published", ["yes", "1999", ""], ["FALSE", "0"]),
        ("is_active", ["1"], ["0"]),
        ("Discontinued", ["no", "0", ""], ["Y", "1", "x"]),
        ("deleted_at", ["", "NULL"], ["2026-01-01"]),
        ("availability", ["in stock", "sold out"], ["discontinued"]),
    ],
)
@pytest.mark.parametrize("image", ["image", "image_link"])  # the latter is read as a feed
def test_a_plain_catalogs_drafts_are_not_for_sale(read, header, sold, withheld, image):
    rows = "".join(f"{at},Mug {at},5,,{cell}\n" for at, cell in enumerate(sold + withheld))
    products = read(f"id,title,price,{image},{header}\n{rows}").products
    assert products["sellable"].to_list() == [True] * len(sold) + [False] * len(withheld)


@pytest.mark.parametrize(("named", "sellable"), [("Phase", [True, False]), ("", [True, True])])
def test_the_config_names_the_status(read, named, sellable):
    products = read("id,title,Phase,status\n1,Mug,live,draft\n2,Cup,later,active", catalog={"status": named}).products
    assert products["sellable"].to_list() == sellable


def test_a_draft_variant_lends_its_product_nothing(read):
    found = read("id,title,parent,price,status,color\na,Mug,m,5,active,Red\nb,Mug,m,1,draft,Gold\nc,Cup,n,1,draft,")
    assert public_attributes(found, [])["value"].to_list() == ["Red"]
    assert found.withheld_variants.to_list() == ["b"]
    assert found.products.select("price", "sellable").rows() == [(5, True), (1, False)]
    assert found.variants.filter(pl.col("variant_id") == "b")["available"].item() is False
