"""What the review page shows beyond the lists, and its blind labelling."""

from typing import Annotated

import polars as pl
from fastapi import HTTPException, Query, Request, Response
from pydantic import Field, StrictBool, StringConstraints

from eccr.exports.platforms.formats import FORMATS
from eccr.exports.table import inert_ids, without_formulas
from eccr.server.answers import Json
from eccr.server.labelling import results, tasks
from eccr.server.labelling.samples import Samples
from eccr.server.routes import Current, Live, merchant_router
from eccr.server.routes.merchant import download
from eccr.server.schemas import Asked, Id

BEST_SELLERS = 200
FIRST_PLACES = 5  # about as many as a product page shows

# One person, however they type their name.
Labeller = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=60)]

router = merchant_router("/v1/review", "Review page")


class Answers(Asked):
    labeller: Labeller
    card: Id
    answers: dict[Id, StrictBool] = Field(max_length=4, description="Yes or no, by question.")


@router.get("/overview")
def overview(live: Live) -> Json:
    """The model being served, its kinds of product, and the platform that it can be exported to."""
    model = live.served.model
    about, frame = model.version.json("about"), model.products.frame
    kinds = frame.drop_nulls("kind").group_by(name="kind").len("products")
    platform = None
    if form := FORMATS.get(about["platform"]):
        slots, reasons = list(form.link_columns), list(form.reason_columns)
        platform = {"format": about["platform"], "name": form.name, "slots": slots, "reason_slots": reasons}
    return {
        "version": model.version.id,
        "fault": live.fault,
        "fictional": model.fictional,
        "catalog_read_at": about["catalog_read_at"],
        "account": model.account,
        "products": model.products.count,
        "sales_unit": "order" if model.version.has("purchases") else "link",
        "kinds": kinds.sort("products", "name", descending=[True, False]).to_dicts(),
        "platform": platform,
    }


@router.get("/weakest")
def weakest(served: Current, limit: Annotated[int, Query(ge=1, le=BEST_SELLERS)] = 30) -> Json:
    """Best sellers, weakest list first. `strength` is the mean score of the first five places, an empty one as 0."""
    model, products = served.model, served.model.products
    count = min(BEST_SELLERS, max(20, products.count // 5))
    rows: list[Json] = []
    for item in products.search("", count, 0, products.for_sale, by_sales=True):
        entries = model.recommend(products.ids[item], FIRST_PLACES)
        rows.append(
            {
                "product": model.product(products.ids[item]),
                "strength": sum(entry.score for entry in entries) / FIRST_PLACES,
                "first": [model.product(entry.item_id).to_dict() | {"basis": entry.basis} for entry in entries],
            }
        )
    return {"best_sellers": len(rows), "items": sorted(rows, key=lambda row: row["strength"])[:limit]}


@router.get("/labelling/{task}")
def cards_to_label(task: tasks.Task, labeller: Annotated[Labeller, Query()], served: Current, request: Request) -> Json:
    """The cards that this labeller has yet to answer, in shuffled order. None says which method it came from."""
    model, cards = served.model, _cards(request, served, task)
    waiting = tasks.waiting(cards.values(), model.state.labels(), labeller)
    shown = {item_id: model.product(item_id) for card in waiting for item_id in (card.item_id, card.other_id)}
    return {
        "sources": _sources(served, task),
        "questions": tasks.QUESTIONS[task],
        "total": len(cards),
        "cards": [
            {"id": card.id, "item_id": card.item_id, "other_id": card.other_id, "explanation": card.explanation}
            for card in waiting
        ],
        # An inferred kind is one method's opinion, so labellers see only what the catalog says.
        "products": {item_id: product.to_dict(public=True) | {"kind": None} for item_id, product in shown.items()},
    }


@router.post("/labelling/{task}", status_code=204)
def label(task: tasks.Task, given: Answers, served: Current, request: Request) -> None:
    """Store a labeller's answers to one card, in place of their earlier ones."""
    if (card := _cards(request, served, task).get(given.card)) is None:
        raise HTTPException(404, "This pair is not in the sample. The model may have changed: load the page again.")
    served.model.state.add_labels(*card.labels(given.answers, given.labeller))


@router.get("/results")
def label_results(served: Current) -> Json:
    """The rates of the paper's tables 9 and 10 with 95% intervals, and agreement between labellers."""
    sources = {task: _sources(served, task) for task in tasks.QUESTIONS}
    return results.summarise(_labels(served)) | {"sources": sources}


@router.get("/labels.csv", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}})
def labels_as_csv(served: Current) -> Response:
    """Every answer, one to a row."""
    time = pl.from_epoch(pl.col("time").cast(pl.Int64)).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    table = _labels(served).with_columns(
        without_formulas("explanation", "labeller"), inert_ids("item_id", "other_id"), time
    )
    return download(table.write_csv().encode(), "labels.csv")


def _cards(request: Request, served: Current, task: tasks.Task) -> dict[str, tasks.Card]:
    samples: Samples = request.app.state.samples
    return samples.cards(served.model, task)


def _sources(served: Current, task: tasks.Task) -> list[Json]:
    return [
        {"method": source.method, "name": source.name, "needs": source.needs(served.model.version)}
        for source in tasks.SOURCES[task]
    ]


def _labels(served: Current) -> pl.DataFrame:
    return results.as_table(served.model.state.labels())
