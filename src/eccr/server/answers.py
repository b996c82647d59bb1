"""Lists and refusals as JSON. The shortcut and the routes both answer from here."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import to_json
from starlette.responses import Response

from eccr.errors import UnknownItemError
from eccr.server.live import Served
from eccr.serving import Model, Recommendation

Json = dict[str, Any]


def as_json(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, headers, "application/json")


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    return as_json({"detail": cause.encode(errors="replace").decode()}, status, headers)


def listing(served: Served, entries: Iterable[Recommendation], merchant: bool) -> Json:
    find, items = served.model.products.unit, []
    for entry in entries:
        shown, item = entry.to_dict(not merchant), find(entry.item_id)
        shown["evidence"] = evidence_for(served.model, shown["evidence"], merchant)
        shown["price"], shown["url"], shown["image"] = served.prices[item], served.urls[item], served.images[item]
        items.append(shown)
    return {"items": items}


def evidence_for(model: Model, evidence: list[Json], merchant: bool) -> list[Json]:
    """A fact may name a third product, which may be a draft."""
    return [
        fact for fact in evidence if merchant or "item_id" not in fact or is_known(model, fact["item_id"], drafts=False)
    ]


def is_known(model: Model, item_id: str, *, drafts: bool) -> bool:
    unit = model.products.find(item_id)
    return unit is not None and (drafts or bool(model.products.published[unit]))


def shown_product(model: Model, item_id: str, merchant: bool) -> Json:
    shown = model.product(item_id).to_dict(public=not merchant)
    return shown | {
        "variants": [one for one in shown["variants"] if is_known(model, one["variant_id"], drafts=merchant)]
    }


def require_known(model: Model, item_ids: Iterable[str], *, drafts: bool = True) -> None:
    """Refuse an unknown id without the model's "did you mean", which takes longer than any list."""
    for item_id in item_ids:
        if not is_known(model, item_id, drafts=drafts):
            raise UnknownItemError(f"No product or variant has the id {item_id!r}.")
