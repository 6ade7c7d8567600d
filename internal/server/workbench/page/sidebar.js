// The tables with their columns and samples, the views and macros, and the examples.

/** @import { Catalog, Entry, Table } from "./types" */
import { find, make, once } from "./dom.js";

const toggle = find("browse");

/**
 * @typedef {object} Actions
 * @property {(sql: string) => void} run
 * @property {(name: string) => void} insert
 * @property {(table: string) => void} explore
 */

/** @param {boolean} shown Whether a narrow page shows the sidebar in place of the rest. */
export function browse(shown) {
  toggle.ariaExpanded = String(shown);
  toggle.textContent = shown ? "Back" : "Browse";
  document.body.classList.toggle("browsing", shown);
}

/**
 * @param {Entry} column Or a macro.
 * @param {Actions} actions
 */
const columnItem = ({ name, sql = name, about }, { insert }) => make("li", {},
  make("button", { className: "item", title: `Insert ${name}`, onclick: once(() => insert(sql)) },
    make("span", {}, name), make("small", { title: about }, about.toLowerCase())));

/**
 * @param {Table} table
 * @param {boolean} open
 * @param {Actions} actions
 */
function tableItem({ name, sql, about, size, columns, samples }, open, actions) {
  const item = make("details", { open },
    make("summary", { className: "item" }, make("span", {}, name), make("small", {}, about)),
    make("p", { className: "size" },
      make("span", {}, size),
      make("button", { className: "quiet preview", onclick: once(() => actions.run(`SELECT *\nFROM ${sql}\nLIMIT 100`)) }, "Preview"),
      make("button", { className: "quiet explore", onclick: once(() => actions.explore(name)) }, "Explore"),
    ),
    make("ul", {}, ...columns.map((column) => columnItem(column, actions))),
    samples !== null && make("h3", {}, "Samples"),
    samples !== null && make("ul", { className: "samples" },
      ...samples.map((sample) => make("li", {}, sample.name, make("small", {}, sample.about))),
      samples.length === 0 && make("li", {}, make("small", {}, "None, so its queries run exactly.")),
    ),
  );
  item.dataset.name = name;
  return item;
}

/**
 * @param {Catalog} catalog
 * @param {Actions} actions
 */
export function showCatalog({ tables, views, macros, examples }, actions) {
  const items = Array.from(find("sidebar").querySelectorAll("details"));
  /** @param {Table} table */
  const isOpen = ({ name }) => items.find((item) => item.dataset.name === name)?.open ?? (tables.length === 1 && name === tables[0].name);
  find("tables").replaceChildren(...tables.map((table) => tableItem(table, isOpen(table), actions)));
  if (tables.length === 0) {
    find("tables").append(make("p", { className: "hint" },
      "None yet. Register files with ", make("code", {}, "ballpark add"), ", or try ", make("code", {}, "ballpark demo --serve"), "."));
  }
  find("views-section").hidden = views.length === 0;
  find("views").replaceChildren(...views.map((view) => tableItem(view, isOpen(view), actions)));
  find("macros-section").hidden = macros.length === 0;
  find("macros").replaceChildren(...macros.map((macro) => columnItem(macro, actions)));
  find("examples-section").hidden = examples.length === 0;
  find("examples").replaceChildren(...examples.map(({ title, sql }) =>
    make("li", {}, make("button", { className: "item", onclick: once(() => actions.run(sql)) }, title))));
}

toggle.onclick = () => browse(toggle.ariaExpanded !== "true");
