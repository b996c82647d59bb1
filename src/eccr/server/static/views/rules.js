// Every rule in force, and the two that cover the whole shop.

import { get } from "../api.js";
import { linkTo } from "../cards.js";
import { addRule, removeRule } from "../changes.js";
import { field, form, h, heading, notice, option } from "../dom.js";

const NAMES = {
  pin: "Pinned",
  block: "Blocked",
  never: "Never",
  never_kind: "Never",
  goes_with: "Together",
  never_with: "Apart",
  price_ceiling: "Price limit",
};

function worded(rule) {
  const link = (id, title) => (title ? h("a", { href: linkTo(id) }, title) : `${id} (not in the catalog now)`);
  const other = link(rule.other_id, rule.other_title);
  if (rule.item_id)
    return [
      other,
      rule.action === "pin" ? " comes first for " : " stays out of the list for ",
      link(rule.item_id, rule.item_title),
    ];
  if (rule.other_kind)
    return [h("b", rule.other_kind), rule.action === "goes_with" ? " goes with " : " never goes with ", h("b", rule.kind)];
  if (rule.action === "price_ceiling")
    return ["Nothing that costs more than ", h("b", `${rule.ratio} times`), " the product"];
  return [rule.kind ? ["Every ", h("b", rule.kind)] : other, " stays out of all lists"];
}

export async function rules({ shop, refresh }) {
  const { rules } = await get("rules");
  const add = (rule) => addRule(rule, "Added the rule.", refresh);
  const line = (rule) =>
    h(
      ".row",
      h(`span.badge.${rule.action}`, NAMES[rule.action]),
      h("p.summary", worded(rule)),
      h("button", { onclick: () => removeRule(rule, "Removed the rule.", refresh) }, "Remove"),
    );
  const kinds = h(
    "select",
    { name: "kind", required: true },
    option("", "Choose a kind"),
    shop.kinds.map(({ name }) => option(name, name)),
  );
  const ratio = h("input", {
    name: "ratio",
    type: "number",
    min: 0.01,
    step: "any",
    placeholder: "1.5",
    required: true,
  });
  return [
    heading("Rules", "They count from the next request on, and outlast every refit."),
    h(
      ".columns",
      form(
        ".panel.inline",
        ({ kind }) => add({ action: "never_kind", kind }),
        field("Never recommend a kind", kinds),
        h("button", "Add"),
      ),
      form(
        ".panel.inline",
        (given) => add({ action: "price_ceiling", ratio: Number(given.ratio) }),
        field("Price limit, in times the product's price", ratio),
        h("button", "Set"),
      ),
    ),
    rules.length
      ? h(".panel.rows.rules", rules.reverse().map(line))
      : notice("rules", "No rules yet", "Pins and blocks that you make on a product's page appear here."),
  ];
}
