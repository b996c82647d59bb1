"""`inspect`: what was inferred for a product or for the catalog."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from eccr.cli.app import AsJson, ModelDir, app
from eccr.cli.lists import RELATION_SOURCES
from eccr.cli.output import open_model, print_json, say, say_lines

_MOST_ROWS, _MOST_NAMES = 30, 6
Part = Mapping[str, Any]


@app.command()
def inspect(
    model: ModelDir,
    item: Annotated[str | None, typer.Argument(metavar="[ITEM]", help="A product or variant id.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what was inferred for the catalog or a product, and the config that overrides it."""
    from eccr.serving import inspection

    report = inspection.inspect(open_model(model), item)
    if as_json:
        print_json(report)
    elif item is None:
        _show_catalog(report)
    else:
        _show_product(report)


@app.command()
def knowledge(
    model: ModelDir, out: Annotated[Path, typer.Option(metavar="DIR", help="Where the CSV files go.")]
) -> None:
    """Write all that the model believes about its goods, to edit and give to `fit --knowledge`."""
    say_lines(open_model(model).export_knowledge(out))


def _section(heading: str, lines: Sequence[str], overrides: Sequence[str] = ()) -> None:
    more = [f"... and {len(lines) - _MOST_ROWS:,} more; --json has them all."] * (len(lines) > _MOST_ROWS)
    say()
    for number, line in enumerate([*lines[:_MOST_ROWS], *more] or ["None."]):
        say((f"{'' if number else heading:<10}", "bold"), line)
    for number, line in enumerate(overrides):
        say((f"{'':<10}{'' if number else 'Override:':<10}", "dim"), (line, "cyan"))


def _joined(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:_MOST_NAMES]) + f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)


def _fit(fit: Part) -> str:
    if fit["negated"]:
        return f"Not for {fit['value']}."
    stated = "Is the" if fit["is_device"] else "For" if fit["attribute"] == "model" else f"{fit['attribute']}:"
    return f"{stated} {fit['value']} ({'binding' if fit['binds'] else 'not binding: other models stay possible'})."


def _show_product(report: Part) -> None:
    kind, status, fit, matches = (report[name] for name in ("kind", "status", "fit", "matches"))
    say((report["title"], "bold"), (f"  ({report['item_id']})", "dim"))
    lines = [f"{kind['name']} ({kind['sureness']:.0%} sure; source: {kind['source']})." if kind["name"] else "Unknown."]
    lines += [f"Product type: {kind['product_type']}."] * bool(kind["product_type"])
    for source, by in RELATION_SOURCES.items():
        if partners := _joined(link["kind"] for link in kind["goes_with"] if link["source"] == source):
            lines.append(f"Goes with, by {by}: {partners}.")
    _section("Kind", lines, kind["overrides"])

    lines = [*map(_fit, fit["fits"])] or [
        "Its kind is made for one model, but it names none." if fit["unstated"] else "Nothing is stated."
    ]
    for variant in fit["variants"] if fit["fits"] else ():
        lines.append(f"Variant {variant['variant_id']}: {' '.join(map(_fit, variant['fits']))}")
    _section("Fit", lines, fit["overrides"])

    lines = [
        f"{row['attribute']}: {row['value']}{'' if row['counts'] else ' (does not count)'}" for row in matches["values"]
    ]
    _section("Matches", lines, matches["overrides"])
    _section("For", [_joined(report["audience"]) or "Anyone"])
    sold = "A product." if status["sellable"] else "A product that is not for sale."
    sold += f" Restricted: {status['restricted']}." * bool(status["restricted"])
    _section("Status", [sold if status["is_product"] else "A fee, or part of most orders."], status["overrides"])


def _show_catalog(report: Part) -> None:
    kinds, fit, left_out = (report[name] for name in ("kinds", "fit", "left_out"))
    say((f"Products: {report['products']:,}; of unknown kind: {kinds['unknown']:,}.", "bold"))

    def kind_line(kind: Part) -> str:
        notes = {
            "bound by fit": f"{kind['bound']:,}" if kind["bound"] else "",
            "matches on": _joined(kind["important"]),
            "goes with": _joined(link["kind"] for link in kind["goes_with"]),
        }
        return "; ".join([f"{kind['products']:>6,} {kind['kind']}", *(f"{n}: {v}" for n, v in notes.items() if v)])

    _section("Kinds", [*map(kind_line, kinds["found"])], kinds["overrides"])
    _section("Models", [f"{row['products']:>6,} {_joined(row['names'])}" for row in fit["models"]])
    columns = [f"{row['products']:>6,} {row['column']}: {_joined(row['values'])}" for row in fit["columns"]]
    _section("Columns", columns, fit["overrides"])
    lines = [f"{row['title']} ({row['item_id']}): {row['why']}" for row in left_out["products"]]
    _section("Left out", lines, left_out["overrides"])
