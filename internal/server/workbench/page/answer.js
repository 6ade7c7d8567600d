// The panel that shows an answer: what it is, its chart and its table.

/** @import { View } from "./types" */
import { drawChart } from "./chart.js";
import { badge, find, make, meter, sentence } from "./dom.js";
import { table } from "./table.js";

const badges = { reading: "Reading", estimated: "Estimate", exact: "Exact", stopped: "Stopped early", short: "Partial estimate" };

/** After so many milliseconds with no news of a run, the status says so. */
const silence = 1500;

// A screen reader is spared the ticking.
const clock = make("b", { ariaHidden: "true" });
const lull = make("span", { ariaHidden: "true" });
const earlier = make("span", { id: "earlier", className: "badge stopped", hidden: true }, "Not the query in the editor");
let heard = 0;

/** @param {View} view */
function status({ state, count, time, read, shareRead, sample, settling, guarantee, notes, verdict, grade }) {
  const reading = state === "reading";
  /** @param {boolean} warnings */
  const remarks = (warnings) => notes.filter(({ warning }) => warning === warnings).map(({ text }) => sentence(text)).join(" ") || undefined;
  return [
    make("p", { className: "facts" },
      badge(state, badges[state]),
      make("span", {}, make("b", {}, settling ?? count), " in ", reading ? clock : make("b", {}, time)),
      read && make("span", {}, meter(shareRead), ` read ${read}`, reading && lull),
      sample && make("span", {}, "sample ", make("code", {}, sample)),
      earlier,
    ),
    make("p", { className: "guarantee" }, guarantee),
    make("p", { className: `verdict ${grade}` }, verdict && `Checked: ${verdict}.`),
    make("p", { className: "warning" }, remarks(true)),
    make("p", { className: "note" }, remarks(false)),
  ];
}

let shownRun = "";
let painting = 0;

/**
 * @param {View} view
 * @param {string} id Its run.
 */
function paint(view, id) {
  find("welcome").hidden = true;
  find("output").hidden = find("actions").hidden = false;
  find("output").classList.remove("stale");
  find("verify").hidden = !view.checkable;
  find("status").replaceChildren(...status(view));
  find("grid").replaceChildren(table(view));
  if (id !== shownRun) for (const name of ["grid", "canvas"]) find(name).scrollTo(0, 0);
  shownRun = id;
  drawChart({ id, plain: view.plain });
}

/**
 * Shows a view. Of those that come while a run reads on, only the latest in each frame is shown.
 * @param {View} view
 * @param {string} id Its run.
 */
export function showAnswer(view, id) {
  heard = performance.now();
  cancelAnimationFrame(painting);
  if (view.state === "reading") painting = requestAnimationFrame(() => paint(view, id));
  else paint(view, id);
}

/**
 * Shows how long a run has taken, whether or not it has news.
 * @param {number} began
 */
export function showClock(began) {
  const now = performance.now();
  clock.textContent = `${((now - began) / 1000).toFixed(1)} s`;
  lull.textContent = now - heard > silence ? ", and now in a long read" : "";
}

/** @param {boolean} differs Whether the editor's statement is not the one that is answered. */
export const markEarlier = (differs) => (earlier.hidden = !differs);

/**
 * Says what is going on in place of an answer. The one before stays, faded.
 * @param {"reading" | "exact" | "stopped" | "failed"} state
 * @param {string} title
 * @param {string} [text]
 */
export function showMessage(state, title, text) {
  cancelAnimationFrame(painting);
  find("status").replaceChildren(
    make("p", { className: "facts" }, badge(state, title), state === "reading" ? clock : make("span", {}, text)),
    make("p", {}, !find("output").hidden && "Below is the answer before."),
  );
  find("output").classList.add("stale");
  find("welcome").hidden = find("actions").hidden = true;
}

export function clearAnswer() {
  cancelAnimationFrame(painting);
  find("status").replaceChildren();
  find("output").hidden = find("actions").hidden = true;
  find("welcome").hidden = false;
}
