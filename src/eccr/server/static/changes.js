// Rules and stock, each with a way back.

import { get, send } from "./api.js";
import { attempt, toast } from "./dom.js";

const SUBJECT = ["item_id", "other_id", "kind", "other_kind"];

function post(rule) {
  const given = ["action", ...SUBJECT, "ratio"].filter((name) => rule[name] != null);
  return send("POST", "rules", Object.fromEntries(given.map((name) => [name, rule[name]])));
}

/** `change` returns the function that undoes it. */
function undoable(message, refresh, change) {
  return attempt(async () => {
    const back = await change();
    await refresh();
    toast(message, { undo: () => attempt(() => back().then(refresh)) });
  });
}

export const addRule = (rule, message, refresh) =>
  undoable(message, refresh, async () => {
    const { rules } = await get("rules", { item_id: rule.item_id });
    const added = await post(rule);
    const replaced = rules.find((old) => SUBJECT.every((name) => old[name] === added[name]));
    return () => (replaced ? post(replaced) : send("DELETE", `rules/${added.id}`));
  });

export const removeRule = (rule, message, refresh) =>
  undoable(message, refresh, async () => {
    await send("DELETE", `rules/${rule.id}`);
    return () => post(rule);
  });

/** `product` sets all its variants, so undoing it restores each of them. */
export const setStock = (product, id, available, refresh) =>
  undoable(available ? "Marked in stock." : "Marked out of stock.", refresh, async () => {
    const touched = product.variants.filter((variant) => id === product.item_id || id === variant.variant_id);
    const before = touched.length ? touched.map((one) => [one.variant_id, one.available]) : [[id, product.available]];
    await send("POST", "stock", { available: { [id]: available } });
    return () => send("POST", "stock", { available: Object.fromEntries(before) });
  });
