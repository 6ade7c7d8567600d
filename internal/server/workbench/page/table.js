// An answer's rows.

/** @import { Cell, Column, Row, View } from "./types" */
import { make } from "./dom.js";

/** Text of more characters than this starts folded. */
const longest = 160;

/** @param {string} text */
function foldable(text) {
  if (text.length <= longest) return [text];
  const start = Array.from(text.slice(0, longest)).slice(0, -1).join(""); // the last may be half a character
  const shown = new Text(`${start}… `);
  const toggle = make("button", { className: "quiet", ariaExpanded: "false" }, "more");
  toggle.onclick = () => {
    const open = toggle.ariaExpanded !== "true";
    Object.assign(toggle, { ariaExpanded: String(open), textContent: open ? "less" : "more" });
    shown.data = open ? `${text} ` : `${start}… `;
  };
  return [shown, toggle];
}

/** @param {View} view */
export function table({ columns, rows, verdict }) {
  const settles = rows[0]?.settled !== undefined && !verdict;
  const extras = rows.some(({ extra }) => extra);

  /** @param {string} text */
  const unseen = (text) => make("span", { className: "unseen" }, text);

  /** @param {Column} column */
  const headings = ({ name, type, numeric, estimated }) => [
    make("th", { scope: "col", title: type, className: numeric ? "number" : "" }, make("div", {}, name)),
    ...(estimated ? [make("th", { scope: "col", className: "margin" }, unseen("margin"))] : []),
    ...(estimated && verdict ? ["exact", "real error"].map((text) => make("th", { scope: "col", className: "number check" }, text)) : []),
  ];

  /** @param {Cell} cell */
  const checks = ({ truth, error, outside }) => {
    const className = `number check ${outside ? "outside" : ""}`;
    return [make("td", { className }, truth), make("td", { className }, error, outside && make("small", {}, "outside its bounds"))];
  };

  /** @type {(cell: Cell, c: number) => HTMLElement[]} */
  const cells = (cell, c) => [
    make("td", { className: `${columns[c].numeric ? "number" : "text"} ${cell.null ? "null" : ""}`, title: cell.digits ?? "" },
      make("div", {}, ...foldable(cell.text))),
    ...(columns[c].estimated ? [make("td", { className: "margin" }, cell.margin)] : []),
    ...(columns[c].estimated && verdict ? checks(cell) : []),
  ];

  /** @param {boolean | undefined} settled */
  const mark = (settled) => {
    const title = settled ? "settled" : "not settled";
    return make("td", { className: "mark" }, make("span", { className: settled ? "settled" : "open", role: "img", title }, settled && "✓"));
  };

  /** @param {Row} row */
  const line = (row) => make("tr", { className: row.extra ? "extra" : "" },
    settles && mark(row.settled),
    ...row.cells.flatMap(cells),
    extras && make("td", { className: "check belongs" }, row.extra ? "no" : "yes"),
  );

  return make("table", {},
    make("thead", {}, make("tr", {},
      settles && make("th", { className: "mark" }, unseen("settled")),
      ...columns.flatMap(headings),
      extras && make("th", { scope: "col", className: "check" }, "in the exact answer"),
    )),
    make("tbody", {}, ...rows.map(line)),
  );
}
