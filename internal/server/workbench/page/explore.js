// The Explore mode: a chart for each column of a table, and what they have picked.

/** @import { Table } from "./types" */
import { Board } from "./board.js";
import { find, make, once } from "./dom.js";

const chooser = find("explored", HTMLSelectElement);

/** How many columns get their charts at once. */
const batch = 16;

/** @type {Table[] | undefined} */
let tables;
/** @type {Board | undefined} */
let board;
/** The table that is asked for, which may be before there is a catalog, and its name and columns when the board was made. */
let wanted = "";
let boardOf = "";
/** @type {(sql: string) => void} */
let openQuery = () => {};

export const explored = () => wanted;

let shownPicks = "";

/** Shows how many rows pass, and the filters that they do. */
function showBar() {
  if (!board) return;
  const [total, ...cards] = board.cards;
  const picking = cards.filter(({ picks }) => picks);
  const size = tables?.find(({ name, samples }) => name === wanted && samples)?.about;
  const whole = picking.length > 0 && size ? ` of ${size}` : " rows";
  find("matching").ariaBusy = total.element.ariaBusy;
  find("matching").replaceChildren(total.tally ? make("span", { title: total.tally.promise }, make("b", {}, total.tally.counts[0].text), whole) : "");
  find("see-rows").hidden = !total.tally;

  const picks = JSON.stringify(cards.map((card) => card.picks));
  if (picks === shownPicks) return;
  shownPicks = picks;
  /** @param {typeof cards} some */
  const clearing = (some) => once(() => {
    for (const card of some) card.pick([]);
    board?.update();
  });
  find("filters").replaceChildren(
    ...picking.map((card) => make("li", {}, make("button", { className: "chip", title: "Remove this filter", onclick: clearing([card]) },
      make("b", {}, card.facet?.column), make("span", {}, card.picks), "×"))),
    picking.length > 1 ? make("li", {}, make("button", { className: "quiet", onclick: clearing(picking) }, "Clear all")) : "",
  );
}

/** @param {Table} table */
function addCards({ columns }) {
  if (!board) return;
  const shown = board.cards.length - 1;
  find("facets").append(...board.add(columns.slice(shown, shown + batch)).map(({ element }) => element));
  const left = columns.length - shown - batch;
  Object.assign(find("more-facets"), { hidden: left <= 0, textContent: `Show ${Math.min(left, batch)} more of ${columns.length} columns` });
}

/**
 * Shows the charts of a table. They keep their filters for as long as it has the same columns.
 * @param {string} [name] By default the one before, or else the first that has samples.
 */
export function explore(name) {
  wanted = name || wanted;
  if (!tables) return;
  const table = wanted ? tables.find((other) => other.name === wanted) : (tables.find(({ samples }) => samples?.length) ?? tables[0]);
  chooser.value = wanted = table?.name ?? wanted;
  const state = JSON.stringify([wanted, table?.columns]);
  if (board && !board.broken && state === boardOf) return board.resume();
  board?.close();
  [board, boardOf, shownPicks] = [undefined, state, ""];
  for (const id of ["facets", "filters", "matching"]) find(id).replaceChildren();
  find("see-rows").hidden = find("more-facets").hidden = true;
  find("explore-hint").textContent = "Drag across a chart or click a bar, and the others follow. A whisker is a count's bounds.";
  if (!table?.columns.length) {
    find("explore-hint").textContent = wanted ? `There is no table ${wanted} to read.` : "There are no tables yet.";
    return;
  }
  const opened = new Board(table.name, openQuery, () => board === opened && showBar());
  board = opened;
  addCards(table);
  find("more-facets").onclick = () => addCards(table);
}

export const pauseExplore = () => board?.pause();

/** @param {Table[]} all The tables and the views. */
export function setTables(all) {
  tables = all;
  chooser.replaceChildren(...all.map(({ name }) => new Option(name, name)));
  if (!find("explore").hidden) explore();
}

/**
 * @param {typeof openQuery} open Runs a query in the editor.
 * @param {() => void} chosen Called when another table is.
 */
export function openExplore(open, chosen) {
  openQuery = open;
  find("see-rows").onclick = () => board?.cards[0].tally && open(board.cards[0].tally.sql);
  chooser.onchange = () => {
    explore(chooser.value);
    chosen();
  };
}
