// The controls for error, time, order and confidence. They have no state of their
// own: each shows one clause of the editor's text, and rewrites it.

import { find, make } from "./dom.js";
import { area, replace } from "./editor.js";
import { masked } from "./sql.js";

/**
 * @typedef {object} Control
 * @property {string} name
 * @property {string} words What the clause starts with.
 * @property {string} value A pattern for the rest of it.
 * @property {string} unset What it means to have no such clause.
 * @property {[value: string, label?: string][]} choices
 */

const amount = String.raw`[\d.]+(?:e-?\d+)?(?:\s*%)?`;
const tolerance = String.raw`${amount}(?:\s+OR\s+${amount})?`;
const allowance = String.raw`${amount}(?:\s*OF\s+MAX\b)?`;
const error = String.raw`${allowance}(?:\s+OR\s+${allowance})*`;
const column = String.raw`\w+(?:\((?:[^()]|\([^()]*\))*\))?`;

/** @type {Record<"error" | "time" | "order" | "confidence", Control>} */
const controls = {
  error: {
    name: "Error",
    words: "ERROR WITHIN",
    value: String.raw`(?!${error}\s+ON\b)${error}`, // one column's error is left to the text
    unset: "not set",
    choices: [["20%"], ["10%"], ["5%"], ["2%"], ["1%"], ["0.5%"], ["0.1%"]],
  },
  time: {
    name: "Time",
    words: "WITHIN",
    value: String.raw`[\d.]+\s*(?:(?:milli)?seconds?|minutes?|hours?|ms|sec|min|s|h)\b`,
    unset: "not set",
    choices: [["50 MILLISECONDS", "50 ms"], ["200 MILLISECONDS", "200 ms"], ["500 MILLISECONDS", "500 ms"], ["2 SECONDS", "2 s"], ["10 SECONDS", "10 s"]],
  },
  order: {
    name: "Order",
    words: "PRESERVE",
    value: String.raw`(?:ORDER|TREND|NEIGHBOU?RS)(?:\s+(?:(?:IN|OF|USING)\s+${column}|(?:RESOLUTION|MISTAKES)\s+${tolerance}))*`,
    unset: "not set",
    choices: [
      ["ORDER", "ranking"], ["ORDER RESOLUTION 1%", "ranking to 1%"], ["ORDER RESOLUTION 5%", "ranking to 5%"],
      ["TREND", "trend"], ["TREND RESOLUTION 1%", "trend to 1%"], ["TREND RESOLUTION 5%", "trend to 5%"],
    ],
  },
  confidence: { name: "Confidence", words: "AT CONFIDENCE", value: amount, unset: "default", choices: [["90%"], ["95%"], ["99%"], ["99.9%"]] },
};

/**
 * Finds a control's clause, with the space before it.
 * @param {Control} control
 */
function locate({ words, value }) {
  const match = new RegExp(String.raw`\b${words.replace(" ", "\\s+")}\s+(${value})`, "i").exec(masked(area.value));
  if (!match) return undefined;
  const end = match.index + match[0].length;
  return { start: match.index, end, value: area.value.slice(end - match[1].length, end).replace(/\s+/g, " ") };
}

/**
 * Rewrites a clause, adds it, or with a blank value removes it.
 * @param {Control} control
 * @param {string} value
 */
function setClause(control, value) {
  const text = area.value;
  const found = locate(control);
  const clause = `${control.words} ${value}`;
  if (found && value) {
    replace(clause, found.start, found.end);
  } else if (found) {
    // A line break before it goes too, unless that would join what follows to a comment.
    const before = text.slice(0, found.start);
    const after = text.slice(found.end);
    if (/^[ \t]*(\n|$)/.test(after)) replace("", before.trimEnd().length, found.end);
    else replace("", found.start, text.length - after.trimStart().length);
  } else if (value) {
    const end = masked(text).trimEnd().replace(/\s*;$/, "").length;
    replace(`\n${clause}`, end, end);
  }
}

/** @param {string} value */
export const setError = (value) => setClause(controls.error, value);

/** @param {() => void} changed Called after a control has rewritten the text. */
export function addControls(changed) {
  for (const [id, control] of Object.entries(controls)) {
    const options = [new Option(control.unset, ""), ...control.choices.map(([value, label]) => new Option(label ?? value, value))];
    const select = document.createElement("select");
    select.id = id;
    const show = () => {
      const value = locate(control)?.value ?? "";
      const listed = options.find((option) => option.value === value.toUpperCase());
      select.replaceChildren(...options, ...(listed ? [] : [new Option(value.toLowerCase(), value)]));
      select.value = listed?.value ?? value;
      select.classList.toggle("set", value !== "");
    };
    select.onchange = () => {
      setClause(control, select.value);
      changed();
    };
    area.addEventListener("input", show);
    show();
    find("controls").append(make("label", { className: "control" }, make("span", {}, control.name), select));
  }
}
