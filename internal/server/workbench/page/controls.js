// The controls for error, time, order and confidence. They have no state of their
// own: each shows a clause of the editor's statement, and has the server rewrite it.

import { find, make } from "./dom.js";
import { follow } from "./statement.js";

/**
 * @typedef {object} Choice
 * @property {string} value As the server spells it.
 * @property {string} [label]
 * @property {string} [sql] What is written, if that is not the value.
 */

/** @param {string[]} values */
const plain = (...values) => values.map((value) => ({ value }));

/** @param {string} value */
const time = (value) => ({ value, sql: value.replace(" ms", " MILLISECONDS").replace(" s", " SECONDS") });

/**
 * @param {string} kind
 * @param {string} label
 */
const order = (kind, label) => [{ value: kind, label }, ...["1%", "5%"].map((to) => ({ value: `${kind} RESOLUTION ${to}`, label: `${label} to ${to}` }))];

/** @type {Record<string, { name: string, unset: string, choices: Choice[] }>} */
const controls = {
  error: { name: "Error", unset: "not set", choices: plain("20%", "10%", "5%", "2%", "1%", "0.5%", "0.1%", "5% OF MAX", "1% OF MAX", "EXACT") },
  time: { name: "Time", unset: "not set", choices: ["50 ms", "200 ms", "500 ms", "2 s", "10 s"].map(time) },
  order: { name: "Order", unset: "not set", choices: [...order("ORDER", "ranking"), ...order("TREND", "trend")] },
  confidence: { name: "Confidence", unset: "default", choices: plain("90%", "95%", "99%", "99.9%") },
};

/**
 * Shows what holds where a query has no clause, by the server's flags or by a SET.
 * @param {Record<string, string>} settings
 */
export function showSettings(settings) {
  for (const [id, { unset }] of Object.entries(controls)) {
    const select = find(id, HTMLSelectElement);
    select.options[0].text = settings[id] ? `${settings[id]} by default` : unset;
  }
  const within = [settings.error, settings.time].filter(Boolean).join(" or ");
  find("by-default").textContent = within ? `Without one, it is estimated within ${within}.` : "Without one, it runs exactly.";
}

/** @param {(control: string, value: string) => void} choose */
export function addControls(choose) {
  for (const [id, { name, unset, choices }] of Object.entries(controls)) {
    const options = [new Option(unset, ""), ...choices.map(({ value, label }) => new Option(label ?? value.toLowerCase(), value))];
    const select = Object.assign(document.createElement("select"), { id, disabled: true });
    select.append(...options);
    select.onchange = () => choose(id, choices.find(({ value }) => value === select.value)?.sql ?? select.value);
    follow(({ controls: values }) => {
      const value = values?.[id] ?? "";
      select.length = options.length;
      if (!options.some((option) => option.value === value)) select.add(make("option", { value, disabled: true }, value.toLowerCase()));
      select.value = value;
      select.disabled = !values;
      select.classList.toggle("set", value !== "");
    });
    find("controls").append(make("label", { className: "control" }, make("span", {}, name), select));
  }
}
