// Calls to the server. Addresses are relative, so the page also works under a proxy's path.

import { h } from "./dom.js";

const TOKEN = "eccr-token";
export const token = () => localStorage.getItem(TOKEN);
export const keepToken = (value) => (value ? localStorage.setItem(TOKEN, value) : localStorage.removeItem(TOKEN));

export function request(method, path, body) {
  const headers = { "Content-Type": "application/json", ...(token() && { Authorization: `Bearer ${token()}` }) };
  return fetch(path, { method, headers, body });
}

async function call(method, path, body) {
  const response = await request(method, path, JSON.stringify(body)).catch(() => {
    throw new Error("The server does not answer. Check that eccr serve is running.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `The server answered ${response.status}.`), { status: response.status });
}

export async function get(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const given = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return (await call("GET", `v1/${path}?${given}`)).json();
}

export async function send(method, path, body) {
  const response = await call(method, `v1/${path}`, body);
  return response.status === 204 ? null : response.json();
}

export async function download(method, path, body) {
  const response = await call(method, `v1/${path}`, body);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: response.headers.get("Content-Disposition").match(/"(.+)"/)[1] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return decodeURIComponent(response.headers.get("Eccr-Notes") ?? "");
}
