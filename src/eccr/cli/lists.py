"""Commands that read the lists: `recommend`, `explain` and `export`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from eccr.cli.app import AsJson, Count, ModelDir, NewOnly, app
from eccr.cli.output import open_model, print_json, say, say_lines

if TYPE_CHECKING:
    from eccr.serving import Model

RELATION_SOURCES = {
    "merchant": "the shop's own word",
    "teacher": "the teacher",
    "general_knowledge": "general knowledge",
    "orders": "the shop's orders",
}
_BASIS_STYLES = {"bought_together": "green", "similar_products": "cyan", "catalog": "blue", "pinned": "magenta"}


@app.command()
def recommend(
    items: Annotated[list[str], typer.Argument(metavar="ITEM", help="A product or variant id; several are a cart.")],
    model: ModelDir,
    k: Count = 10,
    new_only: NewOnly = False,
    as_json: AsJson = False,
) -> None:
    """List what goes with a product or a cart, with reasons."""
    opened = open_model(model)
    if as_json:
        print_json({"items": [entry.to_dict() for entry in opened.recommend(items, k, new_only=new_only)]})
    else:
        show_list(opened, items, k, new_only)


def show_list(model: "Model", items: Sequence[str], k: int, new_only: bool = False) -> None:
    entries = model.recommend(items, k, new_only=new_only)
    units = [*dict.fromkeys(map(model.products.unit, items))]
    titles = " + ".join(model.products.titles[unit] for unit in units)
    say("Goes well with ", (titles, "bold"), (f"  ({', '.join(model.products.ids[unit] for unit in units)})", "dim"))
    for rank, entry in enumerate(entries, 1):
        basis = entry.basis.replace("_", " "), _BASIS_STYLES[entry.basis]
        say((f"{rank:>3}. ", "dim"), (entry.title, "bold"), (f"  ({entry.item_id})  ", "dim"), basis)
        say("     ", entry.reason, (f"  (for {entry.anchor_id})" if units[1:] else "", "dim"))
    if not entries:
        say("     Nothing to recommend. `eccr explain` says why a product is left out.")


@app.command()
def explain(
    item: Annotated[str, typer.Argument(metavar="ITEM", help="The product or variant being looked at.")],
    other: Annotated[str, typer.Argument(metavar="OTHER", help="What might go with it.")],
    model: ModelDir,
    k: Count = 10,
    as_json: AsJson = False,
) -> None:
    """Say why a pair is recommended, or why it is not."""
    opened = open_model(model)
    answer = opened.explain(item, other, k)
    if as_json:
        print_json(answer.to_dict())
        return
    verdict = ("is recommended", "bold green") if answer.recommended else ("is not recommended", "bold red")
    say((answer.other_title, "bold"), " ", verdict, " with ", (answer.title, "bold"), ".")
    sections = {"Why not": answer.objections}
    if answer.reason and answer.basis:
        sections["Reason"] = [answer.reason]
        sections["Rank"] = [f"{answer.rank}, with score {answer.score:.2f} ({answer.basis.replace('_', ' ')})"]
    if answer.recommended and answer.confidence is not None:
        sections["Confident"] = [f"{answer.confidence:.0%} that a shopper finds the pair sensible"]
    sections["Evidence"] = [_worded(fact, opened) for fact in answer.evidence]
    for heading, lines in sections.items():
        for number, line in enumerate(lines):
            say((f"  {'' if number else heading:<10}", "dim"), line)


def _worded(fact: Mapping[str, Any], model: "Model") -> str:
    match fact:
        case {"type": "bought_together", "orders": orders}:
            return f"Bought together {'once' if orders == 1 else f'{orders:,} times'}."
        case {"type": "fit", "attribute": "merchant"}:
            return "The shop lists them as compatible."
        case {"type": "fit", "attribute": attribute, "value": value}:
            return f"They fit by {attribute}: {value}."
        case {"type": "match", "attribute": attribute, "value": value}:
            return f"They match in {attribute}: {value}."
        case {"type": "bought_with_similar", "item_id": item_id}:
            return f"It was bought with a product like the anchor: {model.product(item_id).title}."
        case {"type": "similar_to_bought", "item_id": item_id}:
            return f"It is like one that was bought with the anchor: {model.product(item_id).title}."
        case {"type": "kinds", "anchor": anchor, "other": other, "source": source}:
            return f"The kinds {anchor} and {other} go together, by {RELATION_SOURCES[source]}."
        case {"type": "pinned"}:
            return "The shop pinned this pair."
    return ", ".join(f"{key}: {value}" for key, value in fact.items())


@app.command()
def export(
    model: ModelDir,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A table ends in .csv, .parquet or .jsonl.")],
    k: Count = 10,
    new_only: NewOnly = False,
    format: Annotated[
        Literal["table", "shopify", "woocommerce", "magento", "google"],
        typer.Option(case_sensitive=False, help="A plain table, or a file for this platform to import."),
    ] = "table",
    slot: Annotated[Literal["page", "cart"], typer.Option(help="Where a platform shows the lists.")] = "page",
    reasons: Annotated[bool, typer.Option("--reasons", help="Send the reasons along to the platform.")] = False,
    allow_old: Annotated[
        bool, typer.Option("--allow-old", help="Write Shopify's file even from a catalog that is over a day old.")
    ] = False,
) -> None:
    """Write every product's list to a file."""
    say_lines(open_model(model).export(out, k, new_only, format, slot, reasons, allow_old))
