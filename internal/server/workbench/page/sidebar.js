// The tables with their columns and samples, the views and macros, and the examples.

/** @import { Catalog, Entry, Table } from "./types" */
import { find, make } from "./dom.js";
import { area, replace } from "./editor.js";

const toggle = find("browse");

/** @param {boolean} shown Whether a narrow page shows the sidebar in place of the query. */
export function browse(shown) {
  toggle.ariaExpanded = String(shown);
  toggle.textContent = shown ? "Back to the query" : "Browse";
  document.body.classList.toggle("browsing", shown);
}

/** @param {Entry} column Or a macro. */
function columnItem({ name, sql = name, about }) {
  const onclick = () => {
    browse(false);
    area.focus();
    replace(sql);
  };
  return make("li", {}, make("button", { className: "item", title: `Insert ${name}`, onclick }, make("span", {}, name), make("small", {}, about.toLowerCase())));
}

/**
 * @param {Table} table
 * @param {boolean} open
 * @param {(sql: string) => void} run
 */
function tableItem({ name, sql, about, size, columns, samples }, open, run) {
  const item = make("details", { open },
    make("summary", { className: "item" }, make("span", {}, name), make("small", {}, about)),
    make("p", { className: "size" }, size, make("button", { className: "quiet", onclick: () => run(`SELECT *\nFROM ${sql}\nLIMIT 100`) }, "Preview")),
    make("ul", {}, ...columns.map(columnItem)),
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
 * @param {(sql: string) => void} run
 */
export function showCatalog({ tables, views, macros, examples }, run) {
  const items = Array.from(find("sidebar").querySelectorAll("details"));
  /** @param {Table} table */
  const isOpen = ({ name }) => items.find((item) => item.dataset.name === name)?.open ?? (tables.length === 1 && name === tables[0].name);
  find("tables").replaceChildren(...tables.map((table) => tableItem(table, isOpen(table), run)));
  if (tables.length === 0) {
    find("tables").append(make("p", { className: "hint" }, "None yet. Register files with ", make("code", {}, "ballpark add"), ", or try ", make("code", {}, "ballpark demo --serve"), "."));
  }
  find("views-section").hidden = views.length === 0;
  find("views").replaceChildren(...views.map((view) => tableItem(view, isOpen(view), run)));
  find("macros-section").hidden = macros.length === 0;
  find("macros").replaceChildren(...macros.map(columnItem));
  find("examples-section").hidden = examples.length === 0;
  find("examples").replaceChildren(...examples.map(({ title, sql }) => make("li", {}, make("button", { className: "item", onclick: () => run(sql) }, title))));
}

toggle.onclick = () => browse(toggle.ariaExpanded !== "true");
