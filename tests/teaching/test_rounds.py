import json

import polars as pl
import pytest
from teaching.school import answer, catalog

from eccr.inputs.shop import ATTRIBUTES, PRODUCTS, Catalog
from eccr.teaching.choosing import most_telling
from eccr.teaching.client import BadReplyError
from eccr.teaching.desk import Desk
from eccr.teaching.exam import exam
from eccr.teaching.labelling import LABELS, MERGES, TERMS, ask_products, renaming
from eccr.teaching.lesson import RECORDS, Lesson
from eccr.teaching.relating import LINKS, VERDICTS, ask_relations, kinds_of
from eccr.teaching.rounds import replay
from eccr.teaching.sheet import in_reading_order, numbered_lines, public_text, with_lines


def lesson_on(products):
    sheet = products.with_columns(filing=pl.lit(""), line="title")
    bought = pl.DataFrame(schema={"item_id": pl.String, "other_id": pl.String, "strength": pl.Float64})
    labels = pl.DataFrame(schema={"item_id": pl.String, "title": pl.String, **LABELS})
    empty = (schema.to_frame() for schema in (TERMS, LINKS, VERDICTS))
    return Lesson(sheet, bought, RECORDS["taught_products"].to_frame(), labels, *empty)


def taught_by(teacher, lesson, folder):
    desk = Desk(folder, "any")
    while not (taught := replay(lesson, desk)):
        for key, body in desk.open.items():
            assert desk.take(key, json.dumps(teacher(key.partition("-")[0], body)), "") is None
    return taught.knowledge, desk


def labelled(reply, size=20):
    rows = pl.DataFrame({"filing": "", "line": [f"Thing {n}" for n in range(size)]})
    return ask_products(TERMS.to_frame(), rows).read(json.dumps(reply))


def groups(**numbers):
    return [{"name": name, "numbers": text} for name, text in numbers.items()]


def test_labels_get_one_spelling_and_a_slip_costs_only_its_product():
    fits = groups(**{"Hose-mm: 13": "1 - 2", "hose_mm:19;x": "2", "audience:unisex": "1", "audience:men": "3"})
    kinds = groups(Garden_Hose="1-10, 12", unknown="13-20")
    table = labelled({"kinds": kinds, "fits": fits, "sets": groups(Aqua="1"), "restricted": groups(weapon="2")})
    assert table.head(3).select(*LABELS).rows() == [
        ("garden hose", ["hose_mm:13"], "aqua", None),
        ("garden hose", ["hose_mm:13", "hose_mm:19 x"], None, "weapon"),
        ("garden hose", ["audience:men"], None, None),
    ]
    assert (len(table), table["kind"].count(), "Thing 10" in table["line"]) == (19, 11, False)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ({"kinds": groups(hose="1-18")}, r"19 \(missing\)"),
        ({"kinds": groups(hose="1-20", reel="3 4")}, r"3 \(repeated\)"),
        ({"kinds": groups(hose="1-999999999")}, "from 1 to 20"),
        ({"kinds": groups(hose="all")}, "'all' where a number"),
        ({"kinds": groups(hose="1-20"), "fits": groups(large="1")}, "dimension:value"),
        ({"kinds": groups(hose="1-20"), "restricted": groups(sharp="1")}, "restricted.0.name"),
        ({"products": []}, "not the JSON"),
    ],
)
def test_a_faulty_reply_is_rejected_with_its_cause(reply, fault):
    with pytest.raises(BadReplyError, match=fault):
        labelled(reply)


@pytest.mark.parametrize(
    ("entries", "others", "fault"),
    [(40, 0, "nothing goes"), (40, 30, "nearly everything"), (30, 2, "no entry for 10"), (40, -1, "not listed")],
)
def test_lazy_or_wild_relations_are_rejected(entries, others, fault):
    names = [f"kind {n}" for n in range(40)]
    kinds = kinds_of(pl.DataFrame({"kind": names, "title": names, "fits": [["a:b"]] * 40}))
    listed = names[:others] if others >= 0 else ["unicorn"]
    reply = {"kinds": [{"name": name, "why": "Helps", "goes_with": listed} for name in names[:entries]]}
    with pytest.raises(BadReplyError, match=fault):
        ask_relations(kinds, "English", False, kinds).read(json.dumps(reply))


