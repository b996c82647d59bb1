// Downloading every list, and what the model was made from.

import { download } from "../api.js";
import { attempt, field, form, h, heading, icon, option } from "../dom.js";

const TABLES = { csv: "Table (CSV)", parquet: "Table (Parquet)", jsonl: "Table (JSON Lines)" };
const SLOTS = { page: "The product page", cart: "The cart" };

export async function exporting({ shop: { platform, account, version } }) {
  const check = (name, text) => h("label.check", h("input", { type: "checkbox", name }), text);
  const formats = h("select", { name: "format" }, platform && option(platform.format, `${platform.name} import`));
  formats.append(...Object.entries(TABLES).map(([value, name]) => option(value, name)));
  const slots = h(
    "select",
    { name: "slot" },
    platform?.slots.map((slot) => option(slot, SLOTS[slot])),
  );
  const reasons = h("fieldset", check("reasons", "Send the reasons along"));
  const old = platform?.format === "shopify" && check("allow_old", "No product was edited since the catalog's export");
  const extras = h("fieldset", field("Shown on", slots), reasons, old);
  const notes = h("ul.account.notes", { role: "status" });
  const button = h("button.primary", icon("download"), "Download");

  function offer() {
    extras.disabled = formats.value in TABLES;
    reasons.disabled = !platform?.reason_slots.includes(slots.value);
  }
  formats.onchange = slots.onchange = offer;
  offer();

  async function submit(given) {
    const asked = { ...given, k: Number(given.k) };
    for (const name of ["new_only", "reasons", "allow_old"]) asked[name] = name in given;
    button.disabled = true;
    notes.replaceChildren();
    await attempt(async () => {
      const lines = (await download("POST", "export", asked)).split("\n").filter(Boolean);
      notes.append(...lines.map((line) => h("li", line)));
    });
    button.disabled = false;
  }
  return [
    heading("Export", "Every product's list, with your rules and stock applied."),
    h(
      ".columns",
      form(
        ".panel.stack",
        submit,
        field("Format", formats),
        extras,
        field(
          "Recommendations for each product",
          h("input", { name: "k", type: "number", min: 1, max: 100, value: 10, required: true }),
        ),
        check("new_only", "Only pairs that are not already bought together"),
        button,
        notes,
      ),
      h(
        ".panel.stack",
        h("h2", "What this model was made from"),
        h(
          "ul.account",
          account.map((line) => h("li", line)),
        ),
        h("code", version),
      ),
    ),
  ];
}
