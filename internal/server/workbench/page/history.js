// The statements that ran, and the drafts that other text took the place of, kept in this browser.

import { find, make, once } from "./dom.js";
import { keep, recall } from "./storage.js";

const longest = 50;
const draft = "draft, not run";

/** @typedef {{ sql: string, about: string }} Item */

/** @returns {Item[]} The newest first. */
function items() {
  try {
    return Array.from(JSON.parse(recall("localStorage", "history") ?? "[]"), ({ sql, about }) => ({ sql: String(sql), about: String(about) }));
  } catch {
    return []; // something else has used this address
  }
}

/** @type {(sql: string, run: boolean) => void} */
let open = () => {};

/** @param {Item[]} list */
function show(list) {
  const focused = document.activeElement?.closest("#history") && document.activeElement.querySelector("code")?.textContent;
  const buttons = list.map(({ sql, about }) =>
    make("button", { className: "item", title: sql, onclick: once(() => open(sql, about !== draft)) }, make("code", {}, sql), make("small", {}, about)));
  find("history-section").hidden = list.length === 0;
  find("history").replaceChildren(...buttons.map((button) => make("li", {}, button)));
  buttons[list.findIndex(({ sql }) => sql === focused)]?.focus();
}

/** @param {Item[]} list */
function save(list) {
  show(list);
  // If the storage is full, the oldest go.
  for (let n = Math.min(longest, list.length); !keep("localStorage", "history", JSON.stringify(list.slice(0, n))) && n > 0; ) n--;
}

/**
 * Adds a statement. One that is there keeps its place, so that the list does not move under the pointer.
 * @param {Item} item
 */
export function remember(item) {
  const list = items();
  const at = list.findIndex(({ sql }) => sql === item.sql);
  save(at < 0 ? [item, ...list] : list.with(at, item));
}

/**
 * Adds text that is about to leave the editor, unless it has run as it is.
 * @param {string} text
 */
export function rememberDraft(text) {
  const sql = text.trim();
  if (sql && !items().some((item) => item.sql === sql || `${item.sql};` === sql)) remember({ sql, about: draft });
}

/**
 * Takes out a draft that is back in the editor.
 * @param {string} text
 */
export function resumeDraft(text) {
  const others = items().filter(({ sql, about }) => sql !== text.trim() || about !== draft);
  if (others.length < items().length) save(others);
}

/** @param {typeof open} choose */
export function openHistory(choose) {
  open = choose;
  find("forget").onclick = () => {
    for (const name of ["history", "draft"]) keep("localStorage", name, undefined);
    show([]);
  };
  addEventListener("storage", () => show(items()));
  show(items());
}