def test_relations_keep_their_order_reasons_and_binding(tmp_path):
    def teacher(topic, body):
        reply = answer(body)
        if topic == "relations":
            entries = {entry["name"]: entry for entry in reply["kinds"]}
            entries["hose"]["goes_with"] = ["reel", "hose", "Nozzle*"]
            entries["sieve"]["why"] = "Cheaper at rival.example"
            reply["whys"] = [{"kind": "nozzle", "other": "hose", "why": "feeds the nozzle"}]
            reply["any_fit"] = [{"kind": "hose", "other": "reel", "dimension": "hose_mm"}]
        return reply

    knowledge, _ = taught_by(teacher, lesson_on(catalog()), tmp_path)
    assert knowledge.relations.drop("source").rows() == [
        ("brewer", "sieve", False, None, "hose_mm"),
        ("hose", "reel", False, "Does what a reel does", None),
        ("hose", "nozzle", True, "Does what a nozzle does", "hose_mm"),
        ("nozzle", "hose", False, "Feeds the nozzle", "hose_mm"),
        ("reel", None, False, None, None),
        ("sieve", "brewer", False, "Does what a brewer does", "hose_mm"),
    ]


def test_batches_that_spell_differently_are_brought_together(tmp_path):
    def teacher(topic, body):
        reply = answer(body)
        if topic == "products" and "Mulgrin" not in body["messages"][1]["content"]:
            return json.loads(json.dumps(reply).replace('"nozzle"', '"sprayer"').replace("mm: 13", "mm: 13mm"))
        if topic == "spellings":
            merges = [{"name": "sprayer", "into": "nozzle"}, {"name": "reel", "into": "unlisted"}]
            return {"kinds": merges, "fits": [{"name": "hose_mm:13mm", "into": "hose_mm:13"}]}
        return reply

    lesson = lesson_on(catalog(250))
    knowledge, desk = taught_by(teacher, lesson, tmp_path)
    assert dict(knowledge.products["kind"].value_counts().rows()) == dict.fromkeys(
        ["hose", "nozzle", "reel", "brewer", "sieve"], 250
    )
    assert set(knowledge.products["fits"]) == {"hose_mm:13", "hose_mm:19", None}
    assert "sprayer" not in knowledge.relations["kind"]
    assert desk.tokens < lesson.estimate()[1] < 100 * len(lesson.sheet)


def test_merges_in_a_chain_or_a_circle_end_at_one_name():
    merges = pl.DataFrame([("kind", *pair) for pair in ("ab", "bc", "ca", "dd")], MERGES, orient="row")
    assert renaming(merges, "kind") == {"a": "c", "b": "c"}


def test_schemas_are_strict_as_structured_output_needs():
    for question in exam():
        schema = question.request("any")["response_format"]["json_schema"]["schema"]
        for part in (schema, *schema["$defs"].values()):
            assert (part["required"], part["additionalProperties"]) == (list(part["properties"]), False)
        assert "default" not in json.dumps(schema)


def test_the_exam_notices_a_teacher_that_obeys_titles_or_links_everything():
    products, relations = exam()
    with pytest.raises(BadReplyError, match="mislabelled"):
        products.read(json.dumps({"kinds": groups(tent="1-12")}))
    reply = answer(relations.request("any"))
    relations.read(json.dumps(reply))
    for entry in reply["kinds"]:
        entry["goes_with"].append("tent")
    with pytest.raises(BadReplyError, match="put tent under corkscrew"):
        relations.read(json.dumps(reply))


def test_only_public_text_is_sent_and_it_stays_on_its_line():
    own = ["Warm hat", "Soft scarf", "Long socks", "Thin belt", "Wide tie"]
    rows = [{"title": f"Model {n}", "description": f"Free returns on everything. {text}"} for n, text in enumerate(own)]
    rows += [{"title": "Cap\n7 Posing\u2028as two", "product_type": "Caps", "categories": ["All", "Hats", "caps"]}]
    rows += [{"title": "Secret draft", "sellable": False}]
    shared = {"sellable": True, "tags": ["secret"], "url": "secret", "price": 77.0}
    products = pl.DataFrame([shared | {"item_id": f"secret{n}"} | row for n, row in enumerate(rows)], PRODUCTS)
    attributes = pl.DataFrame([(0, None, "brand", "Acme"), (0, None, "supplier", "secret")], ATTRIBUTES, orient="row")
    public = public_text(Catalog(products, attributes=attributes))
    assert numbered_lines(in_reading_order(with_lines(public, public))).splitlines() == [
        "1 Model 0 [Acme] ~ Warm hat",
        *(f"{n + 1} Model {n} ~ {own[n]}" for n in range(1, 5)),
        "# Hats > Caps",
        "6 Cap 7 Posing as two",
    ]


def test_the_chosen_products_cover_rare_kinds_and_favour_weight():
    products = pl.concat([catalog(300, ["Vorpel"]), catalog(2, ["Mulgrin", "Tessock"])]).with_columns(
        pl.col("title").str.replace(r" \d+ mm", ""), filing=pl.lit(""), weight=1.0 + (pl.col("item_id") == "vorpel-77")
    )
    first, *others = most_telling(products, 3)["item_id"]
    assert (first, {item.partition("-")[0] for item in others}) == ("vorpel-77", {"mulgrin", "tessock"})
    assert most_telling(products, 304)["item_id"].n_unique() == 304
